"""Pooling one emitter's samples into templates: about one for each mode, and each level of noise."""

from typing import NamedTuple

import numpy as np

from workbench.compiled import inner, kernel
from workbench.plugin.open_set.pairs import CORNERS, SIDE, Cells, Grid, Tally, Weights, count_pairs, likeness
from workbench.pulses import Floats, Ints, Trains
from workbench.timing.records import Records

JOINING = 0.85  # The likeness at which a sample joins a pool. Above the default limit, to leave it room.
END = -1


class Pools(NamedTuple):
    """The summed counts of each pool, as entries in no order."""

    cells: Cells
    owners: Cells
    counts: Weights
    energies: Floats
    """Like the next, one for each pool."""
    members: Ints


# The entries of `Pools` are linked by cell, so that one pass compares a sample with every pool.
ENTRY = np.dtype([("cell", np.int32), ("owner", np.int32), ("following", np.int32), ("count", np.float32)])


def pooled(samples: Trains, grid: Grid) -> Pools:
    """Each sample in turn joins the pool that it is most like, or begins a new one."""
    entries, firsts = np.empty(len(CORNERS) * len(samples.toa_us), ENTRY), np.full(SIDE**2, END, np.int32)
    energies, members = np.zeros(len(samples)), np.zeros(len(samples), np.int64)
    tally = Tally.for_trains_of(int(samples.lengths.max()))
    used, pools = _pool(samples.toa_us, samples.offsets, grid, tally, entries, firsts, energies, members)
    columns = (entries[name][:used] for name in ("cell", "owner", "count"))
    return Pools._make([*columns, energies[:pools], members[:pools]])


@kernel
def _pool(
    toa_us: Floats,
    offsets: Ints,
    grid: Grid,
    tally: Tally,
    entries: Records,
    firsts: Cells,
    energies: Floats,
    members: Ints,
) -> tuple[int, int]:
    room = len(CORNERS) * len(tally.corners)
    cells, counts, products = np.empty(room, np.int32), np.empty(room, np.float32), np.empty(len(members))
    used = pools = 0
    for sample in range(len(members)):
        pairs, energy = count_pairs(toa_us[offsets[sample] : offsets[sample + 1]], grid, tally)
        if pairs == 0:
            continue
        filled = _take_out(tally, pairs, cells, counts)
        _multiply(entries, firsts, cells[:filled], counts, products[: pools + 1])
        best, most = pools, JOINING
        for pool in range(pools):
            alike = likeness(products[pool] / np.sqrt(energies[pool] + 1), energy)
            if alike > most:
                best, most = pool, alike
        pools += best == pools
        energies[best] += energy + 2 * products[best]
        members[best] += 1
        used = _join(entries, firsts, used, best, cells[:filled], counts)
    return used, pools


@inner
def _take_out(tally: Tally, pairs: int, cells: Cells, counts: Weights) -> int:
    """Move the tally's counts to a list, and give its length."""
    filled = 0
    for corner in tally.corners[:pairs]:
        for step in CORNERS:
            cells[filled], counts[filled] = corner + step, tally.counts[np.uint64(corner + step)]
            tally.counts[np.uint64(corner + step)] = 0
            filled += counts[filled] > 0  # An empty cell is overwritten, which is quicker than a branch.
    return filled


@inner
def _multiply(entries: Records, firsts: Cells, cells: Cells, counts: Weights, products: Floats) -> None:
    """`firsts` has the first entry of each cell. Indices are unsigned, so that none is checked for sign."""
    for pool in range(len(products)):
        products[pool] = 0
    for at in range(len(cells)):
        place = firsts[np.uint64(cells[at])]
        while place != END:
            entry = entries[np.uint64(place)]
            products[np.uint64(entry.owner)] += entry.count * counts[at]
            place = entry.following


@inner
def _join(entries: Records, firsts: Cells, used: int, pool: int, cells: Cells, counts: Weights) -> int:
    """Add counts to a pool. Gives the number of entries that are then in use."""
    for at in range(len(cells)):
        place = first = firsts[np.uint64(cells[at])]
        while place != END and entries[np.uint64(place)].owner != pool:
            place = entries[np.uint64(place)].following
        if place == END:
            place, entry, used = np.int32(used), entries[used], used + 1
            entry.cell, entry.owner, entry.following, entry.count = cells[at], pool, first, 0
            firsts[np.uint64(cells[at])] = place
        entries[np.uint64(place)].count += counts[at]
    return used
