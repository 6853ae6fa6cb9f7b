"""The library's own definitions: a mode's pattern, and the map of every mode."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from workbench.plots.canvas import BLUE, GREY, INK, SKY, Plot
from workbench.plots.marks import (
    CHARACTER_WIDTH,
    is_narrow,
    legend_below,
    log_scale,
    say_instead,
    series_style,
    short,
    title,
)
from workbench.pri import KINDS, Mode, Pattern
from workbench.pulses import Floats

FEWEST_INTERVALS = 12  # A short cycle is repeated to about this many, so that it is seen to repeat.
MOST_MARKED = 120  # Intervals. The dots of more would run together.
MOST_MODES = 24
MOST_NAMED = 150  # On the map. With more modes, no name could be told to belong to its mark.


def mode_plot(mode: Mode) -> Plot:
    """The intervals that a mode sends, in order."""
    return Plot(lambda figure: _draw_pattern(figure.add_subplot(), mode.pri.pattern()), 560, 210, framed=True)


def emitter_plot(name: str, modes: Sequence[Mode]) -> Plot:
    """The pattern of each of an emitter's modes."""
    shown = modes[:MOST_MODES]
    columns = 1 if len(shown) < 2 else 2
    rows = max(-(-len(shown) // columns), 1)

    def draw(figure: Figure) -> None:
        title(figure, name if len(shown) == len(modes) else f"{name}: {len(shown)} of {len(modes)} modes")
        if not shown:
            say_instead(figure.add_subplot(), "It has no modes.")
        for place, mode in enumerate(shown, 1):
            axes = figure.add_subplot(rows, columns, place)
            axes.set_title(f"{short(mode.name)} ({mode.pri.kind})")
            _draw_pattern(axes, mode.pri.pattern())

    return Plot(draw, 1000, 60 + 230 * rows)


def _draw_pattern(axes: Axes, pattern: Pattern) -> None:
    cycle = np.array([each[:2] for each in pattern.positions for _ in range((each.fewest + each.most) // 2)])
    turns = max(FEWEST_INTERVALS // len(cycle), 2 if len(cycle) < MOST_MARKED else 1)
    steps = np.tile(cycle, (turns, 1))
    if pattern.random_order:
        steps = np.random.default_rng(0).permutation(steps)
    low_us, high_us = steps.T
    numbers, middle_us = np.arange(1, len(steps) + 1), steps.mean(axis=1)
    edges = np.append(numbers, len(steps) + 1) - 0.5
    shortest_us, longest_us = np.maximum(low_us * (1 - pattern.stray), 0), high_us * (1 + pattern.stray)
    axes.stairs(longest_us, edges, baseline=shortest_us, fill=True, color=SKY, alpha=0.3, linewidth=0)
    axes.plot(numbers, middle_us, color=BLUE, linewidth=0.8, marker="o" * (len(steps) <= MOST_MARKED), ms=3.5)
    if len(cycle) > 1 and not pattern.random_order:
        for edge in edges[len(cycle) : -1 : len(cycle)]:
            axes.axvline(edge, color=GREY, linewidth=0.8, linestyle="--")
    room_us = max(0.15 * (longest_us.max() - shortest_us.min()), 0.03 * middle_us.mean())
    axes.set_ylim(max(shortest_us.min() - room_us, 0), longest_us.max() + room_us)
    order = " (one of many orders)" if pattern.random_order else ""
    axes.set(xlim=edges[[0, -1]], xlabel=f"Interval number{order}", ylabel="Interval (µs)")
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.grid(False, axis="x")


def library_plot(modes: Sequence[tuple[str, Mode]]) -> Plot:
    """Each emitter's modes by PRI and RF. Lines span a mode's intervals and its carriers."""

    def draw(figure: Figure) -> None:
        if not modes:
            return say_instead(figure.add_subplot(), "The library has no modes.")
        spans_us = np.array([_interval_span(mode.pri.pattern()) for _, mode in modes])
        spans_mhz = np.array([_carrier_span(mode) for _, mode in modes])
        panels = _map_panels(figure, spans_us, spans_mhz)
        names, kinds = np.array([name for name, _ in modes]), np.array([mode.pri.kind for _, mode in modes])
        marks = {}
        for axes, members, heights in panels:
            for number, kind in enumerate(KINDS):
                if (own := members & (kinds == kind)).any():
                    marks[number, kind] = _draw_modes(axes, spans_us[own], heights[own], number, len(modes))
        legend_below(figure, [marks[key] for key in sorted(marks)], [kind for _, kind in sorted(marks)])
        if len(modes) <= MOST_NAMED and not is_narrow(figure):
            figure.draw_without_rendering()  # Names need the axes' final places.
            for axes, members, heights in panels:
                _name(axes, names[members], _middles(spans_us[members], heights[members]))
        return None

    return Plot(draw, 1000, 600)


def _interval_span(pattern: Pattern) -> tuple[float, float]:
    return min(each.low_us for each in pattern.positions), max(each.high_us for each in pattern.positions)


def _carrier_span(mode: Mode) -> tuple[float, float]:
    bands = mode.rf_bands
    return (min(bands)[0], max(high for _, high in bands)) if bands else (np.nan, np.nan)


def _map_panels(figure: Figure, spans_us: Floats, spans_mhz: Floats) -> list[tuple[Axes, Floats, Floats]]:
    """Axes, which modes each shows, and their heights. Modes with no RF get a strip of their own."""
    tuned = np.isfinite(spans_mhz[:, 0])
    shares = [share for share, members in ((5, tuned), (1, ~tuned)) if members.any()]
    stack = figure.subplots(len(shares), sharex=True, height_ratios=shares, squeeze=False)[:, 0]
    log_scale(stack[-1], "x", spans_us.min() / 1.3, spans_us.max() * 1.6)
    stack[-1].set_xlabel("PRI (µs)")
    panels = []
    if tuned.any():
        log_scale(stack[0], "y", np.nanmin(spans_mhz) / 1.1, np.nanmax(spans_mhz) * 1.1)
        stack[0].set_ylabel("RF (MHz)")
        panels.append((stack[0], tuned, spans_mhz))
    if not tuned.all():
        stack[-1].set(ylim=(0.8, 2.2), yticks=[], ylabel="No RF")
        scattered = 1 + (np.arange(len(tuned)) * 0.618 + 0.5) % 1  # The golden ratio keeps neighbours apart.
        panels.append((stack[-1], ~tuned, np.stack([scattered, scattered], axis=1)))
    return panels


def _middles(spans_us: Floats, heights: Floats) -> Floats:
    return np.sqrt(np.stack([spans_us.prod(axis=1), heights.prod(axis=1)], axis=1))


def _draw_modes(axes: Axes, spans_us: Floats, heights: Floats, kind: int, among: int) -> object:
    style, crowded = series_style(kind), among > MOST_NAMED
    x, y = _middles(spans_us, heights).T
    if not crowded:
        lines = [np.dstack([spans_us, np.c_[y, y]]), np.dstack([np.c_[x, x], heights])]
        axes.add_collection(LineCollection(list(np.vstack(lines)), color=style["color"], lw=1, alpha=0.45))
    size = 5.5 if not crowded else 3 if among < 10 * MOST_NAMED else 1.8
    axes.plot(x, y, linestyle="none", markersize=size, markeredgewidth=0, rasterized=crowded, **style)
    return axes.plot([], [], linestyle="none", markersize=5, **style)[0]


def _name(axes: Axes, names: Floats, points: Floats) -> None:
    """Name each emitter once, where that covers no other name."""
    taken: dict[str, Bbox] = {}
    for name, point, (x, y) in zip(names.tolist(), points, axes.transData.transform(points), strict=True):
        text = short(name, 22)
        box = Bbox.from_bounds(x, y, len(text) * CHARACTER_WIDTH * 0.9 + 6, 13)
        if name not in taken and box.x1 < axes.bbox.x1 and not box.count_overlaps(list(taken.values())):
            taken[name] = box
            label = axes.annotate(text, point, (3, 3), textcoords="offset points", fontsize=7.5, color=INK)
            label.set_in_layout(False)
