"""Binary files of arrays: vectors become columns, and a lone matrix a table without a header."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from workbench.errors import WorkbenchError
from workbench.pulses.columns import MOST_COLUMNS, TIMING, heading, unnamed

CHUNK_ROWS = 500_000
MOST_FIELDS = 16  # A matrix with so few rows, and more columns than this, holds a pulse in each column.

Chunk = dict[str, Any]


def read_parquet(path: Path) -> Iterator[Chunk]:
    import polars as pl

    # Slice by slice, because a streaming scan would read ahead of whoever takes the chunks.
    table = pl.scan_parquet(path, glob=False)
    for rows in slices(table.select(pl.len()).collect().item()):
        yield table[rows].collect().to_dict()


def read_numpy(path: Path) -> Iterator[Chunk]:
    loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return chunks_of({unnamed(0): loaded})
    with loaded:
        return chunks_of(dict(loaded))


def chunks_of(arrays: Mapping[str, Any]) -> Iterator[Chunk]:
    """The table among named arrays, which need only have `shape` and `dtype` and allow slicing."""
    vectors = {name: array for name, array in arrays.items() if _is_vector(array) and not array.dtype.names}
    times = [name for name in vectors if (found := heading(name)) and found.quantity in TIMING]
    largest = max(arrays, key=lambda name: np.prod(arrays[name].shape), default=None)
    if largest is None:
        return iter(())
    if times or largest in vectors:
        return _vector_chunks(vectors, max(_length(vectors[name]) for name in times or [largest]))
    return _table_chunks(largest, arrays[largest])


def slices(count: int) -> Iterator[slice]:
    return (slice(start, min(start + CHUNK_ROWS, count)) for start in range(0, count, CHUNK_ROWS))


def _is_vector(array: Any) -> bool:
    return bool(np.prod(array.shape) in (0, _length(array)))


def _length(array: Any) -> int:
    return max(array.shape, default=1) if np.prod(array.shape) else 0


def _part(vector: Any, rows: slice) -> Any:
    along = tuple(rows if size == _length(vector) else slice(None) for size in vector.shape)
    return np.array(vector[along]).ravel()


def _vector_chunks(vectors: Mapping[str, Any], count: int) -> Iterator[Chunk]:
    """Vectors of `count` values. A single RF, say, holds for every pulse; other settings are passed over."""
    columns = {name: vector for name, vector in vectors.items() if _length(vector) == count}
    others = {name: found for name in vectors.keys() - columns.keys() if (found := heading(name))}
    constants = [name for name, found in others.items() if _length(vectors[name]) == 1 and found.scale]
    for name, found in others.items():
        if _length(vectors[name]) > 1 and not found.vague and found.quantity not in TIMING:
            raise WorkbenchError(
                f'"{name}" has {_length(vectors[name])} values, but there are {count} pulses.'
            )
    for rows in slices(count):
        chunk = {name: _part(vector, rows) for name, vector in columns.items()}
        yield chunk | {
            name: _part(vectors[name], slice(1)).repeat(rows.stop - rows.start) for name in constants
        }


def _table_chunks(name: str, table: Any) -> Iterator[Chunk]:
    if table.dtype.names and len(table.shape) == 1:
        for rows in slices(len(table)):
            records = np.array(table[rows])
            yield {field: records[field] for field in table.dtype.names if records[field].ndim == 1}
        return
    if len(table.shape) != 2 or min(table.shape) > MOST_COLUMNS:
        raise WorkbenchError(f'"{name}", of shape {table.shape}, is not a table of pulses.')
    on_its_side = table.shape[0] <= MOST_FIELDS < table.shape[1]
    for rows in slices(table.shape[on_its_side]):
        columns = np.array(table[:, rows]) if on_its_side else np.array(table[rows]).T
        yield {unnamed(place): column for place, column in enumerate(columns)}
