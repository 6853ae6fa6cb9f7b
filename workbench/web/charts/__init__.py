"""Charts to zoom and point at. Each is a Plotly figure as JSON, which `static/charts.js` draws."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field
from pydantic_core import to_json

from workbench.library.plotting.loading import run_view
from workbench.library.plotting.track_view import view_of_track
from workbench.library.tracks.overview import flagged_tracks, on_air
from workbench.plots.chart import Chart
from workbench.plots.library_map import library_chart
from workbench.plots.recording import recording_chart
from workbench.plots.tracks import on_air_chart, track_chart
from workbench.text.times import Period, period_of
from workbench.web.charts.figure import Link, View, figure_of
from workbench.web.context import PICTURE, Served
from workbench.web.fields import Times, TrackFilters
from workbench.web.rendering import url

router = APIRouter(prefix="/charts", dependencies=PICTURE)

MOST_ROWS = 100


class OfTracks(View, TrackFilters):
    offset: int = Field(0, ge=0)
    limit: int = Field(30, ge=1, le=MOST_ROWS)


class OfTrack(View, Times):
    pass


class OfRun(View):
    radar: int | None = Field(None, ge=0)


@router.get("/on-air")
def all_tracks(library: Served, query: Annotated[OfTracks, Query()]) -> Response:
    filters = query.given(TrackFilters)
    listed = flagged_tracks(library, **filters)[query.offset : query.offset + query.limit]
    # Undated recordings have clocks of their own, which no axis of dates can show.
    rows = [each for each in listed if each.track.first_heard_at] or listed
    first_s = min((each.track.first_s for each in rows), default=0)
    whole_s = first_s, max([first_s + 1e-3, *(each.track.last_s for each in rows)])
    stretches = on_air(library, [each.track.id or 0 for each in rows], *query.span or whole_s)
    heard = [(each.track, stretches[each.track.id or 0]) for each in rows]
    chart = on_air_chart(heard, whole_s, {track.id for track, _, outside in rows if outside})
    return _drawn(chart, query, "/tracks/{}".format)


@router.get("/tracks/{id}")
def track(library: Served, id: int, query: Annotated[OfTrack, Query()]) -> Response:
    with library.database.reading() as db:
        view = view_of_track(db, id, period_of(**query.given(Times)), Period(*query.span or ()))
    return _drawn(track_chart(view), query, "/recognitions/{}".format)


@router.get("/runs/{id}")
def run(library: Served, id: int, query: Annotated[OfRun, Query()]) -> Response:
    view = run_view(library, id, query.span, query.radar)
    return _drawn(recording_chart(view, 1e6, "s", query.radar), query)


@router.get("/library")
def whole_library(library: Served, query: Annotated[View, Query()]) -> Response:
    return _drawn(library_chart(library.modes()), query, lambda name: url("/emitter", name=name))


def _drawn(chart: Chart, shown: View, link: Link = str) -> Response:
    return Response(
        to_json(figure_of(chart, shown, link), inf_nan_mode="null"), media_type="application/json"
    )
