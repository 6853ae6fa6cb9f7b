"""The lags at which pulses recur. Every cyclic pattern, however long, recurs whole after one frame.

The times between pairs of pulses are counted in bins. A period shows as a window with more pairs than chance
gives, and than its flanks have. The timing error is not known beforehand, so several widths are tried.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from workbench.compiled import inner, kernel
from workbench.pulses import Floats, Ints
from workbench.timing.evidence import surprise
from workbench.timing.records import PEAK, Records

BINS_PER_GAP = 128  # Chance puts a follower in a bin for under 1% of pulses, so finer bins would add little.
WIDTHS = 4  # Of a peak, from 2 bins to 16.
REPEATS = 8.0  # The evidence for a period that chance hardly ever gives.
MOST_PEAKS = 8192
PEAKS_PER_WIDTH = 2


class Peak(NamedTuple):
    lag_us: float
    half_width_us: float


class Lags(NamedTuple):
    """What a search for periods looks at."""

    reach: float
    """The longest period, in usual gaps."""
    least_part: float
    """Of a peak's height, for a whole fraction of its lag to count as the period."""
    shortest_us: float = 0.0
    least_evidence: float = REPEATS


def recurring_lags(toa_us: Floats, starts: Ints, gap_us: float, search: Lags) -> Iterator[Peak]:
    """The likeliest periods, the strongest first. Lags are measured from the pulses `starts`."""
    bin_us, chance = gap_us / BINS_PER_GAP, len(starts) / BINS_PER_GAP
    bins = int(min(search.reach * BINS_PER_GAP, (toa_us[-1] - toa_us[0]) / bin_us)) + 1
    found, running = np.empty(MOST_PEAKS, PEAK), np.empty(bins + 1, np.int64)
    toa_us = np.require(toa_us, np.float64, ["C", "A", "W"])
    found = found[: _lag_peaks(found, running, toa_us, starts, bin_us, float(search.least_evidence))]
    tried: list[float] = []
    for lag, width in _strongest(found[found["lag"] * bin_us > search.shortest_us]):
        # Half the frame of a nearly symmetric stagger looks like a period, and is none.
        shortest = fundamental(running, lag, width, chance, search.least_part, BINS_PER_GAP / 4)
        for period in (shortest, min(2 * shortest, lag), lag):
            if all(abs(period - earlier) > 1 for earlier in tried):
                tried.append(period)
                yield Peak(period * bin_us, (width / 2 + 1) * bin_us)


def _strongest(found: Records) -> Iterator[tuple[float, float]]:
    """The lag and width of the best few separate peaks of each width, the strongest first."""
    evidence, lags, widths, taken = found["evidence"], found["lag"], found["width"], list[float]()
    while len(found) and evidence[best := evidence.argmax()]:
        lag, width = float(lags[best]), float(widths[best])
        yield lag, width
        taken.append(width)
        enough = taken.count(width) == PEAKS_PER_WIDTH
        evidence[(widths == width) & (enough or np.abs(lags - lag) < width)] = 0


@kernel
def _lag_peaks(
    peaks: Records, running: Ints, toa_us: Floats, starts: Ints, bin_us: float, least: float
) -> int:
    count_lags(running, toa_us, starts, bin_us)
    return list_peaks(peaks, running, len(starts) / BINS_PER_GAP, BINS_PER_GAP // 4, WIDTHS, least)


@inner
def count_lags(running: Ints, toa_us: Floats, starts: Ints, bin_us: float) -> None:
    """Leave in `running[k]` how many pulses follow one of the pulses `starts` by less than k bins."""
    bins, per_us = len(running) - 1, 1 / bin_us
    for place in range(bins + 1):
        running[place] = 0
    for start in starts:
        # No more followers than bins, so that a dense burst cannot make the time quadratic.
        for pulse in range(start + 1, min(len(toa_us), start + 64 + bins // 8)):
            lag = (toa_us[pulse] - toa_us[start]) * per_us
            if lag >= bins:
                break
            running[int(lag) + 1] += 1
    for place in range(bins):
        running[place + 1] += running[place]


@inner
def list_peaks(peaks: Records, running: Ints, chance: float, flank: int, widths: int, least: float) -> int:
    """Write the windows whose evidence exceeds `least` and a quarter of the best so far. Gives how many.

    A bin holds `chance` pairs if nothing recurs. The evidence allows for the shorter lags that were tried.
    """
    count, weakest = 0, 0
    for doubling in range(widths):
        half = 1 << doubling
        # Nearly every window has too few pairs to be worth a logarithm.
        too_few = max(int(2 * half * chance + math.sqrt(4 * (least + 1) * half * chance)), 1)
        for lag in range(max(4 * half, 2 * half + flank), len(running) - 2 * half - flank, half):
            pairs = running[np.uint64(lag + half)] - running[np.uint64(lag - half)]
            if pairs <= too_few:
                continue
            below = running[lag - 2 * half] - running[lag - 2 * half - flank]
            above = running[lag + 2 * half + flank] - running[lag + 2 * half]
            expected = 2 * half * max(chance, max(below, above) / flank)
            evidence = surprise(float(pairs), expected) - math.log(lag / half)
            if evidence > least and (count < len(peaks) or evidence > peaks[weakest].evidence):
                peak = peaks[count if count < len(peaks) else weakest]
                peak.evidence, peak.lag, peak.width, peak.pairs = evidence, lag, 2 * half, pairs
                count, least = min(count + 1, len(peaks)), max(least, evidence / 4)
                for other in range(count * (count == len(peaks))):
                    weakest = other if peaks[other].evidence < peaks[weakest].evidence else weakest
    return count


@kernel
def fundamental(
    running: Ints, lag: float, width: float, chance: float, least_part: float, shortest: float
) -> float:
    """The shortest whole fraction of the lag whose multiples are peaks too. All are in bins."""
    height = max(_excess(running, lag, width, chance), 0.0)  # The best of many peaks is high by luck.
    needed = max(least_part * (height - 1.5 * math.sqrt(height)), 2 * math.sqrt(chance * (width + 2)))
    for parts in range(int(lag / shortest), 1, -1):
        part, total = 1, 0.0
        while part < parts and total >= (part - 1) * needed - needed / 2:
            part, total = part + 1, total + _excess(running, lag / parts * part, width, chance)
        if part == parts and total > (parts - 1) * needed:
            return lag / parts
    return lag


@inner
def _excess(running: Ints, lag: float, width: float, chance: float) -> float:
    """The pairs near a lag, beyond those of chance."""
    low, high = int(lag + 0.5) - int(width) // 2 - 1, int(lag + 0.5) + int(width) // 2 + 1
    return float(running[min(high, len(running) - 1)] - running[max(low, 0)] - chance * (width + 2))
