"""Mean shift over a train's intervals (doi:10.3390/rs14184468, eqs. 2 to 6).

Nothing is sorted. One counting pass files the intervals into cells narrower than the radius, so a window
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
    toa_us, grid = np.ascontiguousarray(trains.toa_us), Grid.of(rules)
    parts = spread(
        lambda first, stop: _cluster_trains(
            toa_us, others, trains.offsets[first : stop + 1], radii, rules, grid
        ),
        trains.offsets,
        grain=200_000,
    )
    rows, counts = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Clusters(rows[:, :-1], rows[:, -1], offsets_of(counts))


@kernel
def _cluster_trains(
    toa_us: Floats, others: Floats, offsets: Ints, radii: Floats, rules: Rules, grid: Grid
) -> tuple[Floats, Ints]:
    """A row (centre, members) for each cluster, and the number of clusters in each train."""
    counts = np.empty(len(offsets) - 1, np.int64)
    rows, used = np.empty((len(counts) * MOST_CLUSTERS + 1, len(radii) + 1)), 0
    for train in range(len(counts)):
        first, stop = offsets[train], offsets[train + 1]
        points, starts, total_us = _file_intervals(toa_us[first:stop], others, first, rules, grid)
        counts[train] = _cluster(points, starts, total_us, radii, rules, grid, rows[used:])
        used += counts[train]
    return rows[:used], counts


@kernel
def _radius_us(interval_us: float, rules: Rules) -> float:
    return max(rules.radius * interval_us, rules.min_radius_us)


@kernel
def _cell(interval_us: float, grid: Grid) -> int:
    bits = np.float64(interval_us + grid.knee_us).view(np.int64)
    return max((bits >> grid.dropped_bits) - grid.first_cell, 0)


@kernel
def _file_intervals(
    toa_us: Floats, others: Floats, first: int, rules: Rules, grid: Grid
) -> tuple[Floats, Ints, float]:
    """A train's intervals within the bounds (eq. 2) by cell, where each cell starts, and their sum.

    The intervals are row 0 of the points. The train begins at column `first` of `others`, the further rows.
    """
    cells, last, total_us = np.empty(max(len(toa_us) - 1, 0), np.int64), 0, 0.0
    for pulse in range(len(cells)):
        interval_us = toa_us[pulse + 1] - toa_us[pulse]
        cells[pulse] = -1
        if rules.pri_min_us <= interval_us <= rules.pri_max_us:
            cells[pulse] = _cell(interval_us, grid)
            last, total_us = max(last, cells[pulse]), total_us + interval_us
    starts, size = np.zeros(last + 2, np.int64), 0
    for cell in cells:
        if cell >= 0:
            starts[cell] += 1
    for cell in range(len(starts)):
        size += starts[cell]
        starts[cell] = size
    points = np.empty((1 + len(others), size))
    for pulse in range(len(cells)):
        cell = cells[pulse]
        if cell >= 0:
            point = starts[cell] = starts[cell] - 1
            points[0, point] = toa_us[pulse + 1] - toa_us[pulse]
            for axis in range(len(others)):
                points[axis + 1, point] = others[axis, first + pulse + 1]
    return points, starts, total_us


@kernel
def _cluster(
    points: Floats, starts: Ints, total_us: float, radii: Floats, rules: Rules, grid: Grid, rows: Floats
) -> int:
    """Shift a window from each point that none has yet covered. Fills `rows`, and returns how many."""
    size, plain = points.shape[1], len(radii) == 1 and not rules.gaussian
    fewest = max(rules.min_share * size, FEWEST_MEMBERS)  # Eq. 6.
    covered, weights = np.zeros(size, np.bool_), np.empty(size)
    found, count = np.empty(len(radii) + 1), 0
    for seed in range(size):
        if covered[seed]:
            continue
        first, stop = _reach(starts, points[0, seed], rules, grid)
        if stop - first < fewest:
            continue
        for axis in range(len(radii)):
            found[axis] = points[axis, seed]
        for _ in range(MOST_SHIFTS):
            if plain:
                settled = _shift_plain(points, first, stop, rules, covered, found)
            else:
                settled = _shift(points, first, stop, radii, rules, covered, weights, found)
            if settled:
                break
            first, stop = _reach(starts, found[0], rules, grid)
        if found[-1] >= fewest and _stands_out(found[0], found[-1], size, total_us, rules):
            count = _rank(found, rows, count, radii, rules)
    return count


@kernel
def _reach(starts: Ints, centre_us: float, rules: Rules, grid: Grid) -> tuple[int, int]:
    """The run of points in the cells that a window touches."""
    radius_us = _radius_us(centre_us, rules)
    beyond = min(_cell(centre_us + radius_us, grid) + 1, len(starts) - 1)
    return starts[_cell(centre_us - radius_us, grid)], starts[beyond]


@kernel
def _shift_plain(points: Floats, first: int, stop: int, rules: Rules, covered: Ints, found: Floats) -> bool:
    """`_shift` for a flat kernel on intervals alone. It is the default, and this has no branch."""
    centre_us, radius_us, members, total_us = found[0], _radius_us(found[0], rules), 0, 0.0
    for point in range(np.uint64(first), np.uint64(stop)):  # Unsigned, so that no index is checked for sign.
        inside = abs(points[0, point] - centre_us) <= radius_us
        covered[point] |= inside
        members, total_us = members + inside, total_us + inside * points[0, point]
    found[0], found[1] = total_us / members, members
    return not abs(found[0] - centre_us) > SETTLED * radius_us


@kernel
def _shift(
    points: Floats,
    first: int,
    stop: int,
    radii: Floats,
    rules: Rules,
    covered: Ints,
    weights: Floats,
    found: Floats,
) -> bool:
    """One step of eq. 3 on `found`, a centre and then its members. Gives whether it has settled."""
    centre_us, per_radius = found[0], 1 / _radius_us(found[0], rules)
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
