"""Tables of text. Polars parses them a block at a time: as numbers if it can, and else as text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from workbench.errors import WorkbenchError
from workbench.pulses.columns import QUANTITIES, ROW, heading
from workbench_plugins.readers.header import ROWS_SEARCHED, Header, find_header, is_comment, without_remarks
from workbench_plugins.readers.lines import ahead, blocks

SPACES = " "
WIDE_SPACES = "  "  # The same, under a header whose names have single spaces in them.
SEPARATORS = (",", ";", "\t", "|", SPACES, WIDE_SPACES)
SPACED_CELL = re.compile(r'"[^"]*"|\S+(?: ?[(\[][^)\]]*[)\]])?')  # "TOA (s)" is one cell.
# A quoted cell may span lines.
ONE_ROW = re.compile(rb"""(?:(?<![^,;\t|\n])"(?:[^"]|""){0,1000}+"|[^\n])*+\n""")
HEADER_MARK = re.compile(r"^\s*[#%]+\s*(?=[^\W\d])")  # NumPy and MATLAB write their headers as comments.
SURPLUS = "#surplus"
EXACT_US = 2**50 / 1000  # Below this, a float64 holds a time to well within a nanosecond.


def read_text(path: Path) -> Iterator[dict[str, pl.Series]]:
    return ahead(_chunks(blocks(path)))


def _chunks(texts: Iterator[bytes]) -> Iterator[dict[str, pl.Series]]:
    first = next(texts, b"")
    top = list(islice(ONE_ROW.finditer(first), ROWS_SEARCHED))
    separator, header = _dialect(
        [row[0].decode(errors="replace").replace("\n", " ").rstrip(" ") for row in top]
    )
    if header.names:
        row, start = header.first_row + 1, top[header.first_row - 1].end() if header.first_row else 0
        for text in filter(None, chain([first[start:]], texts)):
            body = _parsed(text, separator, header.names, row)
            row += len(body)
            yield without_remarks(body).to_dict()


def _dialect(lines: list[str]) -> tuple[str, Header]:
    """The separator under which the first lines look most like a table, and that table's header."""
    # Semicolons stand for "no separator" too, because they leave a decimal comma whole.
    present = [mark for mark in SEPARATORS if mark == ";" or any(mark in line for line in lines)]
    readings = [(mark, find_header([_cells(line, mark) for line in lines])) for mark in present]
    separator, header = max(readings, key=lambda reading: reading[1].merit)
    return separator[0], header


def _cells(line: str, separator: str) -> list[str]:
    line = HEADER_MARK.sub("", line[: csv.field_size_limit()])
    if separator == WIDE_SPACES and not any(map(str.isdigit, line)):
        return re.split(r"\s\s+", line.strip())
    if separator.startswith(SPACES):
        return [cell.strip('"') for cell in SPACED_CELL.findall(line)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _parsed(text: bytes, separator: str, names: list[str], row: int) -> pl.DataFrame:
    data = _single_spaced(text) if separator == SPACES else text
    if separator != SPACES and b'"' in data and f'{separator} "'.encode() in data:
        data = _without_space_before_quotes(data)
    has_commas = separator != "," and b"," in data
    decimal_comma = has_commas and separator == ";" and b"." not in data
    body = _as_numbers(data, separator, names, decimal_comma) if decimal_comma or not has_commas else None
    if body is None:
        body = _as_text(data, separator, names, row)
    if decimal_comma:
        body = _with_clear_decimals(body)
    body = body.hstack([pl.int_range(row, row + len(body), eager=True).alias(ROW)])
    if SURPLUS in body.columns:
        _refuse_misfits(body, names, separator)
    return body.drop(SURPLUS, strict=False)


def _as_numbers(data: bytes, separator: str, names: list[str], decimal_comma: bool) -> pl.DataFrame | None:
    """The quick way, for a block with nothing odd in it. Whatever needs a closer look gives None."""
    headings = {name: found for name in names if (found := heading(name))}
    scales = {name: found.scale for name, found in headings.items() if found.scale}
    schema = {name: pl.Float64 if name in scales else pl.String for name in names}
    try:
        body = _read_csv(data, separator, schema=schema, decimal_comma=decimal_comma)
    except pl.exceptions.PolarsError:
        return None
    times = [name for name in scales if headings[name].quantity == "toa"]
    rounded = any((body[name].abs() > EXACT_US / scales[name]).any() for name in times)
    return None if rounded or (separator == SPACES and body[names[-1]].has_nulls()) else body


def _as_text(data: bytes, separator: str, names: list[str], row: int) -> pl.DataFrame:
    # Polars counts the columns in the first line, which may be short or blank, so it is given a full one.
    ruler = (separator * len(names) + "\n").encode()
    schema = dict.fromkeys([*names, SURPLUS], pl.String)
    try:
        return _read_csv(
            ruler + data, separator, schema=schema, truncate_ragged_lines=True, encoding="utf8-lossy"
        )[1:]
    except pl.exceptions.PolarsError:
        lines = enumerate(io.BytesIO(data), row)
        where = next((f"row {number}: " for number, line in lines if line.count(b'"') % 2), "")
        raise WorkbenchError(f"{where}a quotation mark is out of place. Close it, or take it out.") from None


def _with_clear_decimals(body: pl.DataFrame) -> pl.DataFrame:
    """Between semicolons, 1,250 has a decimal comma. A fourth place shows that to the next step."""
    names = [
        name for name in body.columns if (found := heading(name)) and not QUANTITIES[found.quantity].dimension
    ]
    return body.with_columns(pl.col(pl.String).exclude(names).str.replace(r"^ *-?\d{1,3},\d{3}$", "${0}0"))


def _read_csv(data: bytes, separator: str, **options: Any) -> pl.DataFrame:
    # Where no cell starts with a quotation mark, any others stand for inches.
    quoted = b'"' in data and (data.startswith(b'"') or b'\n"' in data or f'{separator}"'.encode() in data)
    return pl.read_csv(
        data, has_header=False, separator=separator, quote_char='"' if quoted else None, **options
    )


def _refuse_misfits(body: pl.DataFrame, names: list[str], separator: str) -> None:
    """A row with a cell too many has slipped. So has one with too few, where only spaces part them."""
    data = body.remove(is_comment(names))
    if len(long := data.filter(pl.col(SURPLUS).str.strip_chars() != "")):
        raise WorkbenchError(
            f"row {long[0, ROW]}: it has more cells than the table's {len(names)} columns. "
            f'Look for a stray "{separator}".'
        )
    if separator == SPACES and len(
        short := data.filter(pl.first().is_not_null(), pl.col(names[-1]).is_null())
    ):
        raise WorkbenchError(
            f"row {short[0, ROW]}: it has fewer cells than the table's {len(names)} columns. "
            "Write nan for a value that is missing."
        )


def _without_space_before_quotes(data: bytes) -> bytes:
    """Polars takes a cell for a quoted one only if the mark comes first."""
    parts = data.split(b'"')
    parts[::2] = [outside.rstrip(b" ") for outside in parts[::2]]
    return b'"'.join(parts)


def _single_spaced(data: bytes) -> bytes:
    """Aligned columns with one space between them, and none at the start of a line."""
    codes = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    blank = codes == ord(" ")
    follows_gap = np.concatenate([[True], blank | (codes == ord("\n"))])[:-1]
    return bytes(codes[~(blank & follows_gap)])
