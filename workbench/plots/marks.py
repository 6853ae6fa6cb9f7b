"""The marks that plots are made of: dots in any number, names, legends and scales."""

from datetime import UTC
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from workbench.plots.canvas import COLOURS, MUTED, NARROW
from workbench.pulses import Floats
from workbench.text.wording import short

FEW_DOTS = 2000  # More are drawn small, and as one image within an SVG.
CELLS = (500, 400)  # Across and up: each about the size of a small dot, so one dot a cell looks like all.
SHAPES = "os^Dv"
CHARACTER_WIDTH = 7  # Pixels, on average.
DATE_TICKS = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]

Style = dict[str, Any]
"""Keyword arguments for a Matplotlib line."""


def series_style(number: int) -> Style:
    """A colour and a shape. The pair does not recur among the first 60."""
    return {"color": COLOURS[number % len(COLOURS)], "marker": SHAPES[number % len(SHAPES)]}


def dots(axes: Axes, x: Floats, y: Floats, *, among: int | None = None, **style: Any) -> Line2D:
    """Draw points on axes whose limits are set. `among` counts all the points that will share those axes."""
    crowded = (among or len(x)) > FEW_DOTS
    if crowded:
        x, y = _one_a_cell(axes, x, y)
    look: Style = {"marker": "o", "markersize": 1.8 if crowded else 3.6, "markeredgewidth": 0} | style
    if crowded:
        look["markeredgewidth"] /= 2
    return axes.plot(x, y, linestyle="none", rasterized=crowded, scalex=False, scaley=False, **look)[0]


def _one_a_cell(axes: Axes, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """A lone pulse always survives, which it would not if pulses were drawn by lot."""
    across, up = (axes.transScale + axes.transLimits).transform(np.stack([x, y], axis=1)).T
    inside = np.flatnonzero((across >= 0) & (across < 1) & (up >= 0) & (up < 1))
    occupant = np.full(CELLS, -1)
    occupant[(across[inside] * CELLS[0]).astype(int), (up[inside] * CELLS[1]).astype(int)] = inside
    kept = occupant[occupant >= 0]
    return x[kept], y[kept]


def padded(values: Floats, share: float = 0.05) -> tuple[float, float]:
    """Limits that hold every finite value with some room, even if there is one value or none."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
    room = (high - low) * share or abs(high) * share or 1.0
    return low - room, high + room


def time_unit(duration_us: float) -> tuple[float, str]:
    """The µs in the unit that suits this long a time, and that unit."""
    return (1e6, "s") if duration_us >= 2e6 else (1e3, "ms")


def log_scale(axes: Axes, which: Literal["x", "y"], low: float, high: float) -> None:
    """A logarithmic axis, labelled with plain numbers. A short span is clearer on an ordinary one."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    if high > 5 * low:
        axes.set(**{f"{which}scale": "log"})
        axis.set_major_locator(LogLocator(subs=(1, 3) if high > 30 * low else (1, 2, 5)))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.10g}"))
    axes.set(**{f"{which}lim": (low, high)})


def date_ticks(axes: Axes) -> None:
    figure: Any = axes.figure
    dates = AutoDateLocator(UTC, minticks=2, maxticks=5 if is_narrow(figure) else 10)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(dates)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(dates, UTC, DATE_TICKS, show_offset=False))  # type: ignore[no-untyped-call]


def is_narrow(figure: Figure) -> bool:
    return figure.bbox.width < NARROW


def title(figure: Figure, text: str) -> None:
    if text:
        figure.suptitle(short(text, int(figure.bbox.width / 9)), x=0.008, ha="left")


def legend_below(figure: Figure, handles: list[Any], names: list[str], **look: Any) -> None:
    widest = max(map(len, names), default=0) * CHARACTER_WIDTH + 40
    columns = max(int(figure.bbox.width / widest), 1)
    figure.legend(handles, names, loc="outside lower center", ncols=columns, **look)


def key_above(axes: Axes) -> None:
    """A one-line legend of the axes' labelled marks, at its top right."""
    if axes.get_legend_handles_labels()[0]:
        key = axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0, fontsize=8)
        for handle in key.legend_handles:
            if isinstance(handle, Line2D):
                handle.set_markersize(4.5)


def say_instead(axes: Axes, text: str) -> None:
    """Where there is nothing to draw, say why."""
    axes.set_axis_off()
    axes.text(0.5, 0.5, text, transform=axes.transAxes, ha="center", va="center", color=MUTED)


def name_rows(axes: Axes, names: list[str]) -> None:
    """Make the axes a stack of named rows, with the first on top."""
    figure: Any = axes.figure
    axes.set_yticks(range(len(names)), [short(name, 16 if is_narrow(figure) else 34) for name in names])
    axes.set(ylim=(len(names) - 0.4, -0.6))
    axes.grid(False, axis="y")
