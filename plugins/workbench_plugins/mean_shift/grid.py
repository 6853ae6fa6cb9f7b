"""Filing a train's intervals into cells narrower than the radius.

One counting pass takes the place of a sort. A window then reads a few neighbouring cells, and a sparse
stretch is passed over by its count alone.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.compiled import inner
from workbench.pulses import Floats, Ints

CELLS_PER_RADIUS = 4  # Finer cells rule out more seeds by their count, but take longer to add up.


class Rules(NamedTuple):
    """The settings of `ClusteringExtractor`, in a form that a kernel can take."""

    pri_min_us: float
    pri_max_us: float
    radius: float
    min_radius_us: float
    min_share: float
    clutter_sigmas: float
    gaussian: bool


class Grid(NamedTuple):
    """Cells that grow as the radius does. A float's leading bits stand in for its logarithm, at no cost."""

    knee_us: float
    """Added to each interval, so that cells are even where the floor sets the radius."""
    dropped_bits: int
    first_cell: int

    @classmethod
    def of(cls, rules: Rules) -> "Grid":
        knee_us = rules.min_radius_us / rules.radius
        dropped_bits = np.finfo(np.float64).nmant - round(math.log2(CELLS_PER_RADIUS / rules.radius))
        return cls(
            knee_us, dropped_bits, int(np.float64(rules.pri_min_us + knee_us).view(np.int64)) >> dropped_bits
        )


class Filed(NamedTuple):
    """Room for one train's intervals, in order of their cells."""

    points: Floats
    """Row 0 holds the intervals. Any further row is a column that is clustered with them."""
    running_us: Floats
    """The sum of the intervals before each."""
    starts: Ints
    """The first point of each cell."""
    cells: Ints
    """The cell of each interval, in the order heard."""

    @classmethod
    def with_room(cls, pulses: int, axes: int, rules: Rules, grid: Grid) -> "Filed":
        starts = np.empty(cell_of(rules.pri_max_us, grid) + 3, np.int64)
        return cls(np.empty((axes, pulses)), np.empty(pulses + 1), starts, np.empty(pulses, np.int64))


@inner
def cell_of(interval_us: float, grid: Grid) -> int:
    bits = np.float64(interval_us + grid.knee_us).view(np.int64)
    return max((int(bits) >> grid.dropped_bits) - grid.first_cell, 0)


@inner
def file_intervals(filed: Filed, toa_us: Floats, others: Floats, first: int, rules: Rules, grid: Grid) -> int:
    """File a train's intervals that lie within the bounds (eq. 2). Gives how many starts are in use.

    The train begins at column `first` of `others`. Indices are unsigned, so that none is checked for sign.
    """
    points, running_us, starts, cells = filed
    intervals, later_us, last = max(len(toa_us) - 1, 0), toa_us[1:], 0
    for at in range(intervals):
        interval_us = later_us[at] - toa_us[at]
        is_within = (rules.pri_min_us <= interval_us) & (interval_us <= rules.pri_max_us)
        cells[at] = cell_of(interval_us, grid) if is_within else -1
        last = max(last, cells[at])
    for cell in range(last + 2):
        starts[cell] = 0
    for at in range(intervals):
        if cells[at] >= 0:
            starts[np.uint64(cells[at])] += 1
    size = 0
    for cell in range(last + 2):
        size += starts[cell]
        starts[cell] = size
    for at in range(intervals):
        if cells[at] >= 0:
            point = starts[np.uint64(cells[at])] = starts[np.uint64(cells[at])] - 1
            points[0, np.uint64(point)] = later_us[at] - toa_us[at]
            for axis in range(len(others)):
                points[axis + 1, point] = others[axis, first + at + 1]
    total_us = running_us[0] = 0.0
    for point in range(size):
        total_us = running_us[point + 1] = total_us + points[0, point]
    return last + 2


@inner
def cell_run(starts: Ints, interval_us: float, grid: Grid) -> tuple[int, int]:
    """The run of points in the cell of this interval. It is empty beyond the last cell."""
    cell, last = cell_of(interval_us, grid), len(starts) - 1
    return starts[np.uint64(min(cell, last))], starts[np.uint64(min(cell + 1, last))]
