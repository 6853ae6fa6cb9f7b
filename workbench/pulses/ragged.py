"""Runs of unequal length in one flat array: run i is `values[offsets[i]:offsets[i + 1]]`."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


def offsets_of(lengths: ArrayLike) -> Ints:
    """The offsets of runs with these lengths."""
    counts = np.asarray(lengths, np.int64)
    offsets = np.zeros(len(counts) + 1, np.int64)
    counts.cumsum(out=offsets[1:])
    return offsets


def rows_of(offsets: Ints, chosen: ArrayLike) -> tuple[Ints, Ints]:
    """The flat rows of the chosen runs (indices or a mask), and those runs' new offsets."""
    which = np.asarray(chosen)
    which = which if which.dtype == bool else which.astype(np.int64)
    lengths = np.diff(offsets)[which]
    taken = offsets_of(lengths)
    return np.arange(taken[-1]) + np.repeat(offsets[:-1][which] - taken[:-1], lengths), taken
