"""Spreadsheets, which fastexcel parses."""

import logging
from collections.abc import Iterator
from pathlib import Path

import fastexcel
import polars as pl

from workbench.errors import WorkbenchError
from workbench.pulses.columns import ROW, TIMING, heading
from workbench_plugins.readers.header import ROWS_SEARCHED, Header, find_header, without_remarks

log = logging.getLogger(__name__)


def read_workbook(path: Path) -> Iterator[dict[str, pl.Series]]:
    """The sheet that looks most like a table of pulses."""
    book = fastexcel.read_excel(path.read_bytes())
    headers = {name: _header(book, name) for name in book.sheet_names}
    chosen = max(headers, key=lambda name: headers[name].merit)
    if others := [name for name, header in headers.items() if name != chosen and header.merit[0]]:
        log.warning('%s: only sheet "%s" is read, and not "%s".', path.name, chosen, '", "'.join(others))
    header = headers[chosen]
    # Read apart from the header, numbers stay numbers, and keep all their digits.
    sheet = book.load_sheet(chosen, header_row=None, skip_rows=header.first_row, schema_sample_rows=None)
    if header.names and sheet.height:
        body = pl.DataFrame(dict(zip(header.names, sheet.to_polars(), strict=False)))
        _refuse_dates(body)
        rows = pl.int_range(pl.len()) + header.first_row + 1
        yield without_remarks(body.with_columns(rows.alias(ROW))).to_dict()


def _refuse_dates(body: pl.DataFrame) -> None:
    times = [column for column in body if (found := heading(column.name)) and found.quantity in TIMING]
    if times and all(column.dtype.is_temporal() for column in times):
        raise WorkbenchError(
            f'column "{times[0].name}" holds spreadsheet dates, which are good to a millisecond only. '
            "Store arrival times as numbers, or as ISO text."
        )


def _header(book: fastexcel.ExcelReader, name: str) -> Header:
    top = book.load_sheet(
        name, header_row=None, skip_rows=0, n_rows=ROWS_SEARCHED, dtypes="string"
    ).to_polars()
    return find_header([[(cell or "").strip() for cell in row] for row in top.iter_rows()])
