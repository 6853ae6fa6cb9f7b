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
        tile = samples[:, start : start + TILE].copy()
        for i in range(len(rows)):
            _add_differences(sums[i, start : start + TILE], rows[i, start : start + TILE], tile, shares[i])
    return sums


@kernel
def _add_differences(total: Rows, own: Rows, samples: Rows, shares: Rows) -> None:
    # Four samples at a time: loading and storing the total is what takes the time.
    fours = len(samples) - len(samples) % 4
    for j in range(0, fours, 4):
        a, b, c, d = shares[j], shares[j + 1], shares[j + 2], shares[j + 3]
        if a != 0 or b != 0 or c != 0 or d != 0:
            for k in range(len(total)):
                x = own[k]
                first = a * abs(x - samples[j, k]) + b * abs(x - samples[j + 1, k])
                total[k] += first + (c * abs(x - samples[j + 2, k]) + d * abs(x - samples[j + 3, k]))
    for j in range(fours, len(samples)):
        for k in range(len(total)):
            total[k] += shares[j] * abs(own[k] - samples[j, k])
