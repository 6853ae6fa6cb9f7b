"""MATLAB files up to version 7. Version 7.3 is HDF5."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat

from workbench.errors import WorkbenchError
from workbench_plugins.readers.arrays import Chunk, chunks_of

MOST_VALUES = 100_000_000  # The file is compressed, and can only be loaded whole.


def read_matlab(path: Path) -> Iterator[Chunk]:
    with path.open("rb") as file:
        variables = whosmat(file)
        if any(kind == "opaque" for _, _, kind in variables):
            raise WorkbenchError(
                "only MATLAB can read its tables and strings. Use writetable or table2struct."
            )
        if sum(math.prod(shape) for _, shape, _ in variables) > MOST_VALUES:
            raise WorkbenchError(
                f"it holds more than the limit of {MOST_VALUES:,} values. Save it with -v7.3."
            )
        return chunks_of(dict(_arrays(loadmat(file, simplify_cells=True))))


def _arrays(variables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Every variable, and the fields of a struct or of an array of structs, by name."""
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _arrays(value)
        elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            yield from (
                (field, np.array([_single(item[field]) for item in value], object)) for field in value[0]
            )
        elif isinstance(value, np.ndarray | int | float) and not name.startswith("__"):
            yield name, np.atleast_1d(value)


def _single(value: Any) -> Any:
    return value if np.isscalar(value) else None
