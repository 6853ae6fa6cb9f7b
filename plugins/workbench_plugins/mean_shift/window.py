"""One window of the mean shift, and how it moves (doi:10.3390/rs14184468, eqs. 3 and 4)."""

import math

import numpy as np
from numpy.typing import NDArray

from workbench.compiled import inner
from workbench.pulses import Floats, Ints
from workbench_plugins.mean_shift.grid import Filed, Grid, Rules, cell_run

SETTLED = 1e-3  # A shift below this share of the radius is far below a centre's own error.


@inner
def radius_at(interval_us: float, rules: Rules) -> float:
    return max(rules.radius * interval_us, rules.min_radius_us)


@inner
def reach(starts: Ints, centre_us: float, rules: Rules, grid: Grid) -> tuple[int, int]:
    """The run of points in the cells that a window touches."""
    radius_us = radius_at(centre_us, rules)
    return cell_run(starts, centre_us - radius_us, grid)[0], cell_run(starts, centre_us + radius_us, grid)[1]


@inner
def shift_plain(filed: Filed, starts: Ints, rules: Rules, grid: Grid, found: Floats) -> bool:
    """`shift` for a flat kernel on intervals alone, which is the default.

    The running sum gives the total of the cells that the window touches. Only its two end cells are read.
    """
    centre_us, radius_us = found[0], radius_at(found[0], rules)
    first, inner_first = cell_run(starts, centre_us - radius_us, grid)
    inner_stop, stop = cell_run(starts, centre_us + radius_us, grid)
    members, total_us = stop - first, filed.running_us[stop] - filed.running_us[first]
    for edge in ((first, inner_first), (max(inner_first, inner_stop), stop)):
        for point in range(np.uint64(edge[0]), np.uint64(edge[1])):
            outside = abs(filed.points[0, point] - centre_us) > radius_us
            members, total_us = members - outside, total_us - outside * filed.points[0, point]
    found[0], found[1] = total_us / members if members else math.nan, members
    return not abs(found[0] - centre_us) > SETTLED * radius_us


@inner
def shift(
    points: Floats,
    first: int,
    stop: int,
    radii: Floats,
    rules: Rules,
    covered: NDArray[np.bool_],
    weights: Floats,
    found: Floats,
) -> bool:
    """One step of eq. 3 on `found`, a centre and then its members. Gives whether it has settled."""
    centre_us, per_radius = found[0], 1 / radius_at(found[0], rules)
    members, total_us, weight = 0, 0.0, 0.0
    for point in range(first, stop):
        distance = ((points[0, point] - centre_us) * per_radius) ** 2
        for axis in range(1, len(radii)):
            step = (points[axis, point] / found[axis] - 1) / radii[axis]
            distance += 0.0 if math.isnan(step) else step**2
        inside = distance <= 1  # Eq. 4.
        share = weights[point] = inside * math.exp(-distance / 2) if rules.gaussian else inside
        covered[point] |= inside
        members, total_us, weight = members + inside, total_us + share * points[0, point], weight + share
    found[0], found[-1] = total_us / weight, members
    moved = abs(found[0] - centre_us) * per_radius > SETTLED
    for axis in range(1, len(radii)):
        total = weight = 0.0
        for row in range(first, stop):
            if not math.isnan(points[axis, row]):
                total, weight = total + weights[row] * points[axis, row], weight + weights[row]
        moved |= abs(total / weight / found[axis] - 1) > SETTLED * radii[axis]
        found[axis] = total / weight
    return not moved  # An empty window has NaN for a centre, and has not moved.
