"""Learning each emitter's templates, from its training trains alone."""

import zlib

import numpy as np

from workbench.plugin.open_set.comparing import compare
from workbench.plugin.open_set.pairs import SIDE, Cells, Grid, Weights
from workbench.plugin.open_set.pooling import Pools, pooled
from workbench.plugin.open_set.templates import NONE, Templates
from workbench.pulses import Floats, Ints, Trains, offsets_of

RESOLUTIONS = (0.02, 0.04, 0.08, 0.16)  # The finest lets a unit run 1% off those that were sampled.
KNEE_US = 200.0  # No cell is then under 4 µs wide, unless the emitter's intervals are shorter than this.
LONE_SHARE, FEW_LONE = 0.04, 3  # Samples that join no other: a new train would be refused about as often.
MOST_SAMPLES, MOST_PULSES = 3000, 5000  # Of an emitter, and of a sample. More add only time.
THINNED_EVERY, THINNED_KEEPS = 4, 0.55  # Copies that have lost pulses stand for a worse receiver.
KEPT_ENERGY, MOST_CELLS = 0.98, 2000  # The other cells of a template hold clutter.
DROPPED_BITS = 8  # Of a count, when sorting. That leaves room for 4,000 pools with 200 million entries.
CLUTTER_RATES = np.geomspace(0.2, 5, 7)  # In pulses for each median interval of the emitter.
# Other random intervals can be denser than those of a Poisson process. So chance is raised, at most
# DENSEST times, towards this share of what the radar's own pulses would reach.
ACCIDENTAL, DENSEST = 0.05, 5
POISSON_GAP = 0.05  # Samples whose intervals are distributed this nearly as random pulses' may be no more.
SHAPELESS_SHARE, SHAPELESS_PULSES = 0.1, 50  # If fewer of them beat chance, long as they are, none ever will.


def learn_templates(trains: Trains, labels: Ints) -> Templates:
    """An emitter's templates depend on the set of its own trains, and on nothing else."""
    order = labels.argsort(kind="stable")
    known, starts = np.unique(labels[order], return_index=True)
    groups = zip(known.tolist(), np.split(order, starts[1:]), strict=False)
    return Templates.concat(_of_one_emitter(label, _fair_draw(trains, rows)) for label, rows in groups)


def _of_one_emitter(label: int, samples: Trains) -> Templates:
    if _shapeless(samples):
        return _pooled(label, samples, RESOLUTIONS[-1:])._replace(shapeless=np.ones(1, np.int64))
    return _pooled(label, samples, RESOLUTIONS)


def _shapeless(samples: Trains) -> bool:
    """Whether templates of half of the samples cannot tell the other half from random pulses."""
    if len(samples) < 2 or np.median(samples.lengths) < SHAPELESS_PULSES:
        return False
    gaps = [_poisson_gap(np.diff(samples[index].toa_us)) for index in range(min(len(samples), 5))]
    if np.median(gaps) > POISSON_GAP:
        return False
    taught, probes = (samples.take(np.arange(first, len(samples), 2)) for first in (0, 1))
    templates = _pooled(0, taught, RESOLUTIONS)
    return bool(compare(templates, probes, np.zeros((len(probes), 1), np.int64))[1].mean() < SHAPELESS_SHARE)


def _poisson_gap(intervals_us: Floats) -> float:
    """The mean distance between the intervals' distribution function and an exponential one."""
    if not intervals_us.any():
        return 1.0
    expected = 1 - np.exp(-np.sort(intervals_us) / intervals_us.mean())
    return float(np.abs(expected - np.linspace(0, 1, len(expected))).mean())


