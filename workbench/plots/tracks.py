"""Tracks over time: one radar in detail, or who was on the air."""

from collections.abc import Collection, Sequence

import numpy as np

from workbench.library.plotting.views import TrackView
from workbench.library.tracks.overview import OnAir
from workbench.plots.canvas import BLUE, COLOURS, MUTED, ORANGE, RED, Plot
from workbench.plots.chart import Axis, Bar, Bars, Chart, Dots, Note, Panel, rows_panel
from workbench.plots.drawing import chart_plot
from workbench.records import Spell, Track
from workbench.text.wording import carriers_text, spell_label, track_name

KINDS = {"match": ("named", BLUE), "ambiguous": ("ambiguous", ORANGE), "unknown": ("unknown", MUTED)}
OUT_OF_BAND = "out of band", RED
PANEL_HEIGHT = 120
PANELS = {  # Each has a title and a least span. A shorter axis would make noise look like change.
    "peak_db": ("Peak (dB)", 6),
    "aoa_deg": ("Bearing (°)", 10),
    "rf_mhz": ("RF (MHz)", 2),
    "scan_s": ("Rotation (s)", 0.1),
}


def track_plot(view: TrackView) -> Plot:
    """A row for each mode, and under them a panel for each of level, bearing, carrier and rotation."""
    return chart_plot(track_chart(view))


def on_air_plot(
    tracks: Sequence[tuple[Track, Sequence[Spell]]], span_s: tuple[float, float] | None = None
) -> Plot:
    """A row for each track with a date, filled where it was on the air."""
    rows = [
        (track, [OnAir(each.first_s, each.last_s, ()) for each in spells])
        for track, spells in tracks
        if track.first_heard_at and spells
    ]
    if not rows:
        return chart_plot(Chart("", Axis(), []), "No radar with a date was heard.")
    ends_s = [end_s for _, heard in rows for each in heard for end_s in (each.first_s, each.last_s)]
    low_s, high_s = span_s or (-np.inf, np.inf)
    return chart_plot(on_air_chart(rows, (max(min(ends_s), low_s), min(max(ends_s), high_s))))


def track_chart(view: TrackView) -> Chart:
    track, answers = view.track, np.array(view.answers)
    modes: dict[str, list[Bar]] = {}
    for spell in view.spells:
        own = modes.setdefault(label := spell_label(spell, track), [])
        own.append(Bar([*modes].index(label), spell.first_s, spell.last_s, Note([label], spell.recognition)))
    colours = {label: COLOURS[row % len(COLOURS)] for row, label in enumerate(modes)} | {"unknown": MUTED}
    panels = [rows_panel([*modes], bars=[Bars(label, colours[label], own) for label, own in modes.items()])]
    for name, (title, least_span) in PANELS.items():
        if np.isfinite(values := getattr(view, name)).any():
            low, high = np.nanmin(values), np.nanmax(values)
            middle, reach = (low + high) / 2, 0.6 * max(high - low, least_span)
            axis = Axis(title, "bearing" if name == "aoa_deg" else "linear", (middle - reach, middle + reach))
            dots = [
                Dots(label, colours[label], view.time_s[rows], values[rows])
                for label in modes
                if (rows := answers == label).any()
            ]
            panels.append(Panel(axis, PANEL_HEIGHT, dots))
    x = _time_axis(track.first_heard_at is not None, (track.first_s, track.last_s))
    return Chart(f"Track {track.id}: {track_name(track)}", x, panels)


def on_air_chart(
    rows: Sequence[tuple[Track, Sequence[OnAir]]],
    span_s: tuple[float, float],
    out_of_band: Collection[int | None] = (),
) -> Chart:
    """Either all of the tracks have dates, or none has."""
    kinds: dict[tuple[str, str], list[Bar]] = {}
    for row, (track, heard) in enumerate(rows):
        about = [f"Track {track.id}: {track_name(track)}", f"{carriers_text(track)} MHz" * bool(track.rf_mhz)]
        kinds.setdefault(OUT_OF_BAND if track.id in out_of_band else KINDS[track.verdict], []).extend(
            Bar(row, each.first_s, each.last_s, Note([*about, ", ".join(each.modes)], track.id))
            for each in heard
        )
    several_sites = len({track.site for track, _ in rows}) > 1
    names = [
        f"{track.id} {track_name(track)}" + f", {track.site}" * bool(several_sites and track.site)
        for track, _ in rows
    ]
    panel = rows_panel(names, bars=[Bars(*kind, bars) for kind, bars in kinds.items()])
    return Chart("", _time_axis(any(track.first_heard_at for track, _ in rows), span_s), [panel], True)


def _time_axis(dated: bool, span_s: tuple[float, float]) -> Axis:
    return Axis("UTC", "date", span_s) if dated else Axis("The receiver's time (s)", "linear", span_s)
