"""Mean shift over a train's intervals (doi:10.3390/rs14184468, eqs. 2 to 6).

Nothing is sorted. One counting pass files the intervals into cells about half a radius wide, so a window
reads a few neighbouring cells, and a sparse stretch is passed over by its count alone.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.compiled import kernel, spread
from workbench.pulses import Floats, Ints, Trains, offsets_of

JOINT_RADII = {"rf_mhz": 0.005, "pw_us": 0.2}  # Fractions, as wide as a single value in a library file.
MOST_CLUSTERS = 32  # More than any stagger has levels that a radius can tell apart.
FEWEST_MEMBERS = 3  # Two equal intervals are too often chance.
SETTLED = 1e-3  # A shift below this share of the radius is far below a centre's own error.
MOST_SHIFTS = 100
CELLS_IN_REACH = 3  # A cell is at least half a radius wide, and a window drifts a little from its seed.


class Rules(NamedTuple):
    """The settings of `ClusteringExtractor`, in a form that a kernel can take."""

    pri_min_us: float
    pri_max_us: float
    radius: float
    min_radius_us: float
    min_share: float
    clutter_sigmas: float
    gaussian: bool


class Clusters(NamedTuple):
    """Train i has rows `offsets[i]` to `offsets[i + 1]`, the fullest cluster first."""

    centres: Floats
    """A row for each cluster: its interval in µs, then each column that was clustered with it."""
    members: Floats
    offsets: Ints


def find_clusters(trains: Trains, rules: Rules, joint: Sequence[str] = ()) -> Clusters:
    """Each train's frequent clusters. An interval takes the `joint` columns of the pulse that ends it."""
    others = np.array([trains.measured(name) for name in joint]).reshape(len(joint), len(trains.toa_us))
    radii = np.array([rules.radius, *(JOINT_RADII[name] for name in joint)])
    toa_us = np.ascontiguousarray(trains.toa_us)
    parts = spread(
        lambda first, stop: _cluster_trains(toa_us, others, trains.offsets[first : stop + 1], radii, rules),
        trains.offsets,
        grain=200_000,
    )
    rows, counts = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Clusters(rows[:, :-1], rows[:, -1], offsets_of(counts))


@kernel
def _cluster_trains(
    toa_us: Floats, others: Floats, offsets: Ints, radii: Floats, rules: Rules
) -> tuple[Floats, Ints]:
    """A row (centre, members) for each cluster, and the number of clusters in each train."""
    counts = np.empty(len(offsets) - 1, np.int64)
    rows, used = np.empty((len(counts) * MOST_CLUSTERS + 1, len(radii) + 1)), 0
    for train in range(len(counts)):
        points, starts = _file_intervals(toa_us, others, offsets[train], offsets[train + 1], rules)
        counts[train] = _cluster(points, starts, radii, rules, rows[used:])
        used += counts[train]
    return rows[:used], counts


@kernel
def _radius_us(interval_us: float, rules: Rules) -> float:
    return max(rules.radius * interval_us, rules.min_radius_us)


@kernel
def _cell(interval_us: float, rules: Rules) -> int:
    """Cells are even where the floor sets the radius, and grow with the interval beyond that."""
    knee_us = rules.min_radius_us / rules.radius
    ratio = (max(interval_us, rules.pri_min_us) + knee_us) * (1 / (rules.pri_min_us + knee_us))
    return int(math.log(ratio) * (2 / rules.radius))


@kernel
def _file_intervals(
    toa_us: Floats, others: Floats, first: int, stop: int, rules: Rules
) -> tuple[Floats, Ints]:
    """The intervals within the bounds (eq. 2) as columns, cell by cell, and where each cell starts."""
    cells, last = np.empty(stop - first, np.int64), 0
    for pulse in range(first + 1, stop):
        interval_us = toa_us[pulse] - toa_us[pulse - 1]
        inside = rules.pri_min_us <= interval_us <= rules.pri_max_us
        cells[pulse - first] = _cell(interval_us, rules) if inside else -1
        last = max(last, cells[pulse - first])
    starts = np.zeros(last + 2, np.int64)
    for row in range(1, len(cells)):
        if cells[row] >= 0:
            starts[cells[row]] += 1
    for cell in range(last + 1):
        starts[cell + 1] += starts[cell]
    points = np.empty((1 + len(others), starts[-1]))
    for pulse in range(stop - 1, first, -1):
        cell = cells[pulse - first]
        if cell >= 0:
            starts[cell] -= 1
            points[0, starts[cell]] = toa_us[pulse] - toa_us[pulse - 1]
            for axis in range(len(others)):
                points[axis + 1, starts[cell]] = others[axis, pulse]
    return points, starts