def _pooled(label: int, samples: Trains, resolutions: tuple[float, ...]) -> Templates:
    intervals_us = np.diff(samples.toa_us)
    middle = len(intervals_us := intervals_us[intervals_us > 0]) // 2
    median_us = float(np.partition(intervals_us, middle)[middle]) if len(intervals_us) else KNEE_US
    taught, allowed = Trains.concat([samples, _thinned(samples)]), max(LONE_SHARE * len(samples), FEW_LONE)

    # A mode with a range sends other intervals in each sample. Coarser cells then bridge the gaps.
    fewest_lone = np.inf
    for resolution in resolutions:
        trial = Grid(median_us, min(KNEE_US, median_us), resolution)
        found = pooled(taught, trial)
        if (lone := np.sum(found.members == 1)) < fewest_lone - allowed:
            fewest_lone, grid, pools = lone, trial, found
        if fewest_lone <= allowed:
            break

    order = _by_pool_and_count(pools)
    groups = np.split(order, np.cumsum(np.bincount(pools.owners)))[:-1]
    kept = [rows[: _worth_keeping(pools.counts[rows])] for rows in groups]
    cells = [pools.cells[rows] for rows in kept]
    weights = [
        pools.counts[rows] / np.sqrt(energy + 1) for rows, energy in zip(kept, pools.energies, strict=True)
    ]
    shares = -np.diff(np.exp(-np.outer(CLUTTER_RATES / median_us, grid.edges_us())))
    return Templates(
        np.array([label]),
        np.array([grid]),
        np.zeros(1, np.int64),
        offsets_of([len(kept)]),
        np.array([_chance(shares, *each) for each in zip(cells, weights, strict=True)]).reshape(-1, 3),
        offsets_of([len(rows) for rows in kept]),
        np.concatenate([NONE.cells, *cells]),
        np.concatenate([NONE.weights, *weights], dtype=np.float32),
    )


def _by_pool_and_count(pools: Pools) -> Ints:
    """The entries of each pool in turn, the fullest first.

    The bits of a positive float sort as it does. One key that ends in the row sorts ten times as fast as two.
    """
    row_bits = len(pools.counts).bit_length()
    emptiness = (np.int32(2**31 - 1) - pools.counts.view(np.int32)) >> DROPPED_BITS
    keys = (pools.owners.astype(np.int64) << 31 - DROPPED_BITS | emptiness) << row_bits
    return np.asarray(np.sort(keys | np.arange(len(keys))) & (1 << row_bits) - 1)


def _fair_draw(trains: Trains, rows: Ints) -> Trains:
    """The arrival times of some of these trains, in an order that depends on their content alone."""
    spans = zip(trains.offsets[rows].tolist(), trains.offsets[rows + 1].tolist(), strict=True)
    toas_us = [trains.toa_us[start:stop][:MOST_PULSES] for start, stop in spans]
    toas_us = sorted(toas_us, key=lambda toa_us: zlib.crc32(toa_us.tobytes()))[:MOST_SAMPLES]
    offsets = offsets_of([len(toa_us) for toa_us in toas_us])
    return Trains(np.concatenate(toas_us), offsets=offsets, origin_ns=np.zeros(len(toas_us), np.int64))


def _thinned(samples: Trains) -> Trains:
    copies = samples.take(np.arange(0, len(samples), THINNED_EVERY))
    kept = np.random.default_rng(0).random(len(copies.toa_us)) < THINNED_KEEPS
    offsets = np.append(0, kept.cumsum())[copies.offsets]
    return Trains(copies.toa_us[kept], offsets=offsets, origin_ns=copies.origin_ns)


def _worth_keeping(descending: Weights) -> int:
    energy = np.cumsum(np.square(descending, dtype=np.float64))
    return min(int(energy.searchsorted(KEPT_ENERGY * energy[-1])) + 1, MOST_CELLS)


def _chance(shares: Floats, cells: Cells, weights: Weights) -> tuple[float, float, float]:
    """A row of `Templates.chance`, for random pulses at whichever rate fits the template best."""
    rows, columns = np.divmod(cells, SIDE)
    met = shares.take(rows, axis=1) * shares.take(columns, axis=1)
    met = met[np.argmax(met @ weights)]
    own = weights @ weights / weights.sum()  # The weight that one of the radar's own pairs meets.
    met = met * np.clip(ACCIDENTAL * own / (met @ weights + 1e-30), 1, DENSEST)
    return met @ weights, met @ weights**2, weights[0]
