"""The two loops over all pairs of samples. Both innermost loops add whole rows, so they use vector units."""

import numpy as np

from workbench.compiled import kernel
from workbench_plugins.exemplars.rows import Rows

TILE = 512  # Columns at a time: a tile of every row then stays in the processor's cache.


@kernel
def manhattan(rows: Rows, columns: Rows) -> Rows:
    """The distance from each row to each sample, whose features run down a column of `columns`."""
    distances = np.zeros((len(rows), columns.shape[1]), np.float32)
    for start in range(0, columns.shape[1], TILE):
        for first in range(0, len(columns), TILE):
            for i in range(len(rows)):
                total = distances[i, start : start + TILE]
                for feature in range(first, min(first + TILE, len(columns))):
                    value, others = rows[i, feature], columns[feature, start : start + TILE]
                    for j in range(len(total)):
                        total[j] += abs(value - others[j])
    return distances


@kernel
def weighted_differences(rows: Rows, samples: Rows, shares: Rows) -> Rows:
    """Σⱼ sharesᵢⱼ × |rowᵢ − sampleⱼ|, feature by feature."""
    sums = np.zeros(rows.shape, np.float32)
    for start in range(0, rows.shape[1], TILE):
        for i in range(len(rows)):
            total, own = sums[i, start : start + TILE], rows[i, start : start + TILE]
            for j in range(len(samples)):
                share, other = shares[i, j], samples[j, start : start + TILE]
                if share != 0:
                    for feature in range(len(total)):
                        total[feature] += share * abs(own[feature] - other[feature])
    return sums
