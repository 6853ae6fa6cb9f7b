"""The library as a map of PRI against RF."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.plots.canvas import COLOURS, Plot
from workbench.plots.chart import Axis, Chart, Dots, Note, Panel
from workbench.plots.drawing import chart_plot
from workbench.pri import KINDS, Mode

ONE_BAND = 1.15  # Carriers that lie within this factor of the next share a mark.
TUNED, UNTUNED = Panel(Axis("RF (MHz)", "log"), 460), Panel(Axis("No RF", "hidden", (0.8, 2.4)), 80)


class Mark(NamedTuple):
    emitter: str
    mode: Mode
    span_us: tuple[float, float]
    heights: tuple[float, float]

    def note(self) -> Note:
        spans = ((self.span_us, "µs"), (self.heights, "MHz"))[: 2 if self.mode.rf_mhz else 1]
        lines = (f"{' to '.join(f'{end:.6g}' for end in dict.fromkeys(span))} {unit}" for span, unit in spans)
        return Note([f"{self.emitter}, {self.mode.name}", *lines], self.emitter)


def library_plot(modes: Sequence[tuple[str, Mode]]) -> Plot:
    """Each mode, given with its emitter's name. Lines span its intervals and its carriers."""
    return chart_plot(library_chart(modes), "The library has no modes.")


def library_chart(modes: Sequence[tuple[str, Mode]]) -> Chart:
    panels = []
    for panel, marks in zip((TUNED, UNTUNED), _marks(modes), strict=True):
        kinds = ([mark for mark in marks if mark.mode.pri.kind == kind] for kind in KINDS)
        if dots := [_dots(own, number) for number, own in enumerate(kinds) if own]:
            panels.append(panel._replace(dots=dots))
    return Chart("", Axis("PRI (µs)", "log"), panels, has_legend=True)


def _dots(marks: list[Mark], number: int) -> Dots:
    """For the modes of one kind. Each dot is in the middle of its spans, on a logarithmic scale."""
    spans = np.array([(mark.span_us, mark.heights) for mark in marks])
    x, y = np.sqrt(spans.prod(axis=2)).T
    plain = Dots(marks[0].mode.pri.kind, COLOURS[number], x, y, number)
    return plain._replace(
        labels=[mark.emitter for mark in marks], spans=spans, note=lambda row: marks[row].note()
    )


def _marks(modes: Sequence[tuple[str, Mode]]) -> tuple[list[Mark], list[Mark]]:
    """One for each radio band of each mode, and one for each mode that has no RF."""
    tuned: list[Mark] = []
    untuned: list[Mark] = []
    for emitter, mode in modes:
        lows_us, highs_us, *_ = zip(*mode.pri.pattern().positions, strict=True)
        about = emitter, mode, (min(lows_us), max(highs_us))
        tuned += [Mark(*about, band) for band in _radio_bands(mode)]
        if not mode.rf_mhz:
            height = 1 + (len(untuned) * 0.618 + 0.5) % 1  # The golden ratio keeps neighbours apart.
            untuned.append(Mark(*about, (height, height)))
    return tuned, untuned


def _radio_bands(mode: Mode) -> list[tuple[float, float]]:
    bands: list[tuple[float, float]] = []
    for low, high in sorted(mode.rf_bands):
        if bands and low < bands[-1][1] * ONE_BAND:
            bands[-1] = bands[-1][0], max(bands[-1][1], high)
        else:
            bands.append((low, high))
    return bands
