"""How like its candidates' templates each train is, and whether random pulses would be as like."""

import math

import numpy as np

from workbench.compiled import inner, kernel, spread
from workbench.plugin.open_set.pairs import Grid, Tally, clear, count_pairs, likeness
from workbench.plugin.open_set.templates import Templates
from workbench.pulses import Flags, Floats, Ints, Trains

FEWEST_PAIRS = 3  # Five pulses. Fewer fit many radars.
LEAST_SURPRISE = 7.0  # Nats. It is tried on many templates, and one or two random trains in 1,000 pass.
USUAL_PEAK = 0.6  # Of a template's greatest weight. A pair is shared among cells, so it rarely meets more.


def compare(
    templates: Templates, trains: Trains, candidates: Ints, enough: Floats | None = None
) -> tuple[Floats, Flags]:
    """The likeness of each train to each candidate, and whether it stands out from random pulses.

    A candidate is a row of `templates`, or negative. If a train's first is `enough` like it, the others
    are not looked at. The likeness is NaN where it was not.
    """
    alike, stand_out = np.full(candidates.shape, np.nan), np.zeros(candidates.shape, np.bool_)
    limits = np.full(len(trains), np.inf) if enough is None else enough
    toa_us, lengths = np.ascontiguousarray(trains.toa_us), trains.lengths

    def work(first: int, stop: int) -> None:
        rows, tally = slice(first, stop), Tally.for_trains_of(lengths[first:stop].max(initial=0))
        offsets = trains.offsets[first : stop + 1]
        _compare(
            templates, toa_us, offsets, candidates[rows], limits[rows], tally, alike[rows], stand_out[rows]
        )

    spread(work, trains.offsets, grain=200_000)
    return alike, stand_out


@kernel
def _compare(
    templates: Templates,
    toa_us: Floats,
    offsets: Ints,
    candidates: Ints,
    enough: Floats,
    tally: Tally,
    alike: Floats,
    stand_out: Flags,
) -> None:
    for train in range(len(candidates)):
        for place in range(candidates.shape[1]):
            if candidates[train, place] >= 0:
                own_us = toa_us[offsets[train] : offsets[train + 1]]
                stands_out, best = _best_template(templates, candidates[train, place], own_us, tally)
                alike[train, place], stand_out[train, place] = best, stands_out
                if place == 0 and stands_out and best >= enough[train]:
                    break


@inner
def _best_template(templates: Templates, emitter: int, toa_us: Floats, tally: Tally) -> tuple[bool, float]:
    grid = Grid(templates.grids[emitter, 0], templates.grids[emitter, 1], templates.grids[emitter, 2])
    pairs, energy = count_pairs(toa_us, grid, tally)
    counts, cells, weights, starts = tally.counts, templates.cells, templates.weights, templates.cell_offsets
    stands_out, best = False, 0.0
    for template in range(templates.template_offsets[emitter], templates.template_offsets[emitter + 1]):
        one = two = three = np.float32(0)  # Sums that take turns, so that no addition waits for the last.
        for entry in range(np.uint64(starts[template]), np.uint64(starts[template + 1])):
            one, two, three = two, three, one + weights[entry] * counts[np.uint64(cells[entry])]
        product = float(one + two + three)
        alike = min(likeness(product, energy), 1.0)
        if pairs >= FEWEST_PAIRS and (alike > best or not stands_out):
            surprise = _surprise(product, pairs, templates.chance[template])
            if templates.shapeless[emitter] or surprise >= LEAST_SURPRISE:
                stands_out, best = True, alike
            elif not stands_out:
                best = max(best, alike)
    clear(tally, pairs)
    return stands_out, best


@inner
def _surprise(product: float, pairs: int, chance: Floats) -> float:
    """−ln of Bennett's bound on the chance that so many random pairs reach this product."""
    mean, variance, peak = pairs * chance[0], pairs * chance[1] + 1e-12, USUAL_PEAK * chance[2]
    excess = max(peak * (product - mean) / variance, 0.0)
    return float(variance / peak**2 * ((1 + excess) * math.log1p(excess) - excess))
