"""A library as a table, with one row for each mode."""

import csv
import io
import logging
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from difflib import get_close_matches
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from workbench.errors import WorkbenchError
from workbench.intake.library_cells import Holds, cell_text, decimal_mark_of, tags_of, tags_text, values_of
from workbench.pri import KINDS, parse_mode
from workbench.pulses.columns import (
    COMMENT_MARKS,
    NOT_MEASURED,
    QUANTITIES,
    TOTALS,
    Heading,
    Quantity,
    Vocabulary,
    is_units_row,
    with_units,
)
from workbench.pulses.units import CHOICES
from workbench.spreadsheet import guarded, unguarded

log = logging.getLogger(__name__)

Row = Sequence[str]
Fields = dict[str, Any]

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
WORDS = ("kind", "order", "jitter_shape")
TEXTS = ("emitter", "mode", "mode_description", *ABOUT_EMITTER)
HOLDS: dict[str, Holds] = {"levels_us": "several", "pulses": "several"}
HOLDS |= dict.fromkeys(("pri_us", "prf_hz", "rf_mhz", "pw_us"), "some")
REVISION_MARK = "rev "  # Keeps a spreadsheet from taking a revision such as 12e345 for a number.
SEPARATORS = ",;\t|"
ROWS_SEARCHED = 100

heading = Vocabulary(KNOWN).heading


class Column(NamedTuple):
    place: int
    name: str
    heading: Heading


def table_text(emitters: Iterable[Fields], separator: str) -> str:
    """Emitters, in their library-file form, as CSV or TSV."""
    writer = csv.DictWriter(table := io.StringIO(), list(COLUMNS), delimiter=separator)
    writer.writeheader()
    for emitter in emitters:
        about = {key: emitter.get(key, "") for key in ABOUT_EMITTER} | {"emitter": emitter["name"]}
        about["tags"] = tags_text(emitter.get("tags", []))
        about["revision"] = about["revision"] and REVISION_MARK + about["revision"]
        for mode in emitter["modes"] or [{}]:
            cells = about | mode.get("pri", {}) | {key: mode.get(key, "") for key in ("rf_mhz", "pw_us")}
            cells |= {"mode": mode.get("name", ""), "mode_description": mode.get("description", "")}
            writer.writerow({key: guarded(cell_text(value)) for key, value in cells.items()})
    # Without a byte-order mark, Excel takes the file for the local code page.
    return ("" if table.getvalue().isascii() else "\ufeff") + table.getvalue()


def table_emitters(text: str) -> Iterator[tuple[str, Fields]]:
    """Each emitter of a CSV or TSV file in its library-file form, after the row where it starts."""

    def rows(separator: str, strict: bool) -> Iterator[Row]:
        lines = io.StringIO(text, newline="")
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    table: list[Row] = []
    try:
        separator = max(SEPARATORS, key=lambda mark: _best_merit(rows(mark, strict=False)))
        for row in rows(separator, strict=True):
            table.append(row)
    except csv.Error as error:
        raise WorkbenchError(f"row {len(table) + 1}: {error}. Is a quotation mark out of place?") from None
    return _emitters(table, separator)


def workbook_emitters(data: bytes) -> Iterator[tuple[str, Fields]]:
    """As `table_emitters`, for the sheet of a workbook that looks most like a library."""
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names
        ]
    except fastexcel.FastExcelError as error:
        raise WorkbenchError(f"it cannot be read as a workbook: {str(error).splitlines()[0]}.") from None
    tables = [sheet.to_polars().fill_null("").rows() for sheet in sheets]
    return _emitters(max(tables, key=_best_merit), None)


def _best_merit(rows: Iterable[Row]) -> int:
    return max(map(_merit, islice(rows, ROWS_SEARCHED)), default=0)


def _merit(row: Row) -> int:
    """How many known columns a row names, if one of them is the emitter's."""
    quantities = {found.quantity for cell in row[: 10 * len(KNOWN)] if (found := heading(cell))}
    return len(quantities) if "emitter" in quantities else 0


def _emitters(table: Sequence[Row], separator: str | None) -> Iterator[tuple[str, Fields]]:
    header = max(table[:ROWS_SEARCHED], key=_merit, default=())
    if not _merit(header):
        raise WorkbenchError(
            'no "emitter" column. A library table has the columns that `emitter export` writes.'
        )
    first = table.index(header) + 1
    if first < len(table) and is_units_row(table[first]) and _fills_numeric_column(table[first], header):
        header, first = with_units(header, table[first]), first + 1
    columns = _columns(header)
    numeric = [place for place, _, found in columns if found.quantity not in TEXTS]
    decimal_mark = decimal_mark_of(
        (c for row in table[first:] for at in numeric for c in row[at : at + 1]), separator
    )
    has_kinds = any(found.quantity == "kind" for _, _, found in columns)
    emitters: dict[str, tuple[str, Fields]] = {}
    for number, row in enumerate(table[first:], first + 1):
        if any(cell.strip() for cell in row[len(header) :]):
            raise WorkbenchError(
                f"row {number}: it has more cells than the header. Put quotes around a list."
            )
        is_comment = len(row) == 1 < len(header) and row[0].startswith(COMMENT_MARKS)
        fields = {} if is_comment else _fields(row, columns, decimal_mark, f"row {number}")
        if fields and not _is_totals(fields):
            _add_row(emitters, fields if has_kinds else _with_kind(fields), f"row {number}")
    return iter(emitters.values())


