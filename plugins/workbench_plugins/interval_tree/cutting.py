"""Cutting one feature into intervals, and merging them (doi:10.3390/rs14184468, 3.2.1 and 3.2.2).

Equal values always share an interval, so the cuts do not depend on the order of the samples.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.compiled import kernel
from workbench.pulses import Floats, Ints

MIXED = -1
"""In place of the dominant class of an interval that has none."""

GAP = 0.5  # In radii. No interval spans a wider step between neighbouring values.
WIDTH = 0.33  # In radii. A large library has no gaps, so a crowded interval stops growing at this width.
CROWD = 8  # Classes. Cutting an interval that holds no more than this would only leave crumbs that overfit.


class Rules(NamedTuple):
    """The settings of `IntervalTree`. An infinite radius leaves only the hypotheses to make cuts."""

    dominance: float
    alpha: float
    literal: bool
    radius: float


@kernel
def dominance_bounds(hits: int, total: int, alpha: float) -> tuple[float, float]:
    """Chebyshev bounds on a class's share of an interval (eq. 8)."""
    spread = math.sqrt(4 * alpha * hits * (1 - hits / total) + 1)
    scale = 2 * alpha * total + 2
    return (2 * alpha * hits + 1 - spread) / scale, (2 * alpha * hits + 1 + spread) / scale


@kernel
def cut(nodes: Ints, values: Floats, classes: Ints, class_count: int, rules: Rules) -> tuple[Ints, Ints]:
    """For samples sorted by node and value: where each interval starts, and its dominant class."""
    starts, owners = np.empty(len(values), np.int64), np.empty(len(values), np.int64)
    tally, last_seen = np.zeros(class_count, np.int64), np.full(class_count, -1)
    count = first = previous = crowd = 0
    while first < len(values):
        stop, owner = _close(nodes, values, classes, first, tally, rules)
        adjacent = first > 0 and not _parted(nodes, values, first, rules)
        if adjacent and owner == MIXED and _all_of(classes[first:stop], owners[count - 1]):
            owner = owners[count - 1]  # The end of a leaf, too short to pass H1 by itself.
        merge = adjacent and owner == owners[count - 1]
        if merge and owner == MIXED and rules.literal:
            before = _residual(classes[previous:first], class_count, rules.alpha)
            merge = (before == _residual(classes[first:stop], class_count, rules.alpha)).all()
        elif merge and owner == MIXED and crowd > CROWD:
            merge = not _apart(values[starts[count - 1]], values[stop - 1], WIDTH * rules.radius)
        if not merge:
            starts[count], owners[count], crowd = first, owner, 0
            count += 1
        for row in range(first, stop):
            crowd += last_seen[classes[row]] != count
            last_seen[classes[row]] = count
        previous, first = first, stop
    return starts[:count], owners[:count]


@kernel
def _close(
    nodes: Ints, values: Floats, classes: Ints, first: int, tally: Ints, rules: Rules
) -> tuple[int, int]:
    """Extend an interval until H1 or H2 holds, or its samples run out. Gives its end and dominant class."""
    stop, leader, owner = first, classes[first], MIXED
    while True:
        tally[classes[stop]] += 1
        if tally[classes[stop]] > tally[leader]:
            leader = classes[stop]
        stop += 1
        last = stop == len(values) or _parted(nodes, values, stop, rules)
        if not last and values[stop] == values[stop - 1]:
            continue
        least, most = dominance_bounds(tally[leader], stop - first, rules.alpha)
        if least > rules.dominance:  # H1.
            owner = leader
        if last or owner != MIXED or most < rules.dominance:  # H2: not even the leader can dominate.
            break
    for row in range(first, stop):
        tally[classes[row]] = 0
    return stop, owner


@kernel
def _parted(nodes: Ints, values: Floats, row: int, rules: Rules) -> bool:
    """Whether no interval may hold both this sample and the one before it."""
    before, after = values[row - 1], values[row]
    if nodes[row - 1] != nodes[row] or (before != after and math.isinf(after - before)):
        return True
    return not rules.literal and _apart(before, after, GAP * rules.radius)


@kernel
def _all_of(classes: Ints, owner: int) -> bool:
    others = 0
    for member in classes:
        others += member != owner
    return others == 0


@kernel
def _apart(low: float, high: float, fraction: float) -> bool:
    return high - low > fraction * max(abs(low), abs(high))


@kernel
def _residual(classes: Ints, class_count: int, alpha: float) -> Ints:
    """Marks the classes of an interval whose share may reach an even one."""
    tally, present = np.zeros(class_count, np.int64), 0
    for member in classes:
        present += tally[member] == 0
        tally[member] += 1
    for index in range(class_count):
        if tally[index]:
            tally[index] = dominance_bounds(tally[index], len(classes), alpha)[1] >= 1 / present
    return tally
