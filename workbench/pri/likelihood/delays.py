"""A cheap stand-in for a jittered mode's score, from how often pulses lie each distance apart."""

import math

from workbench.compiled import inner
from workbench.pri.likelihood.cycle import assumed_error_us
from workbench.pri.likelihood.pairs import NEIGHBOURS, cell_of
from workbench.pri.likelihood.records import CELLS, Record

WIDEST = 0.42  # Of the mean. Beyond this half-width, one interval's spread runs into that of two.
SHARES = (0.5, 0.7, 0.9)  # Of the pulses that are true: the values tried.
INTERVALS_IN_ZONE = (0.02, 0.96, 0.1, 0.84)  # Short of one interval, around one, between, around two.


@inner
def count_delays(pairs: Record, excerpt: Record) -> None:
    """For each cell, the pairs of pulses that are no further apart, unless that is done."""
    if pairs.counted:
        return
    pairs.counted = 1
    for cell in range(CELLS):
        pairs.within[cell] = 0
    for order in range(1, NEIGHBOURS + 1):
        for pulse in range(excerpt.count - order):
            pairs.within[cell_of(excerpt.toa_us[pulse + order] - excerpt.toa_us[pulse])] += 1
    total = 0
    for cell in range(CELLS):
        total += pairs.within[cell]
        pairs.within[cell] = total


@inner
def bunching(pairs: Record, excerpt: Record, mean_us: float, deviation: float) -> float:
    """The log likelihood ratio of the counts of pairs in four zones, as if pairs were independent."""
    count_delays(pairs, excerpt)
    half = min(math.sqrt(3 * deviation**2 + 2 * (assumed_error_us(mean_us) / mean_us) ** 2), WIDEST)
    edges = (0.0, 1 - half, 1 + half, 2 - 1.2 * half, 2 + 1.2 * half)
    received = excerpt.rate * mean_us  # Pulses in one mean interval.
    starts = excerpt.count - (excerpt.stretch[excerpt.count - 1] + 1) * min(received, 2.0)
    best = -math.inf
    for share in SHARES:
        heard, score, before = min(share * received, 1.0), 0.0, 0
        for zone in range(len(INTERVALS_IN_ZONE)):
            within, width = pairs.within[cell_of(edges[zone + 1] * mean_us)], edges[zone + 1] - edges[zone]
            excess = heard**2 / received * (INTERVALS_IN_ZONE[zone] - width)
            score += (within - before) * math.log(1 + excess / (received * width)) - starts * excess
            before = within
        best = max(best, score)
    return best
