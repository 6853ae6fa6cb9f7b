"""A recording's measurements against time, coloured by radar."""

from typing import NamedTuple

import numpy as np

from workbench.library.plotting.views import RecordingView
from workbench.plots.canvas import COLOURS, GREY, MUTED, Plot
from workbench.plots.chart import Axis, Chart, Dots, Panel, rows_panel
from workbench.plots.drawing import chart_plot
from workbench.plots.marks import padded, time_unit
from workbench.plots.train import LONGEST_SHOWN
from workbench.pulses import CLUTTER, Floats, Ints

MEASURED = {"pa_db": "Level (dB)", "rf_mhz": "RF (MHz)", "pw_us": "PW (µs)", "aoa_deg": "Bearing (°)"}
INTERVAL = "Interval (µs)"
MOST_ROWS = 40
ROW_HEIGHT, PANEL_HEIGHT = 24, 150
ROW_FILLED = 0.8  # By the span of levels.


class Layer(NamedTuple):
    """The pulses that share a row and a look."""

    name: str
    colour: str
    pulses: Ints
    shape: int = 0
    is_clutter: bool = False

    def dots(self, x: Floats, y: Floats, row: int = 0) -> Dots:
        return Dots(self.name, self.colour, x[self.pulses], y[self.pulses] + row, self.shape, self.is_clutter)


def recording_plot(recording: RecordingView) -> Plot:
    """A row for each radar, in which height is level. Under them, a panel for each measurement."""
    return chart_plot(recording_chart(recording, *time_unit(recording.pulses.toa_us.max(initial=0))))


def recording_chart(view: RecordingView, unit_us: float, unit: str, only: int | None = None) -> Chart:
    """One radar alone also gets a panel of its intervals, as does a recording that measured nothing else."""
    times, columns = view.pulses.toa_us / unit_us, view.pulses.measurements
    layers = _layers(view, only)
    measured = {
        title: columns[name]
        for name, title in MEASURED.items()
        if np.isfinite(columns.get(name, np.nan)).any()
    }
    if only is not None or not measured:
        measured[INTERVAL] = _intervals_us(view)

    levels_db = view.pulses.measured("pa_db")
    low_db, high_db = padded(levels_db)  # Every row has the same scale of levels.
    heights = np.nan_to_num(0.5 - (levels_db - low_db) / (high_db - low_db)) * ROW_FILLED
    in_rows = [layer.dots(times, heights, row) for row, layer in enumerate(layers)]
    panels = [rows_panel([each.name for each in in_rows], ROW_HEIGHT, in_rows)]
    for title, values in measured.items():
        spans_decades = only is None and title in (MEASURED["pw_us"], INTERVAL)  # Among radars, they do.
        axis = Axis(title, "log" if spans_decades else "linear")
        panels.append(Panel(axis, PANEL_HEIGHT, [layer.dots(times, values) for layer in layers]))
    return Chart(view.title, Axis(f"Time from the first pulse ({unit})", limits=padded(times, 1e-3)), panels)


def _layers(view: RecordingView, only: int | None) -> list[Layer]:
    """Each of the largest radars, then the others together, then clutter."""
    sizes = np.bincount(view.radars[view.radars != CLUTTER], minlength=len(view.names))
    most = MOST_ROWS if len(sizes) > MOST_ROWS + 1 else len(sizes)  # One more needs only the others' row.
    largest = np.sort(np.argsort(-sizes, kind="stable")[:most]).tolist()
    named = [
        Layer(view.names[radar], COLOURS[place % len(COLOURS)], np.flatnonzero(view.radars == radar), place)
        for place, radar in enumerate(largest)
        if only in (None, radar)
    ]
    others = np.flatnonzero(~np.isin(view.radars, [CLUTTER, *largest]))
    rest = (
        Layer(f"{len(sizes) - len(largest):,} smaller radars", MUTED, others),
        Layer("clutter", GREY, np.flatnonzero(view.radars == CLUTTER), is_clutter=True),
    )
    return named + [layer for layer in rest if len(layer.pulses)]


def _intervals_us(view: RecordingView) -> Floats:
    """The time since the radar's pulse before. The gaps between passes would flatten the rest."""
    toa_us, intervals_us = view.pulses.toa_us, np.full(len(view.radars), np.nan)
    order = np.lexsort((toa_us, view.radars))
    for own in np.split(order, np.flatnonzero(np.diff(view.radars[order])) + 1):
        steps_us = np.diff(toa_us[own])
        if (steps_us > 0).any():
            longest_us = LONGEST_SHOWN * np.quantile(steps_us[steps_us > 0], 0.75)
            intervals_us[own[1:]] = np.where((steps_us > 0) & (steps_us <= longest_us), steps_us, np.nan)
    return intervals_us
