"""How far from an emitter's samples a train may lie, and still be that emitter.

Two distances are limited. That to the nearest sample shows a stranger between two modes of one emitter.
That to the samples' centre is the steadier one when features are many and noisy.
"""

from itertools import pairwise

import numpy as np

from workbench.pulses import Floats, Ints
from workbench_plugins.exemplars.rows import Rows, gaps

# A limit is the farthest that any sample lies, plus a multiple of how far that exceeds the median. These
# multiples turn away about one known train in a thousand. Distances to the nearest have the longer tail.
SLACK = np.array([1.0, 0.25])
FEW_SAMPLES = 10  # n samples understate their spread, so the multiple grows by this / n,
VERY_FEW_SAMPLES = 3  # and as two or three show hardly any, the limit grows by (this / n)² medians.
LONE_SHARE = 0.7  # Of the way to the next emitter: the reach when no two samples show a spread,
LEAST_SHARE = 0.1  # and the least reach, so that flawless samples do not shut out real trains.
ROUNDING = 1e-6  # Of a vector's length. A smaller distance is an error of arithmetic.


def distances_from(own: Rows, rows: Rows) -> Floats:
    """For each row, the two distances from a class's own samples."""
    return np.column_stack([gaps(rows, own), _from_centre(own, rows)])


def reaches(rows: Rows, offsets: Ints, lengths: Floats) -> Floats:
    """For each class, the two limits. `lengths` is how far each class lies from a vector of zeros."""
    firsts = rows[offsets[:-1]]
    room = (gaps(firsts, firsts, rank=1) if len(firsts) > 1 else lengths)[:, None]
    least = ROUNDING * lengths[:, None]
    own = np.array([_own_reach(rows[start:stop]) for start, stop in pairwise(offsets)]).reshape(-1, 2)
    spread = (own > least).all(axis=1)
    borrowed = np.median(own[spread], axis=0) if spread.any() else LONE_SHARE * room
    reach: Floats = np.where(own > least, own, borrowed).clip(min=np.maximum(LEAST_SHARE * room, least))
    return reach


def _own_reach(own: Rows) -> Floats:
    count = len(own)
    if count < 2:
        return np.zeros(2)
    # Each sample's distances from the others, as if it were a new train.
    held_out = np.column_stack([gaps(own, own, rank=1), _from_centre(own, own) * count / (count - 1)])
    farthest, typical = held_out.max(axis=0), np.median(held_out, axis=0)
    slack = (farthest - typical) * (SLACK + FEW_SAMPLES / count) + typical * (VERY_FEW_SAMPLES / count) ** 2
    return np.asarray(farthest + slack)


def _from_centre(own: Rows, rows: Rows) -> Floats:
    return gaps(rows, own.mean(axis=0, dtype=np.float64, keepdims=True))
