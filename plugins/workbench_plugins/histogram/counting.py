"""Counting the pulses of many trains into bins."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.compiled import kernel, spread
from workbench.pulses import Floats, Ints


class Axis(NamedTuple):
    low: float
    high: float
    bins: int
    log: bool


def histograms(parts: Sequence[tuple[Floats, int, Axis]], offsets: Ints) -> Floats:
    """A row for each train, with one histogram after another.

    A part is a column, a lag and an axis. It counts the differences over that lag, or at 0 the values.
    """
    matrix = np.zeros((len(offsets) - 1, sum(axis.bins for _, _, axis in parts)))

    def fill(first: int, stop: int) -> None:
        place = 0
        for column, lag, axis in parts:
            _count(column, offsets[first : stop + 1], lag, axis, matrix[first:stop], place)
            place += axis.bins

    spread(fill, offsets, grain=200_000)
    return matrix


@kernel
def _count(column: Floats, offsets: Ints, lag: int, axis: Axis, matrix: Floats, place: int) -> None:
    bins_per_unit = axis.bins / (math.log(axis.high / axis.low) if axis.log else axis.high - axis.low)
    for train in range(len(matrix)):
        counts, measured = matrix[train, place : place + axis.bins], 0
        for pulse in range(offsets[train] + lag, offsets[train + 1]):
            value = column[pulse] - column[pulse - lag] if lag else column[pulse]
            measured += not math.isnan(value)
            if axis.low <= value <= axis.high:
                along = math.log(value / axis.low) if axis.log else value - axis.low
                counts[min(int(along * bins_per_unit), axis.bins - 1)] += 1
        share = 1 / (measured + lag)  # Infinite if nothing was measured, which makes every bin NaN.
        for index in range(axis.bins):
            counts[index] = math.sqrt(counts[index] * share)
