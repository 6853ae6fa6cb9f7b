"""Between emitters in their library-file form and the rows of a table, one for each mode."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from workbench.errors import WorkbenchError
from workbench.intake.library_cells import Holds, cell_text, decimal_mark_of, tags_of, tags_text, values_of
from workbench.intake.library_columns import ABOUT_EMITTER, RANGED, TEXTS, Column, Row, find_header
from workbench.pri import KINDS, parse_mode
from workbench.pri.kinds import WORD_FIELDS
from workbench.pulses.columns import COMMENT_MARKS, NOT_MEASURED, TOTALS
from workbench.spreadsheet import guarded, unguarded

log = logging.getLogger(__name__)

Fields = dict[str, Any]
Located = tuple[str, Fields]
"""Where in the file an emitter starts, for messages, and its fields."""

ABOUT_MODE = {"mode": "name", "mode_description": "description", "rf_mhz": "rf_mhz", "pw_us": "pw_us"}
HOLDS: dict[str, Holds] = {"levels_us": "several", "pulses": "several"}
HOLDS |= dict.fromkeys(("pri_us", "prf_hz", "rf_mhz", "pw_us"), "some")
REVISION_MARK = "rev "  # Keeps a spreadsheet from taking a revision such as 12e345 for a number.


def rows_of(emitters: Iterable[Fields]) -> Iterator[dict[str, str]]:
    """The cells of each row, by column."""
    for emitter in emitters:
        about = {key: emitter.get(key, "") for key in ABOUT_EMITTER} | {"emitter": emitter["name"]}
        about["tags"] = tags_text(emitter.get("tags", []))
        about["revision"] = about["revision"] and REVISION_MARK + about["revision"]
        for mode in emitter["modes"] or [{}]:
            cells = (
                about | mode.get("pri", {}) | {key: mode.get(field, "") for key, field in ABOUT_MODE.items()}
            )
            yield {key: guarded(cell_text(value)) for key, value in cells.items()}


def emitters_of(table: Sequence[Row], separator: str | None) -> list[Located]:
    columns, ignored, width, first_row = find_header(table)
    body, numeric = table[first_row:], [column for column in columns if column.field not in TEXTS]
    decimal_mark = decimal_mark_of((column.cell(row) for row in body for column in numeric), separator)
    has_kinds = any(column.field == "kind" for column in columns)
    emitters: dict[str, Located] = {}
    for number, row in enumerate(body, first_row + 1):
        where = f"row {number}"
        if any(cell.strip() for cell in row[width:]):
            raise WorkbenchError(f"{where}: it has more cells than the header. Put quotes around a list.")
        is_comment = len(row) == 1 < width and row[0].startswith(COMMENT_MARKS)
        fields = {} if is_comment else _fields(row, columns, decimal_mark, where)
        if _is_totals(fields):
            log.warning("Row %d is taken for a row of totals, and is ignored.", number)
        elif fields:
            _add_row(emitters, fields if has_kinds else _with_kind(fields), where)
    for name in ignored:
        log.warning("Column %.60r is not part of a library, and is ignored.", name)
    return list(emitters.values())


def _fields(row: Row, columns: list[Column], decimal_mark: str, where: str) -> Fields:
    fields: Fields = {}
    for column in columns:
        if (cell := column.cell(row)) and (column.field in TEXTS or cell.casefold() not in NOT_MEASURED):
            try:
                fields[column.field] = _field(unguarded(cell), column, decimal_mark)
            except (ValueError, ArithmeticError) as error:
                complaint = error if isinstance(error, ValueError) else "must be above 0"
                raise WorkbenchError(f'{where}, column "{column.name}": {complaint}.') from None
    return fields


def _field(cell: str, column: Column, decimal_mark: str) -> Any:
    match column.field:
        case "tags":
            return tags_of(cell)
        case "revision":
            return cell.removeprefix(REVISION_MARK)
        case field if field in TEXTS:
            return cell
        case field if field in WORD_FIELDS:
            return cell.casefold()
    return _numeric_field(cell.removesuffix("%") if "%" in column.name else cell, column, decimal_mark)


def _numeric_field(cell: str, column: Column, decimal_mark: str) -> Any:
    def convert(number: Decimal) -> Decimal:
        number = number * column.scale.numerator / column.scale.denominator
        return 1 / number if column.field == "prf_hz" else number

    values = values_of(cell.strip(), convert, HOLDS.get(column.field, "one"), decimal_mark)
    return values[0] if len(values) == 1 else values


def _is_totals(fields: Fields) -> bool:
    sums = fields.keys() - {*TEXTS, *WORD_FIELDS}
    return fields.get("emitter", "").casefold() in TOTALS and bool(sums) and len(fields) == len(sums) + 1


def _with_kind(fields: Fields) -> Fields:
    """In a table with no kind column, one PRI is fixed and several are staggered."""
    for key in ("levels_us", "pri_us", "prf_hz", "pri_min"):
        if key in fields:
            return fields | {"kind": "staggered" if isinstance(fields[key], list) else "fixed"}
    return fields


def _add_row(emitters: dict[str, Located], fields: Fields, where: str) -> None:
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
    return {field: fields.pop(key) for key, field in ABOUT_MODE.items() if key in fields} | {"pri": fields}
