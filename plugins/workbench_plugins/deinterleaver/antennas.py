"""Parting pulses by their antennas' rotations, for radars that are otherwise alike and keep no clock."""

import math

import numpy as np

from workbench.compiled import inner, kernel
from workbench.pulses import Floats, Ints
from workbench.radar.scans import FASTEST_TURN_S, MAIN_DB, SHORTEST_PAUSE_S, WOBBLE
from workbench_plugins.deinterleaver.rhythm import PROOF

FEWEST_PASSES = 5
SAME_PERIOD = 0.003  # What recurs within this share of a period is the same antenna's: a sidelobe or a sweep.
FALL_DB = 25.0  # Of an antenna's pattern, for each tenfold angle from its beam.
MOST_PEAKS, ANCHORS = 512, 4


def by_rotation(toa_us: Floats, level_db: Floats) -> list[Ints]:
    """The rows of each antenna that turns at a speed of its own. A pulse goes to the loudest of them."""
    peaks = np.empty(MOST_PEAKS, np.int64)
    peaks = peaks[: _find_peaks(toa_us, level_db, peaks)]
    times_s, free = toa_us / 1e6, np.ones(len(peaks), bool)
    periods_s, antennas = list[float](), list[Ints]()
    while np.count_nonzero(free) >= FEWEST_PASSES:
        chain = np.zeros(np.count_nonzero(free), bool)
        if not (period_s := _longest_chain(times_s[peaks[free]], level_db[peaks[free]], chain)):
            break
        passes = peaks[free][chain]
        free[np.flatnonzero(free)[chain]] = False
        ratios = np.maximum(period_s / np.array(periods_s), np.array(periods_s) / period_s)
        if not (np.abs(ratios / np.rint(ratios) - 1) < SAME_PERIOD).any():
            periods_s.append(period_s)
            antennas.append(passes)
    if len(periods_s) < 2:
        return [np.arange(len(toa_us))]
    owners = np.argmax(
        [_level_db(times_s, level_db, *each) for each in zip(antennas, periods_s, strict=True)], axis=0
    )
    return [np.flatnonzero(owners == antenna) for antenna in np.unique(owners)]


def _level_db(times_s: Floats, level_db: Floats, passes: Ints, period_s: float) -> Floats:
    """About how loud an antenna is at each time, by how far it has turned. Another may hide some passes."""
    turns = np.rint(np.diff(times_s[passes], prepend=times_s[passes[0]]) / period_s).cumsum()
    turned = (times_s - np.interp(times_s, times_s[passes], times_s[passes] - turns * period_s)) / period_s
    off_s = np.abs(turned - np.rint(turned)) * period_s
    return np.asarray(np.median(level_db[passes]) - FALL_DB * np.log10(WOBBLE + off_s))


@kernel
def _find_peaks(toa_us: Floats, level_db: Floats, peaks: Ints) -> int:
    """Write the rows that are louder than any near them. Gives how many, or 0 if there is no room."""
    count, best, reach_us = 0, 0, SHORTEST_PAUSE_S * 1e6
    rising = True
    for row in range(1, len(toa_us) + 1):
        if row == len(toa_us) or toa_us[row] - toa_us[best] > reach_us:
            if rising and count == len(peaks):
                return 0
            if rising:
                peaks[count], count = best, count + 1
            if row < len(toa_us):
                rising, best = _is_loudest_lately(toa_us, level_db, row, reach_us), row
        elif level_db[row] > level_db[best]:
            rising, best = rising or _is_loudest_lately(toa_us, level_db, row, reach_us), row
    return count


@inner
def _is_loudest_lately(toa_us: Floats, level_db: Floats, row: int, reach_us: float) -> bool:
    earlier = row - 1
    while earlier >= 0 and toa_us[row] - toa_us[earlier] < reach_us:
        if level_db[earlier] > level_db[row]:
            return False
        earlier -= 1
    return True


@kernel
def _longest_chain(times_s: Floats, levels_db: Floats, chain: np.ndarray) -> float:
    """Mark the most peaks that keep one period with one of the loudest. Gives that period, or 0."""
    best, best_anchor, best_s, louder_db = PROOF, 0, 0.0, math.inf
    for _ in range(ANCHORS):
        anchor = -1
        for peak in range(len(times_s)):
            if levels_db[peak] < louder_db and (anchor < 0 or levels_db[peak] > levels_db[anchor]):
                anchor = peak
        louder_db = levels_db[anchor]
        for other in range(len(times_s) * (anchor >= 0)):
            period_s = abs(times_s[other] - times_s[anchor])
            if FASTEST_TURN_S < period_s < (times_s[-1] - times_s[0]) / (FEWEST_PASSES - 2):
                score = _follow(times_s, levels_db, anchor, period_s, chain[:0])[0]
                if score > best:
                    best, best_anchor, best_s = score, anchor, period_s
    return _follow(times_s, levels_db, best_anchor, best_s, chain)[1] if best_s else 0.0


@inner
def _follow(
    times_s: Floats, levels_db: Floats, anchor: int, period_s: float, chain: np.ndarray
) -> tuple[float, float]:
    """From a peak, turn by turn both ways: the log likelihood ratio against chance, and the period."""
    score, span_s, turns, least_db, loud = 0.0, 0.0, 0, levels_db[anchor] - MAIN_DB, 0
    for level_db in levels_db:
        loud += level_db > least_db
    worth = -math.log(2 * WOBBLE * period_s * loud / (times_s[-1] - times_s[0]))
    for side in (1, -1):
        last, peak = anchor, anchor + side
        while 0 <= peak < len(times_s):
            apart_s = abs(times_s[peak] - times_s[last])
            steps = round(apart_s / period_s)
            if steps > 3:
                break
            if steps and abs(apart_s / period_s - steps) < WOBBLE and levels_db[peak] > least_db:
                score, span_s, turns, last = (
                    score + worth - 2 * (steps - 1),
                    span_s + apart_s,
                    turns + steps,
                    peak,
                )
                period_s = span_s / turns
                if len(chain):
                    chain[peak] = chain[anchor] = True
            peak += side
    return score, period_s