@kernel
def _cluster(points: Floats, starts: Ints, radii: Floats, rules: Rules, rows: Floats) -> int:
    """Shift from each point that no window has yet covered. Fills `rows`, and returns how many."""
    size, last = points.shape[1], len(starts) - 1
    fewest = max(rules.min_share * size, FEWEST_MEMBERS)  # Eq. 6.
    total_us = 0.0
    for point in range(size):
        total_us += points[0, point]
    covered, weights = np.zeros(size, np.bool_), np.empty(size)
    found, count = np.empty(len(radii) + 1), 0
    for cell in range(last):
        if starts[min(cell + CELLS_IN_REACH + 1, last)] - starts[max(cell - CELLS_IN_REACH, 0)] < fewest:
            continue
        for seed in range(starts[cell], starts[cell + 1]):
            if not covered[seed]:
                _climb(points, starts, seed, radii, rules, covered, weights, found)
                if found[-1] >= fewest and _stands_out(found[0], found[-1], size, total_us, rules):
                    count = _rank(found, rows, count, radii, rules)
    return count


@kernel
def _climb(
    points: Floats,
    starts: Ints,
    seed: int,
    radii: Floats,
    rules: Rules,
    covered: Ints,
    weights: Floats,
    found: Floats,
) -> None:
    """Move a window from the seed by eq. 3 until it settles. `found` gets its centre and its members."""
    for axis in range(len(radii)):
        found[axis] = points[axis, seed]
    for _ in range(MOST_SHIFTS):
        radius_us = _radius_us(found[0], rules)
        first = starts[_cell(found[0] - radius_us, rules)]
        stop = starts[min(_cell(found[0] + radius_us, rules) + 1, len(starts) - 1)]
        members = 0
        for point in range(first, stop):
            distance = ((points[0, point] - found[0]) * (1 / radius_us)) ** 2
            for axis in range(1, len(radii)):
                step = (points[axis, point] / found[axis] - 1) / radii[axis]
                distance += 0.0 if math.isnan(step) else step**2
            inside = distance <= 1  # Eq. 4.
            weights[point] = inside * math.exp(-distance / 2) if rules.gaussian else inside
            covered[point] |= inside
            members += inside
        found[-1], settled = members, True
        if members == 0:
            return
        for axis in range(len(radii)):
            total = weight = 0.0
            for point in range(first, stop):
                if not math.isnan(points[axis, point]):
                    total += weights[point] * points[axis, point]
                    weight += weights[point]
            scale = radii[axis] * found[axis] if axis else radius_us
            settled &= not abs(total / weight - found[axis]) > SETTLED * scale
            found[axis] = total / weight
        if settled:
            return


@kernel
def _stands_out(centre_us: float, members: float, size: int, total_us: float, rules: Rules) -> bool:
    """Whether a window holds more than random pulses at the train's rate would give (Poisson deviance)."""
    rate = size / total_us
    expected = max(size * 2 * _radius_us(centre_us, rules) * rate * math.exp(-rate * centre_us), 1e-9)
    deviance = 2 * (members * math.log(members / expected) - members + expected)
    return rules.clutter_sigmas == 0 or (members > expected and deviance >= rules.clutter_sigmas**2)


@kernel
def _rank(found: Floats, rows: Floats, count: int, radii: Floats, rules: Rules) -> int:
    """Put a cluster in its place by members. Of two within one radius, the fuller stays."""
    for row in range(count):
        if rows[row, -1] >= found[-1] and _same(rows[row], found, radii, rules):
            return count
    kept = 0
    for row in range(count):
        if not _same(rows[row], found, radii, rules):
            for column in range(len(found)):
                rows[kept, column] = rows[row, column]
            kept += 1
    place = kept
    while place > 0 and rows[place - 1, -1] < found[-1]:
        for column in range(len(found)):
            rows[place, column] = rows[place - 1, column]
        place -= 1
    for column in range(len(found)):
        rows[place, column] = found[column]
    return min(kept + 1, MOST_CLUSTERS)


@kernel
def _same(one: Floats, other: Floats, radii: Floats, rules: Rules) -> bool:
    same = abs(one[0] - other[0]) <= _radius_us(one[0], rules)
    for axis in range(1, len(radii)):
        same &= not abs(other[axis] / one[axis] - 1) > radii[axis]
    return same
