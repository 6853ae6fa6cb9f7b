"""The frequent clusters among a train's intervals (doi:10.3390/rs14184468, eqs. 5 and 6)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.compiled import inner, kernel, spread
from workbench.pulses import Flags, Floats, Ints, Trains, offsets_of
from workbench.timing.evidence import surprise
from workbench_plugins.mean_shift.grid import Filed, Grid, Rules, cell_run, file_intervals
from workbench_plugins.mean_shift.window import radius_at, reach, shift, shift_plain

JOINT_RADII = {"rf_mhz": 0.005, "pw_us": 0.2}  # Fractions, as wide as a single value in a library file.
MOST_CLUSTERS = 32  # More than any stagger has levels that a radius can tell apart.
FEWEST_MEMBERS = 3  # Two equal intervals are too often chance.
MOST_SHIFTS = 100
MOST_SEEDS = 1000  # Taken evenly from a longer train, these still put 20 in a cluster that holds 2% of it.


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

    def work(first: int, stop: int) -> tuple[Floats, Ints]:
        offsets = trains.offsets[first : stop + 1]
        filed = Filed.with_room(np.diff(offsets).max(initial=0), len(radii), rules, grid)
        return _cluster_trains(toa_us, others, offsets, radii, rules, grid, filed)

    parts = spread(work, trains.offsets, grain=200_000)
    rows, counts = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Clusters(rows[:, :-1], rows[:, -1], offsets_of(counts))


@kernel
def _cluster_trains(
    toa_us: Floats, others: Floats, offsets: Ints, radii: Floats, rules: Rules, grid: Grid, filed: Filed
) -> tuple[Floats, Ints]:
    """A row (centre, members) for each cluster, and the number of clusters in each train."""
    counts, room = np.empty(len(offsets) - 1, np.int64), len(filed.cells)
    rows, used = np.empty((len(counts) * MOST_CLUSTERS + 1, len(radii) + 1)), 0
    work = np.empty(room, np.bool_), np.empty(room), np.empty(len(radii) + 1)
    for train in range(len(counts)):
        first, stop = offsets[train], offsets[train + 1]
        starts = filed.starts[: file_intervals(filed, toa_us[first:stop], others, first, rules, grid)]
        counts[train] = _cluster(filed, starts, radii, rules, grid, work, rows[used:])
        used += counts[train]
    return rows[:used], counts


@inner
def _cluster(
    filed: Filed,
    starts: Ints,
    radii: Floats,
    rules: Rules,
    grid: Grid,
    work: tuple[Flags, Floats, Floats],
    rows: Floats,
) -> int:
    """Shift a window from each point that none has yet covered. Fills `rows`, and returns how many."""
    points, size, plain = filed.points, starts[-1], len(radii) == 1 and not rules.gaussian
    fewest = max(rules.min_share * size, FEWEST_MEMBERS)  # Eq. 6.
    covered, weights, found = work
    covered_us, count = 0.0, 0  # The seeds ascend, so plain windows need only say how high they have been.
    for point in range(size):
        covered[point] = False
    stride, following = 1 + size // MOST_SEEDS, 0
    while following < size:
        seed, following = np.uint64(following), following + stride
        if points[0, seed] <= covered_us or covered[seed]:
            continue
        first, stop = reach(starts, points[0, seed], rules, grid)
        if stop - first < fewest:
            continue
        for axis in range(len(radii)):
            found[axis] = points[axis, seed]
        for _ in range(MOST_SHIFTS):
            if plain:
                covered_us = max(covered_us, found[0] + radius_at(found[0], rules))
                settled = shift_plain(filed, starts, rules, grid, found)
            else:
                first, stop = reach(starts, found[0], rules, grid)
                settled = shift(points, first, stop, radii, rules, covered, weights, found)
            if settled:
                break
        # Pass over the cells that are now covered.
        following += max(cell_run(starts, covered_us, grid)[0] - following, 0) // stride * stride
        if found[-1] >= fewest and _stands_out(found[0], found[-1], size, filed.running_us[size], rules):
            count = _rank(found, rows, count, radii, rules)
    return count


@inner
def _stands_out(centre_us: float, members: float, size: int, total_us: float, rules: Rules) -> bool:
    """Whether a window holds more than random pulses at the train's rate would give (Poisson deviance)."""
    rate = size / total_us
    expected = max(size * 2 * radius_at(centre_us, rules) * rate * math.exp(-rate * centre_us), 1e-9)
    return 2 * surprise(members, expected) >= rules.clutter_sigmas**2


@inner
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


@inner
def _same(one: Floats, other: Floats, radii: Floats, rules: Rules) -> bool:
    same: bool = abs(one[0] - other[0]) <= radius_at(one[0], rules)
    for axis in range(1, len(radii)):
        same &= not abs(other[axis] / one[axis] - 1) > radii[axis]
    return same
