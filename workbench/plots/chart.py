"""A chart as plain data: panels of dots and bars, one above the other, on one x axis.

`plots/drawing.py` draws it as a picture, and `web/charts/figure.py` for a page, where it can be zoomed.
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from workbench.plots.marks import CHARACTER_WIDTH
from workbench.pulses import Floats
from workbench.text.wording import short

MOST_NAMED = 150  # With more dots, no name could be told to belong to its own.
NAME_HEIGHT, NAME_GAP = 11, 4  # Pixels: of a dot's name, and between it and the dot's middle.


class Axis(NamedTuple):
    title: str = ""
    scale: Literal["linear", "log", "date", "bearing", "rows", "hidden"] = "linear"
    """Dates are Unix times in seconds. Bearings go on from 359° to 0°. Rows are at 0, 1, 2… from the top."""
    limits: tuple[float, float] | None = None
    """By default, those of its marks."""
    rows: Sequence[str] = ()


class Note(NamedTuple):
    """What a page says of a mark at the pointer, and the id or name of what the mark stands for."""

    lines: Sequence[str]
    subject: int | str | None


class Dots(NamedTuple):
    name: str
    colour: str
    x: Floats
    y: Floats
    shape: int = 0
    is_background: bool = False
    """If so, they lie under the others, and the axis need not reach them."""
    labels: Sequence[str] = ()
    """A name for each, which is written where there is room."""
    spans: Floats | None = None
    """For each: the ends of its range of x, and of y. A picture draws those as lines."""
    note: Callable[[int], Note] | None = None


class Bar(NamedTuple):
    row: int
    start: float
    stop: float
    note: Note


class Bars(NamedTuple):
    name: str
    colour: str
    bars: Sequence[Bar]


class Panel(NamedTuple):
    y: Axis
    height: int
    """In pixels."""
    dots: Sequence[Dots] = ()
    bars: Sequence[Bars] = ()


class Chart(NamedTuple):
    title: str
    x: Axis
    panels: Sequence[Panel]
    has_legend: bool = False


def rows_panel(
    names: Sequence[str], row_height: int = 20, dots: Sequence[Dots] = (), bars: Sequence[Bars] = ()
) -> Panel:
    axis = Axis("", "rows", (max(len(names), 1) - 0.4, -0.6), names)
    return Panel(axis, row_height * max(len(names), 2) + 8, dots, bars)


def placed_labels(pixels: Floats, labels: Sequence[str]) -> dict[int, tuple[str, bool]]:
    """For some of the dots at these places: a label, and whether it goes above the dot or below.

    Each label is written once, where it covers no other label and no dot.
    """
    if len(labels) > MOST_NAMED:
        return {}
    middles, reaches = list(pixels), [np.array([3.0, 3.0])] * len(pixels)
    placed: dict[str, tuple[int, tuple[str, bool]]] = {}
    for row, label in enumerate(labels):
        text = short(label, 22)
        reach = np.array([0.9 * CHARACTER_WIDTH * len(text) + 4, NAME_HEIGHT]) / 2
        for side in (1, -1):
            middle = pixels[row] + (0, side * (NAME_GAP + reach[1]))
            if label not in placed and not (abs(middles - middle) < reaches + reach).all(axis=1).any():
                middles, reaches = [*middles, middle], [*reaches, reach]
                placed[label] = row, (text, side > 0)
    return dict(placed.values())
