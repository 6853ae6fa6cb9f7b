"""A `Chart` as a picture, by Matplotlib."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.dates import SEC_PER_DAY
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from workbench.plots.canvas import Plot
from workbench.plots.chart import MOST_NAMED, NAME_GAP, Axis, Chart, Dots, Panel, placed_labels
from workbench.plots.marks import (
    SHAPES,
    Style,
    date_ticks,
    dots,
    legend_below,
    log_scale,
    name_rows,
    padded,
    say_instead,
    title,
)

MARGINS = 80  # Pixels of height, for the title, the x axis and the legend.
THINNEST = 0.002  # Of the x axis: a brief bar must still show.


def chart_plot(chart: Chart, if_empty: str = "") -> Plot:
    if not chart.panels:
        return Plot(lambda figure: say_instead(figure.add_subplot(), if_empty), 1000, 140)
    return Plot(partial(_draw, chart), 1000, MARGINS + sum(panel.height for panel in chart.panels))


def _draw(chart: Chart, figure: Figure) -> None:
    title(figure, chart.title)
    heights = [panel.height for panel in chart.panels]
    stack = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    unit = SEC_PER_DAY if chart.x.scale == "date" else 1  # Matplotlib counts dates in days.
    _x_axis(stack[-1], chart, unit)
    keys: dict[str, Patch | Line2D] = {}
    for axes, panel in zip(stack, chart.panels, strict=True):
        _y_axis(axes, panel)
        thinnest = THINNEST * np.ptp(axes.get_xlim())
        for name, colour, bars in panel.bars:
            keys[name] = Patch(color=colour)
            for row in {bar.row for bar in bars}:
                own = [(a / unit, max((b - a) / unit, thinnest)) for at, a, b, _ in bars if at == row]
                axes.broken_barh(own, (row - 0.32, 0.64), color=colour, linewidth=0.6, antialiased=False)
        count = sum(len(each.x) for each in panel.dots)
        for each in panel.dots:
            keys[each.name] = Line2D([], [], linestyle="none", **_style(each))
        for each in sorted(panel.dots, key=lambda each: -len(each.x)):  # A large set hides no small one.
            _draw_dots(axes, each, unit, count)
    figure.align_ylabels(stack)
    if chart.has_legend:
        legend_below(figure, [*keys.values()], [*keys])
    _write_labels(figure, list(zip(stack, chart.panels, strict=True)))


def _x_axis(axes: Axes, chart: Chart, unit: float) -> None:
    axes.set_xlabel(chart.x.title)
    low, high = chart.x.limits or _limits(chart.x, [each for panel in chart.panels for each in panel.dots], 0)
    if chart.x.scale == "log":
        return log_scale(axes, "x", low, high)
    room = max((high - low) / 100, 2.5 if chart.x.scale == "date" else 1e-3)
    axes.set(xlim=((low - room) / unit, (high + room) / unit))
    if chart.x.scale == "date":
        date_ticks(axes)
        days = (str(np.datetime64(int(time_s // SEC_PER_DAY), "D")) for time_s in (low, high))
        axes.set_xlabel(f"{' to '.join(dict.fromkeys(days))} ({chart.x.title})")
    return None


def _y_axis(axes: Axes, panel: Panel) -> None:
    limits = panel.y.limits or _limits(panel.y, list(panel.dots), 1)
    axes.set(ylabel=panel.y.title, ylim=limits)
    match panel.y.scale:
        case "rows":
            name_rows(axes, list(panel.y.rows) or [""])
        case "log":
            log_scale(axes, "y", *limits)
        case "bearing":
            axes.yaxis.set_major_formatter(lambda degrees, _: f"{degrees % 360:g}")
        case "hidden":
            axes.set_yticks([])


def _limits(axis: Axis, sets: list[Dots], which: int) -> tuple[float, float]:
    """Those that hold the dots' x values, for a `which` of 0, or their y values."""
    main = [each for each in sets if not each.is_background and np.isfinite(each.y).any()] or sets
    own = ((each.x, each.y)[which] if each.spans is None else each.spans[:, which].ravel() for each in main)
    values = np.concatenate([np.empty(0), *own])
    low, high = np.exp(padded(np.log(values[values > 0]), 0.07)) if axis.scale == "log" else padded(values)
    return low, high


def _style(marks: Dots) -> Style:
    style = {"color": marks.colour, "marker": SHAPES[marks.shape % len(SHAPES)]}
    return style | {"marker": ".", "zorder": 1.8} if marks.is_background else style


def _draw_dots(axes: Axes, marks: Dots, unit: float, among: int) -> None:
    style = _style(marks)
    if marks.spans is not None and among <= MOST_NAMED:
        across = [[(end, y) for end in ends] for ends, y in zip(marks.spans[:, 0], marks.y, strict=True)]
        up = [[(x, end) for end in ends] for ends, x in zip(marks.spans[:, 1], marks.x, strict=True)]
        axes.add_collection(LineCollection(across + up, color=marks.colour, linewidth=1, alpha=0.45))
        style["markersize"] = 5.5
    dots(axes, marks.x / unit, marks.y, among=among, **style)


def _write_labels(figure: Figure, panels: list[tuple[Axes, Panel]]) -> None:
    labels = [[label for each in panel.dots for label in each.labels] for _, panel in panels]
    if not 0 < sum(map(len, labels)) <= MOST_NAMED:
        return
    figure.draw_without_rendering()  # Labels need the axes' final places.
    for (axes, panel), own in zip(panels, labels, strict=True):
        pixels = axes.transData.transform(np.hstack([(each.x, each.y) for each in panel.dots]).T)
        for row, (text, is_above) in placed_labels(pixels, own).items():
            x, y = axes.transData.inverted().transform(pixels[row] + (0, NAME_GAP if is_above else -NAME_GAP))
            axes.text(x, y, text, size=7.5, ha="center", va="bottom" if is_above else "top", in_layout=False)
