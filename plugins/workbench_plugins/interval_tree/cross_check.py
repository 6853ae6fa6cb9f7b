"""What each emitter showed in training, wherever in the vector it stood.

A path reads only the first few values, and levels that are equally common come in any order. The repertoire
lets the rest of the vector choose among the emitters along the path, and notice a stranger.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from workbench.compiled import inner
from workbench.plugin import State, Vectors
from workbench.pulses import Floats, Ints
from workbench_plugins.interval_tree.tree import UNMEASURED, Indices, Values, ordinal

CELL_BITS = 16  # The leading bits of a float32 give 128 cells to an octave,
CELL_WIDTH = math.log(2) / 128  # each about this fraction wide: near the error of a cluster's centre.
NEARBY_WEIGHT = 0.02  # Of a value shown within the radius, but not in this cell or the next.
STRAY_RATE = 0.003  # How often clutter puts a value in a cell where an emitter has shown none.
EARLY_VALUES = 4  # Later values are the weakest clusters, and too often clutter to mark a stranger.
TYPICAL_SHARE = 0.6  # Of an emitter's usual values. A stranger that has only some of its levels holds less.
NEARLY_ALWAYS = 0.97  # A value shown this often costs few known trains when it is demanded.
MOST_EXCESS = 0.1  # Of a profile's energy. Noise puts far less than this above the emitter's ceiling.


def cells_of(values: NDArray[Any]) -> Ints:
    return ordinal(values) >> (32 - CELL_BITS)


UNMEASURED_CELL = int(cells_of(np.array([UNMEASURED], np.float32))[0])


class Repertoire(NamedTuple):
    shown_offsets: Indices
    """Class i has rows `shown_offsets[i]` to `shown_offsets[i + 1]` of the next two."""
    shown_cells: NDArray[np.uint16]
    """Ascending within a class."""
    shown_rates: Values
    """The values in that cell, for each vector of the class."""
    mean_lengths: Floats
    leading_cells: Ints
    """For each class, the cell with which its vectors most often begin."""

    @classmethod
    def of(cls, state: State) -> Self:
        return cls(*(state[field] for field in cls._fields))


def repertoire_of(vectors: Vectors, classes: Ints) -> Repertoire:
    keys = np.repeat(classes << CELL_BITS, vectors.lengths) | cells_of(vectors.values)
    keys, counts = np.unique(keys, return_counts=True)
    owners, sizes = keys >> CELL_BITS, np.bincount(classes)
    return Repertoire(
        np.searchsorted(owners, np.arange(len(sizes) + 1)).astype(np.int32),
        keys.astype(np.uint16),
        (counts / sizes[owners]).astype(np.float32),
        np.bincount(classes, vectors.lengths) / sizes,
        _leading_cells(vectors, classes, len(sizes)),
    )


def _leading_cells(vectors: Vectors, classes: Ints, class_count: int) -> Ints:
    filled, leading = vectors.lengths > 0, np.zeros(class_count, np.int64)
    keys = classes[filled] << CELL_BITS | cells_of(vectors.values[vectors.offsets[:-1][filled]])
    keys, counts = np.unique(keys, return_counts=True)
    ranked = keys[np.argsort(-counts, kind="stable")]
    owners, commonest = np.unique(ranked >> CELL_BITS, return_index=True)
    leading[owners] = ranked[commonest] % 2**CELL_BITS
    return leading


@inner
def weigh(repertoire: Repertoire, owner: int, cells: Ints, radius: float) -> tuple[float, int, bool]:
    """The log-likelihood of a vector's cells, as a Poisson process with the rates that this class showed.

    Also the place of an early value that the class never showed within the radius (the vector's length if
    it lacks the class's leading value, or else -1), and whether it holds most of the class's usual values.
    """
    reach = round(radius / CELL_WIDTH)
    likelihood, stray, usual = -repertoire.mean_lengths[owner], -1, 0.0
    excused = round(_rate(repertoire, owner, UNMEASURED_CELL, 0)[1])  # It cannot show what it never measured.
    for cell in cells:
        excused -= cell == UNMEASURED_CELL
    for place, cell in enumerate(cells):
        if cell == UNMEASURED_CELL:
            continue
        rate, within = _rate(repertoire, owner, cell, reach)
        usual += min(within, 1.0)
        if rate == 0 and excused > 0:
            excused -= 1
            continue
        likelihood += math.log(rate + STRAY_RATE)
        if rate == 0 and stray < 0 and place < EARLY_VALUES:
            stray = place
    if stray < 0 and _lacks_leader(repertoire, owner, cells, reach):
        stray = len(cells)
    return likelihood, stray, usual >= TYPICAL_SHARE * repertoire.mean_lengths[owner]


@inner
def _lacks_leader(repertoire: Repertoire, owner: int, cells: Ints, reach: int) -> bool:
    """Parts a fixed PRI from a stagger of that frame, whose lost pulses give it all the same values."""
    leader = repertoire.leading_cells[owner]
    for cell in cells:
        if abs(cell - leader) <= reach:
            return False
    measured = max(leader, cells[0]) != UNMEASURED_CELL
    return measured and _rate(repertoire, owner, leader, reach)[1] >= NEARLY_ALWAYS


@inner
def _rate(repertoire: Repertoire, owner: int, cell: int, reach: int) -> tuple[float, float]:
    """How often a class shows a value at about this cell, and how often anywhere within reach of it."""
    row = repertoire.shown_offsets[owner]
    right = stop = repertoire.shown_offsets[owner + 1]
    while row < right:
        middle = (row + right) // 2
        if repertoire.shown_cells[middle] < cell - reach:
            row = middle + 1
        else:
            right = middle
    rate = within = 0.0
    while row < stop and repertoire.shown_cells[row] <= cell + reach:
        rate += repertoire.shown_rates[row] * max(
            1 - abs(repertoire.shown_cells[row] - cell) / 2, NEARBY_WEIGHT
        )
        within += repertoire.shown_rates[row]
        row += 1
    return rate, within


def ceilings_of(profiles: Vectors, classes: Ints) -> Values:
    """The repertoire of profiles: a row for each class, with its highest value at each place."""
    order = np.argsort(classes)
    starts = np.flatnonzero(np.diff(classes[order], prepend=-1))
    return np.maximum.reduceat(profiles.padded()[order], starts).astype(np.float32)


def overshoots(profiles: Vectors, ceilings: Values) -> Ints:
    """For each profile and its row of ceilings: the place furthest above them if it is far above, else -1."""
    matrix = np.nan_to_num(profiles.padded(ceilings.shape[1]))
    excess = np.maximum(matrix - ceilings, 0) ** 2
    return np.where(excess.sum(axis=1) < MOST_EXCESS * (matrix**2).sum(axis=1), -1, excess.argmax(axis=1))
