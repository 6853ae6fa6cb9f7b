"""Finding the table among the first rows of a text file or a sheet, below any titles and settings."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from workbench.errors import WorkbenchError
from workbench.pulses.columns import (
    COMMENT_MARKS,
    MOST_COLUMNS,
    QUANTITIES,
    TIMING,
    TOTALS,
    heading,
    is_units_row,
    unnamed,
    with_units,
)

Row = Sequence[str]

ROWS_SEARCHED = 500
ROWS_CHECKED = 3  # Below a header. More than one, so that a bad first value is still reported as that.
VALUE = re.compile(
    r"[-+−]?[.,]?\d[\d.,'\xa0\u202f]*([eE][-+]?\d+)?|(\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d\S*( \S+)?"
    r"|\d{8}T\d{6}\S*"
)
SPREADSHEET_ERROR = r"^#([A-Z/0]+[!?]|N/A|NV)$"  # Such a cell is a bad value, and starts no comment.
RULE = re.compile(r"[-=_:+~\s]*")


class Header(NamedTuple):
    names: list[str]
    """One for each column, all different, and with any row of units joined on."""
    first_row: int
    """The index of the first row below it."""
    merit: tuple[float, ...]
    """Higher for the better of two readings of one file. It starts with 0 if no time column is named."""


def find_header(rows: Sequence[Row]) -> Header:
    """The header that names a time column. Failing that, the one above the commonest shape of row."""
    filled = [index for index, row in enumerate(rows) if not all(map(RULE.fullmatch, row))]
    named = [
        header
        for place, index in enumerate(filled)
        if not any(map(VALUE.fullmatch, rows[index]))
        and (header := _named(rows, index, filled[place + 1 : place + 2 + ROWS_CHECKED]))
    ]
    return max(named, key=lambda header: header.merit) if named else _by_shape(rows, filled)


def without_remarks(body: pl.DataFrame) -> pl.DataFrame:
    """The rows below a header, less comments, repeats of the header and a closing row of totals."""
    names = body.columns[:-1]  # The last is the row's number.
    if body.dtypes[0] != pl.String:
        return body
    if all(body[name].dtype == pl.String for name in names):
        cells = (pl.col(name).str.strip_chars().str.strip_chars("\ufeff") == name for name in names[:2])
        body = body.remove(is_comment(names) | pl.all_horizontal(cells))
    elif body[names[-1]].has_nulls():
        body = body.remove(is_comment(names))
    last = body.to_series().tail(ROWS_SEARCHED).drop_nulls().tail(2)
    totals = [name.strip().casefold() in TOTALS for name in last]
    is_sum = totals == [False, True] and (body.to_series() == last[-1]).sum() == 1
    return body.remove(pl.first() == last[-1]) if is_sum else body


def is_comment(names: Sequence[str]) -> pl.Expr:
    """Which rows are comments. Where a name such as #1 may come first, they hold no numbers."""
    marked = pl.any_horizontal(pl.first().str.starts_with(mark) for mark in COMMENT_MARKS)
    marked &= ~pl.first().str.contains(SPREADSHEET_ERROR)
    if (known := heading(names[0])) and QUANTITIES[known.quantity].dimension:
        return marked
    others = (pl.col(name).cast(pl.String).str.contains(r"^\W*\d").fill_null(False) for name in names[1:])
    return marked & ~pl.any_horizontal(False, *others)


def _named(rows: Sequence[Row], index: int, below: list[int]) -> Header | None:
    known = {
        place: found for place, cell in enumerate(rows[index][:MOST_COLUMNS]) if (found := heading(cell))
    }
    timing = [place for place, found in known.items() if found.quantity in TIMING]
    if not timing:
        return None
    units = rows[below[0]] if below and is_units_row(rows[below[0]]) else ()
    below = below[1:] if units else below
    times = [cell for row in below for place in timing for cell in rows[row][place : place + 1]]
    timed = not below or any(map(VALUE.fullmatch, times))
    if not timed and all(known[place].vague for place in timing):
        return None  # A setting, such as "Time;local".
    first = rows[below[0]] if below else rows[index]
    leads = not below or any(map(VALUE.fullmatch, first))
    fits = len(_trimmed(first)) <= len(_trimmed(rows[index])) <= len(first)
    merit = (1 + 2 * timed + leads, len(known), fits)
    return Header(_names(rows[index], units), below[0] if below else len(rows), merit)


def _by_shape(rows: Sequence[Row], filled: list[int]) -> Header:
    shapes = {index: shape for index in filled if (shape := _shape(rows[index]))}
    if not shapes:
        cells = rows[filled[0]] if filled else []
        return Header(_names(cells), filled[0] + 1 if filled else 0, (0, 0, len(cells)))
    # As pandas numbers them.
    if len(top := rows[filled[0]]) > 2 and list(top) == list(map(str, range(len(top)))):
        return Header(_names([""] * len(top)), filled[0] + 1, (0, 2, len(top)))
    usual = Counter(reversed(shapes.values())).most_common(1)[0][0]
    first = next(index for index, shape in shapes.items() if shape == usual)
    above = [rows[index] for index in filled if index < first]
    units = above.pop() if len(above) > 1 and is_units_row(above[-1]) else ()
    width = len(rows[first])
    titled = (
        bool(above) and _shape(above[-1]) != 2 and len(_trimmed(rows[first])) <= len(above[-1]) <= width + 1
    )
    values = sum(bool(VALUE.fullmatch(cell)) for cell in rows[first])
    merit = (0, (values > 0) + titled * (width > 1) + values / width, width)
    return Header(_names(above[-1] if titled else [""] * len(_trimmed(rows[first])), units), first, merit)


def _shape(row: Row) -> int | None:
    """The place of the row's first value, counted from 1. A setting's comes after its name."""
    return next((place for place, cell in enumerate(row, 1) if VALUE.fullmatch(cell)), None)


def _trimmed(row: Row) -> Row:
    return row[: max((place for place, cell in enumerate(row, 1) if cell), default=0)]


def _names(cells: Row, units: Row = ()) -> list[str]:
    if len(cells) > MOST_COLUMNS:
        raise WorkbenchError(f"it has more than the limit of {MOST_COLUMNS:,} columns.")
    names: list[str] = []
    for place, cell in enumerate(with_units(cells, units)):
        name = cell or unnamed(place)
        names.append(f"{name} ({unnamed(place)})" if name in names else name)
    return names
