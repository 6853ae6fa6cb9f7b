"""Asking which radars were on the air."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

from workbench.filters import Times, TrackFilters
from workbench.library.keywords import Place
from workbench.library.tracks.spells import spells_in
from workbench.library.workspace import Workspace
from workbench.records import Decision, FileOutcome, Report, Spell, Track
from workbench.store import decisions, tracks
from workbench.store.keywords import stated
from workbench.text.times import When, period_of

if TYPE_CHECKING:
    pass


def list_tracks(
    workspace: Workspace, *, limit: int | None = None, **filters: Unpack[TrackFilters]
) -> list[Track]:
    """The radars heard, latest first or, with `at`, strongest first. In a span, as they were then."""
    with workspace.database.reading() as db:
        return tracks.find(db, filters, limit)


def count_tracks(workspace: Workspace, **filters: Unpack[TrackFilters]) -> int:
    """How many tracks fit the filters."""
    with workspace.database.reading() as db:
        return tracks.count(db, filters)


def get_track(workspace: Workspace, id: int, **times: Unpack[Times]) -> Track:
    """The track with this id, or the one that it has become part of. With times, as it was then."""
    with workspace.database.reading() as db:
        return tracks.heard_in(db, id, period_of(**stated(times, Times, "filter")))


def track_spells(
    workspace: Workspace,
    id: int,
    since: When | None = None,
    until: When | None = None,
    at: When | None = None,
) -> list[Spell]:
    """Its modes over time, in the order of their starts."""
    with workspace.database.reading() as db:
        (spells,) = spells_in(db, [tracks.by_id(db, id)], period_of(since, until, at)).values()
        return spells


def export_track(workspace: Workspace, id: int, out: Place, **times: Unpack[Times]) -> Track:
    """Write the evidence about a track as a .zip file that opens without the workbench."""
    from workbench.intake.destination import replacing, suffix_of
    from workbench.library.evidence.archive import write_evidence

    period = period_of(**stated(times, Times, "filter"))
    suffix_of(out, (".zip",))
    with workspace.database.reading() as db, replacing(out) as file:
        return write_evidence(db, id, period, file)


def track_decisions(workspace: Workspace, id: int) -> list[Decision]:
    """What people have decided about it, oldest first."""
    with workspace.database.reading() as db:
        return decisions.about(db, tracks.resolved(db, id, or_empty=True))


def report(workspace: Workspace, **filters: Unpack[TrackFilters]) -> Report:
    """The findings of a span, and who was on the air. `new_since` only says who counts as new."""
    from workbench.library.tracks.reporting import report_of

    new_since = filters.pop("new_since", None)
    with workspace.database.reading() as db:
        return report_of(db, filters, new_since)


def tracks_in(workspace: Workspace, outcomes: Iterable[FileOutcome]) -> list[Track]:
    """The radars that `recognize_files` heard, as they now stand, in the order first heard."""
    listed = list(outcomes)
    ids = {result.track for outcome in listed for result in outcome.results if result.track}
    with workspace.database.reading() as db:
        found = tracks.by_ids(db, {tracks.resolved(db, id, or_empty=True) for id in ids})
    if unsaved := [outcome for outcome in listed if outcome.sightings]:
        from workbench.library.tracks.unsaved import unsaved_tracks

        found += unsaved_tracks(unsaved)
    return found
