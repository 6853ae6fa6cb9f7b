"""How far from an emitter's samples a train may lie, and still be that emitter."""

from itertools import pairwise

import numpy as np

from workbench.pulses import Floats, Ints
from workbench_plugins.exemplars.rows import Rows, gaps

FEW_SAMPLES = 3.0  # n samples understate their spread, so the reach grows by this / n typical gaps.
LONE_SHARE = 0.7  # Of the way to the next emitter: the reach when no two samples show a spread,
LEAST_SHARE = 0.1  # and the least reach, so that flawless samples do not shut out real trains.
ROUNDING = 1e-6  # Of a vector's length. A smaller distance is an error of arithmetic.


def reaches(rows: Rows, offsets: Ints, lengths: Floats) -> Floats:
    """The reach of each class. `lengths` is how far each class lies from a vector of zeros."""
    firsts = rows[offsets[:-1]]
    room = gaps(firsts, firsts, rank=1) if len(firsts) > 1 else lengths
    least = ROUNDING * lengths
    own = np.array([_own_reach(rows[start:stop]) for start, stop in pairwise(offsets)])
    spread = own > least
    borrowed = np.median(own[spread]) if spread.any() else LONE_SHARE * room
    return np.maximum(np.where(spread, own, borrowed), np.maximum(LEAST_SHARE * room, least))


def _own_reach(rows: Rows) -> float:
    """The widest gap between a sample and its nearest fellow, and as much again as that exceeds the usual."""
    if len(rows) < 2:
        return 0.0
    nearest = gaps(rows, rows, rank=1)
    widest, typical = nearest.max(), np.median(nearest)
    return float(widest + (widest - typical) + typical * FEW_SAMPLES / len(rows))
