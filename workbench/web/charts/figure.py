"""A `Chart` as a Plotly figure, with only as many dots as can be seen in the part that is in view."""

from collections.abc import Callable, Iterator
from html import escape
from typing import Any

import numpy as np

from workbench.errors import WorkbenchError
from workbench.plots.canvas import FAINT, GREY, INK, MUTED
from workbench.plots.chart import MOST_NAMED, Axis, Bars, Chart, Dots, Note, Panel, placed_labels
from workbench.pulses import Floats, Ints
from workbench.text.wording import short
from workbench.web.fields import Fields

Figure = dict[str, Any]
Link = Callable[[Any], str]
"""Gives the address of a note's subject."""

AXIS = {
    "gridcolor": FAINT,
    "linecolor": GREY,
    "zeroline": False,
    "automargin": True,
    "exponentformat": "none",
}
LEGEND = {
    "orientation": "h",
    "x": 0,
    "y": 1,
    "yanchor": "bottom",
    "itemclick": False,
    "itemdoubleclick": False,
}
SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down")
TOP, BOTTOM, GAP = 30, 46, 18  # Pixels above, below and between the panels.
WIDTH, NARROW_WIDTH = 1000, 200  # About as many pixels as a panel has across.
TALL = 200  # Pixels. A logarithmic axis that is shorter has room only for the powers of ten.
# The browser draws each dot as an element. So a panel holds this many for each pixel of its height, and no
# more than the most. However many sets share it, each keeps the fewest.
DOTS_A_PIXEL, MOST_DOTS, FEWEST_DOTS = 15, 3000, 80
FARTHEST = 1e11  # Seconds: beyond any date.


class View(Fields):
    """A chart that is zoomed asks again, for the detail of what it shows. A log axis asks in logarithms."""

    start: float | None = None
    stop: float | None = None
    narrow: bool = False

    @property
    def span(self) -> tuple[float, float] | None:
        if self.start is None or self.stop is None:
            return None
        if not -FARTHEST < self.start < self.stop < FARTHEST:
            raise WorkbenchError("A window is a range that ascends.")
        return self.start, self.stop

    @property
    def width(self) -> int:
        return NARROW_WIDTH if self.narrow else WIDTH


def figure_of(chart: Chart, shown: View, link: Link = str) -> Figure:
    panels = chart.panels or [Panel(Axis(), TALL)]
    data, layout, in_legend = [], {}, set()
    height, above = sum(panel.height + GAP for panel in panels) - GAP, 0
    for number, panel in enumerate(panels, 1):
        suffix = number if number > 1 else ""
        domain = [max(1 - (above + panel.height) / height, 0), 1 - above / height]
        layout[f"yaxis{suffix}"] = _y_axis(panel, shown.narrow) | {"domain": domain}
        above += panel.height + GAP
        for place, trace in enumerate(_traces(panel, chart.x, shown, link)):
            own = {"yaxis": f"y{suffix}", "uid": f"y{number}-{place}"}
            data.append(trace | own | {"showlegend": trace["name"] not in in_legend})
            in_legend.add(trace["name"])
    legend_height = 19 * len(in_legend) * (chart.has_legend and shown.narrow)  # A narrow legend is tall.
    look = {
        "height": height + TOP + BOTTOM + legend_height,
        "margin": {"t": TOP, "b": BOTTOM, "l": 10, "r": 8},
        "font": {"family": "system-ui, 'Liberation Sans', sans-serif", "size": 12, "color": MUTED},
        "hoverlabel": {"bgcolor": "#fff", "bordercolor": GREY, "font": {"color": INK}, "align": "left"},
        "hovermode": "closest",
        "barmode": "overlay",
        "separators": ".",  # None between thousands, which Plotly would put only in some numbers.
        "showlegend": chart.has_legend,
        "legend": LEGEND,
        "xaxis": _x_axis(chart.x, shown) | {"anchor": f"y{suffix}"},
    }
    return {"data": data, "layout": look | layout}


def _axis(axis: Axis, is_long: bool) -> Figure:
    ticks = {"dtick": "D2" if is_long else 1, "minorloglabels": "complete"}  # D2 is at 1, 2 and 5.
    scale = axis.scale if axis.scale in ("log", "date") else "linear"
    return AXIS | {"type": scale, "title": {"text": axis.title}} | (ticks if scale == "log" else {})


