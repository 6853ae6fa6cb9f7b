"""One window of the mean shift, and how it moves (doi:10.3390/rs14184468, eqs. 3 and 4)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.compiled import kernel
from workbench.pulses import Floats

SETTLED = 1e-3  # A shift below this share of the radius is far below a centre's own error.


class Rules(NamedTuple):
    """The settings of `ClusteringExtractor`, in a form that a kernel can take."""

    pri_min_us: float
    pri_max_us: float
    radius: float
    min_radius_us: float
    min_share: float
    clutter_sigmas: float
    gaussian: bool


@kernel
def radius_at(interval_us: float, rules: Rules) -> float:
    return max(rules.radius * interval_us, rules.min_radius_us)


@kernel
def shift_plain(
    points: Floats, first: int, stop: int, rules: Rules, covered: NDArray[np.bool_], found: Floats
) -> bool:
    """`shift` for a flat kernel on intervals alone. It is the default, and this has no branch."""
    centre_us, radius_us, members, total_us = found[0], radius_at(found[0], rules), 0, 0.0
    for point in range(np.uint64(first), np.uint64(stop)):  # Unsigned, so that no index is checked for sign.
        inside = abs(points[0, point] - centre_us) <= radius_us
        covered[point] |= inside
        members, total_us = members + inside, total_us + inside * points[0, point]
    found[0], found[1] = total_us / members, members
    return not abs(found[0] - centre_us) > SETTLED * radius_us


@kernel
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
