"""Raw tables: the columns of a file or a data frame, under their own names, a chunk at a time."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from workbench.errors import WorkbenchError, in_one_line
from workbench.intake.files import MEGABYTE, head_of, name_of, naming, plain_file
from workbench.intake.intercepts import MEMORY
from workbench.plugin import Reader
from workbench.plugin.registry import BUNDLED, Registry

log = logging.getLogger(__name__)

LARGEST_FILE = 500_000 * MEGABYTE
FRAME_CHUNK_ROWS = 1_000_000

RawChunk = Mapping[str, Any]


@dataclass(frozen=True)
class RawTable:
    name: str
    chunks: Callable[[], Iterator[RawChunk]]
    """Starts from the top at each call."""
    first_row: int
    """The number of the first row, where the chunks do not say: 1 in a file, and 0 in Python."""


@contextmanager
def raw_table(source: Any, registry: Registry, reader_name: str | None) -> Iterator[RawTable]:
    """The table in a file, a data frame or a mapping of columns."""
    if not isinstance(source, str | PathLike):
        yield RawTable(MEMORY, lambda: _frame_chunks(source), first_row=0)
        return
    with plain_file(source, LARGEST_FILE) as path:
        with naming(name_of(source)):
            reader = registry.create(Reader, reader_name) if reader_name else _reader_for(path, registry)
        yield RawTable(name_of(source), lambda: _file_chunks(reader, path), first_row=1)


def series_of(name: str, values: Any) -> pl.Series:
    """Any library's column as a Polars one."""
    if isinstance(values, pl.Series):
        return values.alias(name)
    if hasattr(values, "iloc"):  # From pandas, whose own conversion would need pyarrow.
        if values.dtype.kind == "M":
            values = values.to_numpy("datetime64[ns]")
        elif isinstance(values.dtype, np.dtype) and values.dtype.kind != "O":
            values = values.to_numpy()
        else:
            values = values.to_numpy(object, na_value=None)
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    if isinstance(values, np.ndarray):
        values = _in_polars_types(values)
    try:
        return pl.Series(name, values)
    except (TypeError, ValueError, OverflowError):  # Numbers mixed with text: each is judged later, by row.
        return pl.Series(name, [None if value is None else str(value) for value in values])


def _printable(name: object) -> str:
    """A column's name on one line, and safe to show in a message."""
    return "".join(filter(str.isprintable, " ".join(str(name).split())))


def _in_polars_types(values: np.ndarray[Any, Any]) -> Any:
    match values.dtype.kind:
        case "O":
            return values.tolist()
        case "S":
            return np.char.decode(values, errors="replace")
        case "M" | "m" as kind:
            return values.astype(f"{kind}8[ns]")
        case _:
            return values.astype(values.dtype.newbyteorder("="), copy=False)


def _frame_chunks(frame: Any) -> Iterator[RawChunk]:
    if isinstance(frame, pl.LazyFrame):
        yield from (batch.to_dict() for batch in frame.collect_batches(chunk_size=FRAME_CHUNK_ROWS))
        return
    if isinstance(frame, np.ndarray):
        frame = {name: frame[name] for name in frame.dtype.names or ()}
    if hasattr(frame, "iloc"):
        if not frame.columns.is_unique:
            raise WorkbenchError("two columns have one name. Rename or drop one.")
        frame = frame.reset_index() if frame.index.name and frame.index.name not in frame else frame
    columns = frame.to_dict() if isinstance(frame, pl.DataFrame) else dict(frame.items())
    if not all(hasattr(values, "__len__") and not isinstance(values, str) for values in columns.values()):
        raise WorkbenchError("each column must be an array or a list, with a value for each pulse.")
    for start in range(0, max(map(len, columns.values()), default=0), FRAME_CHUNK_ROWS):
        rows = slice(start, start + FRAME_CHUNK_ROWS)
        yield {_printable(name): getattr(values, "iloc", values)[rows] for name, values in columns.items()}


def _reader_for(path: Path, registry: Registry) -> Reader:
    """The first reader that accepts the file. Added ones are asked first, as they are the more particular."""
    head = head_of(path)
    for found in sorted(registry, key=lambda found: found.package == BUNDLED):
        if issubclass(found.plugin, Reader):
            try:
                if (reader := found.plugin()).accepts(path, head):
                    return reader
            except Exception as error:
                log.warning(
                    'Reader "%s" failed, and was passed over: %s', found.plugin.name, in_one_line(error)
                )
    raise WorkbenchError("no reader knows this kind of file. `workbench plugin list` shows the readers.")


def _file_chunks(reader: Reader, path: Path) -> Iterator[RawChunk]:
    try:
        for chunk in reader.read(path):
            columns = chunk.to_dict() if isinstance(chunk, pl.DataFrame) else chunk
            yield {_printable(name): values for name, values in columns.items()}
    except WorkbenchError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        raise WorkbenchError(
            f'the "{reader.name}" reader cannot read it ({in_one_line(error):.200}).'
        ) from error
