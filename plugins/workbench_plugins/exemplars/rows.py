"""Feature matrices: scaling them, filling their holes, and the distances between their rows."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.pulses import Floats

BLOCK_CELLS = 8_000_000  # 64 MB of float64: large enough for matrix products to run at full speed.
CACHED_CELLS = 100_000  # For work of a few steps a cell, where fetching memory is the cost.
FARTHEST = 1e9  # Ranges of a feature. Beyond any reach, yet sums of such values stay finite in float32.
DONORS_A_HOLE = 5
MOST_DONORS = 4000  # Keeps the cost of filling holes linear in the number of samples.

Matrix = NDArray[np.floating[Any]]
Rows = NDArray[np.float32]
"""Scaled feature vectors, one a row."""


def blocks(count: int, width: int, cells: int = BLOCK_CELLS) -> Iterator[slice]:
    """Runs of rows, each small enough to hold as a matrix of this width."""
    step = max(1, cells // max(width, 1))
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def value_ranges(matrix: Matrix) -> tuple[Floats, Floats]:
    """The lowest value of each feature, and the span up to its highest. Both 0 if it was never measured."""
    lows, highs = (
        np.nan_to_num(extreme.reduce(matrix, initial=np.nan)).astype(np.float64)
        for extreme in (np.fmin, np.fmax)
    )
    return lows, highs - lows


def scaled(matrix: Matrix, lows: Floats, spans: Floats) -> Rows:
    rows = np.empty(matrix.shape, np.float32)
    for block in blocks(len(matrix), matrix.shape[1], CACHED_CELLS):
        np.clip((matrix[block] - lows) / spans, -FARTHEST, FARTHEST, out=rows[block])
    return rows


def fill_missing(rows: Rows, donors: Rows) -> None:
    """Replace each NaN with the mean of the nearest donors that have that feature, or 0 if none has."""
    lacking = np.isnan(rows).any(axis=1)
    if lacking.any():
        from sklearn import config_context
        from sklearn.impute import KNNImputer

        imputer = KNNImputer(n_neighbors=DONORS_A_HOLE, keep_empty_features=True)
        imputer.fit(donors[:: math.ceil(len(donors) / MOST_DONORS)].astype(np.float64))
        with config_context(working_memory=64):
            rows[lacking] = imputer.transform(rows[lacking].astype(np.float64))


def squared_distances(rows: Matrix, others: Matrix, others_squared: Floats | None = None) -> Floats:
    """Between every row and every other. Pass the others' squared lengths when they are used repeatedly."""
    rows, others = np.asarray(rows, np.float64), np.asarray(others, np.float64)
    distances: Floats = rows @ others.T
    distances *= -2
    distances += np.vecdot(rows, rows)[:, None]
    distances += np.vecdot(others, others) if others_squared is None else others_squared
    return np.maximum(distances, 0, out=distances)


def gaps(rows: Matrix, others: Matrix, rank: int = 0) -> Floats:
    """The distance from each row to its nearest other, or with `rank` 1 to the second nearest."""
    nearest = np.empty(len(rows))
    for block in blocks(len(rows), len(others)):
        nearest[block] = np.partition(squared_distances(rows[block], others), rank, axis=1)[:, rank]
    return np.sqrt(nearest)
