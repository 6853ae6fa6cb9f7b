"""Spreadsheets, which fastexcel parses."""

import logging
from collections.abc import Iterator
from pathlib import Path

import fastexcel
import polars as pl

from workbench.pulses.columns import ROW
from workbench_plugins.readers.header import ROWS_SEARCHED, Header, find_header, without_remarks

log = logging.getLogger(__name__)


def read_workbook(path: Path) -> Iterator[dict[str, pl.Series]]:
    """The sheet that looks most like a table of pulses."""
    book = fastexcel.read_excel(path.read_bytes())
    headers = {name: _header(book, name) for name in book.sheet_names}
    chosen = max(headers, key=lambda name: headers[name].merit[0] or -1 / (1 + len(headers[name].names)))
    for name, header in headers.items():
        if name != chosen and header.merit[0]:
            log.warning(
                '%s: only sheet "%s" is read. Save sheet "%s" as a file to read it.', path.name, chosen, name
            )
    header = headers[chosen]
    if not header.names:
        return
    # Read apart from the header, numbers stay numbers, and keep all their digits.
    sheet = book.load_sheet(
        chosen, header_row=None, skip_rows=0, n_rows=header.first_row + 1, dtypes="string"
    )
    if sheet.height > header.first_row:
        body = book.load_sheet(
            chosen, header_row=None, skip_rows=header.first_row, schema_sample_rows=None
        ).to_polars()
        body = pl.DataFrame(dict(zip(header.names, body, strict=False)))
        rows = pl.int_range(pl.len()) + header.first_row + 1
        yield without_remarks(body.with_columns(rows.alias(ROW)), header).to_dict()


def _header(book: fastexcel.ExcelReader, name: str) -> Header:
    top = book.load_sheet(
        name, header_row=None, skip_rows=0, n_rows=ROWS_SEARCHED, dtypes="string"
    ).to_polars()
    return find_header([[(cell or "").strip() for cell in row] for row in top.iter_rows()])
