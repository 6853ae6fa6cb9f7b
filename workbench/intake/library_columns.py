"""The columns of a library table, and how to find their header."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from workbench.errors import WorkbenchError
from workbench.pulses.columns import QUANTITIES, Quantity, Vocabulary, is_units_row, with_units
from workbench.pulses.units import CHOICES

Row = Sequence[str]

COLUMNS = {
    "emitter": Quantity(None, "emitter emittername name radar"),
    "mode": Quantity(None, "mode modename"),
    "kind": Quantity(None, "kind prikind pritype"),
    "pri_us": Quantity("time", "pri"),
    "levels_us": Quantity("time", "levels prilevels"),
    "pulses": Quantity(None, "pulses"),
    "order": Quantity(None, "order"),
    "mean_us": Quantity("time", "mean meanpri primean"),
    "start_us": Quantity("time", "start pristart"),
    "stop_us": Quantity("time", "stop pristop"),
    "steps": Quantity(None, "steps"),
    "depth": Quantity(None, "depth"),
    "jitter": Quantity(None, "jitter"),
    "jitter_shape": Quantity(None, "jittershape"),
    "tolerance": Quantity(None, "tolerance"),
    "rf_mhz": QUANTITIES["rf"],
    "pw_us": QUANTITIES["pw"],
    "mode_description": Quantity(None, "modedescription"),
    "description": Quantity(None, "description"),
    "tags": Quantity(None, "tags tag"),
    "source": Quantity(None, "source"),
    "revision": Quantity(None, "revision"),
}
RANGED = {"pri": "pri_us", "rf": "rf_mhz", "pw": "pw_us"}
ALSO_READ = {"prf_hz": Quantity("frequency", "prf")} | {
    f"{stem}_{end}": Quantity(COLUMNS[field].dimension, f"{stem}{end} {end}{stem}")
    for stem, field in RANGED.items()
    for end in ("min", "max")
}
KNOWN = COLUMNS | ALSO_READ
ABOUT_EMITTER = ("description", "tags", "source", "revision")
TEXTS = ("emitter", "mode", "mode_description", *ABOUT_EMITTER)
ROWS_SEARCHED = 100
CELLS_SEARCHED = 200
TYPO_LIKENESS = 0.85  # "tolerence" is a slip that would lose a field. "checked" is the owner's own column.

heading = Vocabulary(KNOWN).heading


class Column(NamedTuple):
    place: int
    name: str
    field: str
    scale: Fraction

    def cell(self, row: Row) -> str:
        return row[self.place].strip() if self.place < len(row) else ""


class Header(NamedTuple):
    columns: list[Column]
    ignored: list[str]
    width: int
    first_row: int
    """The index of the first row below it."""


def merit(rows: Iterable[Row]) -> int:
    """Higher for rows that look more like a library table."""
    return max(map(_known_columns, islice(rows, ROWS_SEARCHED)), default=0)


def find_header(table: Sequence[Row]) -> Header:
    names = max(table[:ROWS_SEARCHED], key=_known_columns, default=())
    if not _known_columns(names):
        raise WorkbenchError('no "emitter" column. `emitter export` shows the columns of a library table.')
    first_row = table.index(names) + 1
    if first_row < len(table) and _gives_units(table[first_row], names):
        names, first_row = with_units(names, table[first_row]), first_row + 1
    names = [" ".join(name.split()) for name in names]
    return Header(
        _columns(names), [name for name in names if name and not heading(name)], len(names), first_row
    )


def _known_columns(row: Row) -> int:
    fields = {found.quantity for cell in row[:CELLS_SEARCHED] if (found := heading(cell))}
    return len(fields) if "emitter" in fields else 0


def _gives_units(row: Row, names: Row) -> bool:
    filled = (heading(name) for name, cell in zip(names, row, strict=False) if cell)
    return is_units_row(row) and any(found and found.quantity not in TEXTS for found in filled)


def _columns(names: Row) -> list[Column]:
    columns: dict[str, Column] = {}
    for place, name in enumerate(names):
        if found := heading(name):
            if (dimension := KNOWN[found.quantity].dimension) and not found.scale:
                raise WorkbenchError(
                    f'column "{name}" has no unit. Put one in its name: {CHOICES[dimension]}.'
                )
            column = Column(
                place, name, found.quantity, found.scale or Fraction(1, 100 if "%" in name else 1)
            )
            if (first := columns.setdefault(column.field, column)) != column:
                raise WorkbenchError(f'columns "{first.name}" and "{name}" mean the same. Keep one.')
    for name in (name for name in names if name and not heading(name)):
        if close := get_close_matches(name.casefold(), KNOWN.keys() - columns.keys(), 1, TYPO_LIKENESS):
            raise WorkbenchError(f'no column is named {name!r}. Did you mean "{close[0]}"?')
    return list(columns.values())
