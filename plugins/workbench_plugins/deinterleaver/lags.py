"""Lags at which pulses recur. Every cyclic PRI pattern, however long, recurs whole after one frame."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from workbench.compiled import kernel
from workbench.pulses import Floats, Ints

BINS_PER_GAP = 128  # Chance puts a follower in a bin for under 1% of pulses, so finer bins would add little.
WIDTHS = (2, 4, 8, 16)  # Of a peak, in bins: the timing error is not known beforehand.
FLANK = 32  # Bins on each side of a peak that give its background.
LEAST_EVIDENCE = 6.0  # Log likelihood ratio, beyond what the best of so many bins reaches by chance.
LEAST_PART = 0.38  # Of a peak's height, for a shorter period to count as a radar's own.
PEAKS_PER_WIDTH = 2


class Peak(NamedTuple):
    lag_us: float
    half_width_us: float


def recurring_lags(
    toa_us: Floats, starts_us: Floats, gap_us: float, reach: int, shortest_us: float = 0.0
) -> Iterator[Peak]:
    """The likeliest periods of up to `reach` usual gaps, the strongest first."""
    bin_us = gap_us / BINS_PER_GAP
    bins = int(min(reach * BINS_PER_GAP, (toa_us[-1] - toa_us[0]) / bin_us)) + 1
    totals = _cumulative_lags(toa_us, starts_us, np.searchsorted(toa_us, starts_us, "right"), bin_us, bins)
    chance = len(starts_us) / BINS_PER_GAP
    peaks = []
    for width in WIDTHS:
        evidence = _peak_evidence(totals, width, chance)
        evidence[: int(shortest_us / bin_us) // (width // 2)] = 0
        significant = np.flatnonzero(evidence > LEAST_EVIDENCE + math.log(bins))
        tops = significant[evidence[significant] >= evidence[[significant - 1, significant + 1]].max(axis=0)]
        for place in tops[np.argsort(-evidence[tops])[:PEAKS_PER_WIDTH]]:
            peaks.append((evidence[place], (place + 1) * width // 2, width))
    tried: list[float] = []
    for _, lag, width in sorted(peaks, reverse=True):
        # Half the frame of a nearly symmetric stagger looks like a period, and is none.
        shortest = _fundamental(totals, lag, width, chance)
        for period in (shortest, min(2 * shortest, lag), lag):
            if all(abs(period - earlier) > 1 for earlier in tried):
                tried.append(period)
                yield Peak(period * bin_us, (width / 2 + 1) * bin_us)


def _fundamental(totals: Ints, lag: int, width: int, chance: float) -> float:
    """The shortest whole fraction of the lag whose every multiple is a peak too. All are in bins."""

    def excess(lags: Floats) -> Floats:
        edges = np.rint(lags).astype(np.int64) + np.array([[-width // 2 - 1], [width // 2 + 1]])
        low, high = totals[np.clip(edges, 0, len(totals) - 1)]
        return np.asarray(high - low - chance * (width + 2))

    needed = max(LEAST_PART * excess(np.array([lag]))[0], 3 * math.sqrt(chance * (width + 2)))
    parts = np.arange(4 * lag // BINS_PER_GAP, 1, -1)
    for count in parts[excess(lag / parts) > needed]:
        if excess(lag / count * np.arange(1, count)).min() > needed:
            return float(lag / count)
    return lag


@kernel
def _cumulative_lags(toa_us: Floats, starts_us: Floats, followers: Ints, bin_us: float, bins: int) -> Ints:
    """How many pairs of a start and a later pulse lie less than each number of bins apart."""
    totals = np.zeros(bins + 1, np.int64)
    for start in range(len(starts_us)):
        # No more followers than bins, so that a dense burst cannot make the time quadratic.
        for row in range(followers[start], min(len(toa_us), followers[start] + bins // 8 + 64)):
            lag = (toa_us[row] - starts_us[start]) / bin_us
            if lag >= bins:
                break
            totals[int(lag) + 1] += 1
    for index in range(bins):
        totals[index + 1] += totals[index]
    return totals


@kernel
def _peak_evidence(totals: Ints, width: int, chance: float) -> Floats:
    """The Poisson log likelihood ratio of a peak in each window. Windows begin half a width apart."""
    bins, stride = len(totals) - 1, width // 2
    evidence = np.zeros(bins // stride)
    for place in range((FLANK + stride) // stride, (bins - FLANK - width) // stride - 1):
        low, high = place * stride, place * stride + width
        count = totals[high] - totals[low]
        if count > 1.2 * chance * width + 3:
            below = totals[low - stride] - totals[low - stride - FLANK]
            above = totals[high + stride + FLANK] - totals[high + stride]
            background = width * max(chance, max(below, above) / FLANK)
            if count > background:
                evidence[place] = count * math.log(count / background) - count + background
    return evidence
