"""JSON Lines, and a JSON list of the same objects."""

import json
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from workbench.errors import WorkbenchError
from workbench.pulses.columns import MOST_COLUMNS, ROW
from workbench_plugins.readers.lines import blocks, open_text

LARGEST_LIST_BYTES = 100_000_000  # A list is parsed whole.


def read_records(path: Path) -> Iterator[dict[str, pl.Series]]:
    with open_text(path) as file:
        is_list = file.read(4096).lstrip().startswith("[")
        file.seek(0)
        if is_list and path.stat().st_size > LARGEST_LIST_BYTES:
            raise WorkbenchError(f"a JSON list has a limit of {LARGEST_LIST_BYTES:,} bytes. Use JSON Lines.")
        texts = ["\n".join(map(json.dumps, json.load(file)))] if is_list else blocks(file)
        row = 1
        for text in texts:
            lines = pl.Series("line", text.removesuffix("\n").split("\n")).to_frame().with_row_index(ROW, row)
            row += len(lines)
            if len(lines := lines.filter(pl.col("line").str.contains(r"\S"))):
                yield _parsed(lines).to_dict() | {ROW: lines[ROW]}


def _parsed(lines: pl.DataFrame) -> pl.DataFrame:
    brackets = lines["line"].str.count_matches("[", literal=True) + lines["line"].str.count_matches(
        "{", literal=True
    )
    if (brackets > MOST_COLUMNS).any():
        raise WorkbenchError(
            f"row {lines[ROW].filter(brackets > MOST_COLUMNS)[0]}: it is nested too deeply for a pulse."
        )
    data = lines["line"].str.join("\n").item().encode()
    try:
        table = pl.read_ndjson(data, infer_schema_length=None)
    except pl.exceptions.PolarsError:
        # Python's json module writes NaN, which is not JSON.
        table = pl.read_ndjson("\n".join(map(_strict, lines.iter_rows())).encode(), infer_schema_length=None)
    return table


def _strict(numbered: tuple[int, str]) -> str:
    row, line = numbered
    try:
        record = json.loads(line, parse_constant=lambda word: None if word == "NaN" else word)
    except (ValueError, RecursionError) as error:
        raise WorkbenchError(f"row {row} is not valid JSON: {getattr(error, 'msg', error)}.") from None
    if not isinstance(record, dict):
        raise WorkbenchError(f'row {row} is not a pulse, which is an object such as {{"toa_us": 12.5}}.')
    return json.dumps(record)