def _x_axis(axis: Axis, shown: View) -> Figure:
    found = _axis(axis, not shown.narrow)
    if axis.limits:
        low, high = axis.limits
        room = (high - low) / 200 or 1e-3
        found["range"] = _x_values(shown.span or (low - room, high + room), axis)
    if axis.scale == "date" and shown.narrow:
        found |= {"tickangle": 0, "nticks": 3}  # Slanted dates would run into each other.
    return found


def _y_axis(panel: Panel, narrow: bool) -> Figure:
    axis = panel.y
    found = _axis(axis, panel.height > TALL) | ({"range": axis.limits} if axis.limits else {})
    if axis.scale in ("rows", "hidden"):
        names = [_text(name, 13 if narrow else 28) for name in axis.rows]
        found |= {"tickvals": list(range(len(names))), "ticktext": names, "showticklabels": bool(names)}
        found |= {"showgrid": False, "fixedrange": True, "ticklabelstandoff": 6}
    elif axis.scale == "bearing" and axis.limits:
        low, high = axis.limits
        step = next((each for each in (2, 5, 10, 30) if high - low < 6 * each), 90)
        ticks = range(int(low) // step * step, int(high) + step, step)
        found |= {"tickvals": list(ticks), "ticktext": [str(each % 360) for each in ticks]}
    return found


def _traces(panel: Panel, x: Axis, shown: View, link: Link) -> Iterator[Figure]:
    yield from (_bars(each, x, link) for each in panel.bars)
    if panel.y.scale == "rows":
        low, high = shown.span or x.limits or (0, 1)
        yield from (_line(each, row, (low, high), shown.width) for row, each in enumerate(panel.dots))
        return
    places = [np.array([_scaled(each.x, x), _scaled(each.y, panel.y)]) for each in panel.dots]
    kept = _in_view(places, shown, min(DOTS_A_PIXEL * panel.height, MOST_DOTS))
    labels = _labels(panel, places, kept, shown.width)
    for dots, rows in zip(panel.dots, kept, strict=True):
        trace = _dots(dots, rows, x, panel.y)
        if dots.note:
            trace |= {"meta": "links", "hovertemplate": None} | _notes(map(dots.note, rows.tolist()), link)
        if dots.labels and labels:
            own, labels = labels[: len(rows)], labels[len(rows) :]
            trace["marker"]["size"] = 9
            trace |= {"mode": "markers+text", "textfont": {"size": 11, "color": INK}, "cliponaxis": False}
            trace["text"] = [_text(text) for text, _ in own]
            trace["textposition"] = ["top center" if is_above else "bottom center" for _, is_above in own]
        yield trace


def _in_view(places: list[Floats], shown: View, most: int) -> list[Ints]:
    """The rows to draw of each set. The small sets come first, and leave the rest what they do not need."""
    low, high = shown.span or (-np.inf, np.inf)
    kept = [np.flatnonzero((x >= low) & (x <= high) & np.isfinite(y)) for x, y in places]
    for done, each in enumerate(np.argsort([len(rows) for rows in kept])):
        kept[each] = _thinned(places[each], kept[each], max(most // (len(kept) - done), FEWEST_DOTS))
        most -= len(kept[each])
    return kept


def _labels(panel: Panel, places: list[Floats], kept: list[Ints], width: int) -> list[tuple[str, bool]]:
    """For each dot that is drawn, set by set: its label or "", and whether that goes above it."""
    sets = zip(panel.dots, kept, strict=True)
    labels = [dots.labels[row] for dots, rows in sets if dots.labels for row in rows]
    if not 0 < len(labels) <= MOST_NAMED:
        return []
    points = np.hstack([own[:, rows] for own, rows in zip(places, kept, strict=True)]).T
    placed = placed_labels(
        points / (np.ptp(points, axis=0) + 1e-6) * (0.85 * width, 0.85 * panel.height), labels
    )
    return [placed.get(row, ("", True)) for row in range(len(labels))]


def _dots(dots: Dots, rows: Ints, x: Axis, y: Axis) -> Figure:
    values, is_bearing = dots.y[rows].round(4), y.scale == "bearing"
    value, time = "%{text}" if is_bearing else "%{y:.7~g}", "%{x}" if x.scale == "date" else "%{x:.6f} s"
    return {
        **dict.fromkeys(("name", "meta"), _text(dots.name)),
        "x": _x_values(dots.x[rows], x),
        "y": values.tolist(),
        "text": (values % 360).round(3).tolist() if is_bearing else None,
        "mode": "markers",
        "marker": {"color": dots.colour, "symbol": SHAPES[dots.shape % len(SHAPES)], "size": 4.5},
        "hovertemplate": f"%{{meta}}<br>{y.title}: {value}<br>{time}<extra></extra>",
    }


def _line(dots: Dots, row: int, span: tuple[float, float], width: int) -> Figure:
    """In a row, a line runs wherever there are dots. So none is left out, unlike in the other panels."""
    step = (span[1] - span[0]) / width
    steps = np.unique(dots.x[(dots.x >= span[0]) & (dots.x <= span[1])] // step)
    starts, stops = steps[np.diff(steps, prepend=-np.inf) > 1], steps[np.diff(steps, append=np.inf) > 1] + 1
    ends = np.stack([starts, stops, np.full(len(starts), np.nan)], axis=1).ravel() * step
    return {
        **dict.fromkeys(("name", "meta"), _text(dots.name)),
        "x": ends.round(7).tolist(),
        "y": [row] * len(ends),
        "mode": "lines",
        "line": {"color": dots.colour, "width": 11},
        "hovertemplate": "%{meta}<br>%{x:.3f} s<extra></extra>",
    }


def _bars(marks: Bars, x: Axis, link: Link) -> Figure:
    (name, colour, bars), dated = marks, x.scale == "date"
    starts, stops = _x_values([bar.start for bar in bars], x), _x_values([bar.stop for bar in bars], x)
    spans = (
        f"{start[:19]} to {stop[11:19]}".replace("T", " ") if dated else f"{start:g} to {stop:g} s"
        for start, stop in zip(starts, stops, strict=True)
    )
    notes = (Note([*bar.note.lines, span], bar.note.subject) for bar, span in zip(bars, spans, strict=True))
    return _notes(notes, link) | {
        "name": _text(name),
        "type": "bar",
        "orientation": "h",
        "y": [bar.row for bar in bars],
        "base": starts,
        "x": [(bar.stop - bar.start) * (1000 if dated else 1) for bar in bars],
        "width": 0.6,
        "marker": {"color": colour, "line": {"color": colour, "width": 1.5}},  # So that a brief one shows.
    }


def _notes(notes: Iterator[Note], link: Link) -> Figure:
    listed = list(notes)
    return {
        "hovertext": ["<br>".join(_text(line, 120) for line in note.lines if line) for note in listed],
        "hoverinfo": "text",
        "customdata": [link(note.subject) for note in listed],
    }


def _text(words: str, most: int = 60) -> str:
    """Plotly reads tags in any text. Of those, the pages' policy allows only `<br>`: the rest need styles."""
    return escape(short(words, most), quote=False)


def _x_values(values: Any, axis: Axis) -> list[Any]:
    """Dates go as text, since Plotly would take numbers for local time."""
    values, dated = np.asarray(values, float), axis.scale == "date"
    return list(((values * 1000).astype("datetime64[ms]").astype(str) if dated else values.round(7)).tolist())


def _scaled(values: Floats, axis: Axis) -> Floats:
    return np.log10(np.where(values > 0, values, np.nan)) if axis.scale == "log" else values


def _thinned(places: Floats, rows: Ints, most: int) -> Ints:
    """At most so many of these rows, one to a cell of a grid. A lone point survives, unlike by lot."""
    across = 1024
    while len(rows) > most:
        column, level = ((each - each.min()) / (np.ptp(each) or 1) for each in places[:, rows])
        occupant = np.full((across + 1, across // 8 + 1), -1)
        occupant[(column * across).astype(int), (level * (across // 8)).astype(int)] = rows
        rows, across = np.sort(occupant[occupant >= 0]), across * 2 // 3
    return rows
