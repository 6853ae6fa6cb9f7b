"""A library as a CSV file or a workbook."""

import csv
import io
from collections.abc import Iterable, Iterator

from workbench.errors import WorkbenchError, in_one_line
from workbench.intake.library_columns import COLUMNS, Row, merit
from workbench.intake.library_rows import Fields, Located, emitters_of, rows_of

SEPARATORS = ",;\t|"


def table_text(emitters: Iterable[Fields], separator: str) -> str:
    """Emitters, in their library-file form, as CSV or TSV."""
    writer = csv.DictWriter(table := io.StringIO(), list(COLUMNS), delimiter=separator)
    writer.writeheader()
    writer.writerows(rows_of(emitters))
    text = table.getvalue()
    return text if text.isascii() else "\ufeff" + text  # Else Excel takes it for the local code page.


def table_emitters(text: str) -> list[Located]:
    """Each emitter of a CSV or TSV file in its library-file form, after the row where it starts."""

    def rows(separator: str, strict: bool) -> Iterator[Row]:
        lines = io.StringIO(text, newline="")
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    table: list[Row] = []
    try:
        separator = max(SEPARATORS, key=lambda mark: merit(rows(mark, strict=False)))
        for row in rows(separator, strict=True):
            table.append(row)
    except csv.Error as error:
        raise WorkbenchError(f"row {len(table) + 1}: {error}. Is a quotation mark out of place?") from None
    return emitters_of(table, separator)


def workbook_emitters(data: bytes) -> list[Located]:
    """As `table_emitters`, for the sheet of a workbook that looks most like a library."""
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names
        ]
    except fastexcel.FastExcelError as error:
        raise WorkbenchError(f"it cannot be read as a workbook: {in_one_line(error):.200}.") from None
    tables = [sheet.to_polars().fill_null("").rows() for sheet in sheets]
    return emitters_of(max(tables, key=merit), None)