def _fills_numeric_column(row: Row, header: Row) -> bool:
    filled = (heading(name) for name, cell in zip(header, row, strict=False) if cell)
    return any(found and found.quantity not in TEXTS for found in filled)


def _is_totals(fields: Fields) -> bool:
    sums = fields.keys() - {*TEXTS, *WORDS}
    return fields.get("emitter", "").casefold() in TOTALS and bool(sums) and len(fields) == len(sums) + 1


def _with_kind(fields: Fields) -> Fields:
    """In a table with no kind column, one PRI is fixed and several are staggered."""
    if values := next(
        (fields[key] for key in ("levels_us", "pri_us", "prf_hz", "pri_min") if key in fields), None
    ):
        return fields | {"kind": "staggered" if isinstance(values, list) else "fixed"}
    return fields


def _columns(header: Row) -> list[Column]:
    columns: dict[str, Column] = {}
    for place, name in enumerate(map(str.strip, header)):
        if found := heading(name):
            if (dimension := KNOWN[found.quantity].dimension) and not found.scale:
                units = CHOICES[dimension].partition(", or")[0]
                raise WorkbenchError(f'column "{name}" has no unit. Put one in its name: {units}.')
            if (first := columns.setdefault(found.quantity, Column(place, name, found))).place != place:
                raise WorkbenchError(f'columns "{first.name}" and "{name}" mean the same. Keep one.')
    for name in (name for name in map(str.strip, header) if name and not heading(name)):
        if close := get_close_matches(name.casefold(), KNOWN.keys() - columns.keys(), n=1, cutoff=0.85):
            raise WorkbenchError(f'no column is named {name!r}. Did you mean "{close[0]}"?')
        log.warning("Column %.60r is not part of a library, and is ignored.", name)
    return list(columns.values())


def _fields(row: Row, columns: list[Column], decimal_mark: str, where: str) -> Fields:
    fields: Fields = {}
    for place, name, found in columns:
        cell = unguarded(row[place].strip()) if place < len(row) else ""
        if cell and (found.quantity in TEXTS or cell.casefold() not in NOT_MEASURED):
            try:
                fields[found.quantity] = _field(cell, name, found, decimal_mark)
            except (ValueError, ArithmeticError) as error:
                complaint = error if isinstance(error, ValueError) else "must be above 0"
                raise WorkbenchError(f'{where}, column "{name}": {complaint}.') from None
    return fields


def _field(cell: str, name: str, found: Heading, decimal_mark: str) -> Any:
    key, scale = found.quantity, found.scale or Fraction(1, 100 if "%" in name and "%" not in cell else 1)
    if key in TEXTS:
        return (
            tags_of(cell)
            if key == "tags"
            else cell.removeprefix(REVISION_MARK)
            if key == "revision"
            else cell
        )
    if key in WORDS:
        return cell.casefold()

    def convert(number: Decimal) -> Decimal:
        number = number * scale.numerator / scale.denominator
        return 1 / number if key == "prf_hz" else number

    values = values_of(cell, convert, HOLDS.get(key, "one"), decimal_mark)
    return values[0] if len(values) == 1 else values


def _add_row(emitters: dict[str, tuple[str, Fields]], fields: Fields, where: str) -> None:
    if "emitter" not in fields:
        raise WorkbenchError(f"{where}: the emitter has no name. Write it on each of its rows.")
    name = fields.pop("emitter")
    where = f'{where}, emitter "{name:.60}"' if name.isprintable() else where
    _, emitter = emitters.setdefault(name, (where, {"name": name, "modes": []}))
    for key in ABOUT_EMITTER:
        if key in fields and emitter.setdefault(key, value := fields.pop(key)) != value:
            raise WorkbenchError(f"{where}: {key} differs from that in its earlier rows. Make them the same.")
    if fields:
        mode = parse_mode(_mode(fields, where), where)
        if any(mode.name == earlier.name for earlier in emitter["modes"]):
            raise WorkbenchError(f'{where}: duplicate mode "{mode.name}". Give each row its own mode name.')
        emitter["modes"].append(mode)


def _mode(fields: Fields, where: str) -> Fields:
    def move(value: Any, key: str) -> None:
        if key in fields:
            raise WorkbenchError(f"{where}: {key} is given in two columns. Keep one.")
        fields[key] = value

    for stem, key in RANGED.items():
        if ends := {end: fields.pop(f"{stem}_{end}") for end in ("min", "max") if f"{stem}_{end}" in fields}:
            move(ends, key)
    if "prf_hz" in fields:
        move(fields.pop("prf_hz"), "pri_us")
    for key in ("levels_us", "mean_us"):  # One pri_us column may serve these kinds too.
        if "pri_us" in fields and fields.get("kind") in KINDS and key in KINDS[fields["kind"]].model_fields:
            move(fields.pop("pri_us"), key)
    renamed = {"mode": "name", "mode_description": "description", "rf_mhz": "rf_mhz", "pw_us": "pw_us"}
    return {new: fields.pop(old) for old, new in renamed.items() if old in fields} | {"pri": fields}
