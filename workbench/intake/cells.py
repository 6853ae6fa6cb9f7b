"""One column of a chunk, able to say which of its rows is at fault."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench.errors import WorkbenchError

LONGEST_QUOTATION = 40


@dataclass(frozen=True)
class Cells:
    values: pl.Series
    """As the source gave them, under the source's name for the column."""
    rows: pl.Series

    def refuse(self, faulty: pl.Series | NDArray[np.bool_], complaint: str) -> None:
        """Raise for the first faulty cell, if any. `complaint` follows its value in a sentence."""
        if faulty.any():
            raise self.fault(int(pl.Series(faulty).arg_true()[0]), complaint)

    def fault(self, index: int, complaint: str) -> WorkbenchError:
        where = f'row {self.rows[index]}, column "{self.values.name}"'
        return WorkbenchError(f"{where}: {quoted(self.values[index])} {complaint}.")


def quoted(value: Any) -> str:
    """A cell's value for a message: short, on one line, and with no control character."""
    if value is None or not str(value).strip():
        return "an empty cell"
    shown = repr(str(value)[:LONGEST_QUOTATION])[1:-1]
    return f'"{shown}"' if isinstance(value, str) else shown
