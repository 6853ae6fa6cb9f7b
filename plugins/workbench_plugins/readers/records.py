"""JSON Lines, and a JSON list of the same objects."""

import json
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from workbench.errors import WorkbenchError
from workbench.pulses.columns import ROW, heading
from workbench_plugins.readers.lines import blocks

HEAD_BYTES = 16
MOST_BRACKETS = 100
LARGEST_LIST_BYTES = 100_000_000  # A list is parsed whole.


def read_records(path: Path) -> Iterator[dict[str, pl.Series]]:
    with path.open("rb") as file:
        is_list = b"[" in file.read(HEAD_BYTES).partition(b"{")[0]
    row = 1
    for text in [_as_lines(path)] if is_list else blocks(path):
        lines = pl.read_lines(text, name="line", row_index_name=ROW, row_index_offset=row)
        row += len(lines)
        if len(lines := lines.filter(pl.col("line").str.contains(r"\S"))):
            yield _parsed(lines).to_dict() | {ROW: lines[ROW]}


def _as_lines(path: Path) -> bytes:
    if path.stat().st_size > LARGEST_LIST_BYTES:
        raise WorkbenchError(f"a JSON list has a limit of {LARGEST_LIST_BYTES:,} bytes. Use JSON Lines.")
    return "\n".join(map(json.dumps, json.loads(path.read_bytes()))).encode() + b"\n"


def _parsed(lines: pl.DataFrame) -> pl.DataFrame:
    # Polars' parser recurses, and would run out of stack.
    if len(nested := lines.filter(pl.col("line").str.count_matches(r"[\[{]") > MOST_BRACKETS)):
        raise WorkbenchError(f"row {nested[0, ROW]}: it has more than the limit of {MOST_BRACKETS} brackets.")
    try:
        table = pl.read_ndjson(lines["line"].str.join("\n").item().encode(), infer_schema_length=None)
    except pl.exceptions.PolarsError:
        table = pl.read_ndjson("\n".join(map(_strict, lines.iter_rows())).encode(), infer_schema_length=None)
    if any(dtype.is_nested() and heading(name) for name, dtype in table.schema.items()):
        raise WorkbenchError('each line must be one pulse, such as {"toa_us": 12.5}, with no lists.')
    return table


def _strict(numbered: tuple[int, str]) -> str:
    """The line without the NaN that Python's json module writes, or else an error that gives its row."""
    row, line = numbered
    try:
        record = json.loads(line, parse_constant=lambda word: None if word == "NaN" else word)
    except (ValueError, RecursionError) as error:
        raise WorkbenchError(f"row {row} is not valid JSON: {getattr(error, 'msg', error)}.") from None
    if not isinstance(record, dict):
        raise WorkbenchError(f'row {row} is not a pulse, which is an object such as {{"toa_us": 12.5}}.')
    return json.dumps(record)
