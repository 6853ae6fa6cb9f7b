"""Choosing a value from each range of a mode, by reading it off the train."""

import math

from workbench.compiled import inner
from workbench.pri.likelihood.catalogue import Catalogue
from workbench.pri.likelihood.cycle import assumed_error_us, load_cycle, unroll
from workbench.pri.likelihood.records import BINS, MOST_GUESSES, Record, Scratch

ORDERS = 3  # An interval may have up to two spurious pulses inside it.
FOLLOWING_WEIGHT = 4.0  # An interval counts this much more when it follows the level before.
FAINT = 0.15  # A peak under this share of the highest is not worth a guess, unless levels are held unequally.
BLURRED = 0.01  # With more jitter than this, levels leave no peaks, and the range is swept instead.
MOST_SWEPT = 64


@inner
def count_guesses(scratch: Scratch, catalogue: Catalogue, mode: Record) -> int:
    """How many choices of levels `load_guess` has to offer."""
    cycle, tally = scratch.cycle, scratch.tally
    load_cycle(cycle, catalogue, mode)
    if mode.low_us == mode.high_us:
        return 1
    if mode.renewal and mode.deviation > BLURRED:
        return min(int(math.log(mode.high_us / mode.low_us) / mode.deviation) + 2, MOST_SWEPT)
    level = _first_ranged(catalogue, mode)
    count = _find_peaks(scratch, catalogue, mode, level, level)
    for peak in range(count):
        tally.guess_us[peak] = tally.peak_us[peak]
    return count


@inner
def load_guess(scratch: Scratch, catalogue: Catalogue, mode: Record, guess: int, guesses: int) -> None:
    """Set the cycle to one choice. The first ranged level is the guess, and the rest follow from it."""
    cycle = scratch.cycle
    load_cycle(cycle, catalogue, mode)
    if mode.low_us == mode.high_us:
        return
    first = _first_ranged(catalogue, mode)
    swept = mode.renewal and mode.deviation > BLURRED
    for level in range(first, cycle.levels):
        row = mode.first_level + level
        low_us, high_us = catalogue.levels_us[row, 0], catalogue.levels_us[row, 1]
        if swept:
            cycle.level_us[level] = low_us * math.exp(math.log(high_us / low_us) * (guess + 0.5) / guesses)
        elif level == first:
            cycle.level_us[level] = scratch.tally.guess_us[guess]
        elif low_us < high_us and _find_peaks(scratch, catalogue, mode, level, first):
            cycle.level_us[level] = scratch.tally.peak_us[0]
    if swept:
        cycle.slack += math.log(mode.high_us / mode.low_us) / guesses / 2
    unroll(cycle)


@inner
def freedom_cost(scratch: Scratch, catalogue: Catalogue, mode: Record) -> float:
    """−log of the chance that the ranges would give just these values: why a specific mode beats a range."""
    cycle, cost = scratch.cycle, 0.0
    precision = 2 * cycle.slack  # The clock has already paid for finding the first level within its slack.
    for level in range(cycle.levels):
        row = mode.first_level + level
        cost += math.log(1.0 + catalogue.repeats[row, 1] - catalogue.repeats[row, 0])
        if catalogue.levels_us[row, 0] < catalogue.levels_us[row, 1]:
            cost += math.log(
                1 + math.log(catalogue.levels_us[row, 1] / catalogue.levels_us[row, 0]) / precision
            )
            precision = math.sqrt(scratch.fits[0].error_var) / cycle.mean_us + cycle.deviation
    return cost


@inner
def _first_ranged(catalogue: Catalogue, mode: Record) -> int:
    row = mode.first_level
    while catalogue.levels_us[row, 0] == catalogue.levels_us[row, 1]:
        row += 1
    return int(row - mode.first_level)


@inner
def _find_peaks(scratch: Scratch, catalogue: Catalogue, mode: Record, level: int, first: int) -> int:
    """List the commonest intervals within a level's range, given the levels before it. Gives how many."""
    excerpt, cycle, tally = scratch.excerpt, scratch.cycle, scratch.tally
    row = mode.first_level + level
    low_us = catalogue.levels_us[row, 0] * (1 - mode.tolerance)
    high_us = catalogue.levels_us[row, 1] * (1 + mode.tolerance)
    typical_us = min(max(1 / excerpt.rate, low_us), high_us)
    width_us = 2 * (assumed_error_us(typical_us) + mode.deviation * typical_us)
    width_us = max(width_us, (high_us - low_us) / (BINS - 4))
    low_us, bins = low_us - width_us / 2, int((high_us - low_us) / width_us) + 2
    for place in range(bins + 1):
        tally.count[place] = tally.total[place] = 0.0

    in_turn = not mode.random_order and cycle.size == cycle.levels
    for pulse in range(excerpt.count):
        follows = level > first and _preceded(excerpt, pulse, cycle.level_us[level - 1], width_us)
        for order in range(1, min(ORDERS + 1, excerpt.count - pulse)):
            gap_us = excerpt.toa_us[pulse + order] - excerpt.toa_us[pulse]
            if low_us <= gap_us < high_us + width_us / 2 and (
                in_turn or _is_new(cycle, level, gap_us, width_us)
            ):
                weight = (FOLLOWING_WEIGHT if follows and not mode.random_order else 1.0) / order
                place = int((gap_us - low_us) / width_us)
                tally.count[place] += weight
                tally.total[place] += weight * gap_us
    return _highest(tally, bins, FAINT if in_turn else 0.0)


@inner
def _preceded(excerpt: Record, pulse: int, interval_us: float, margin_us: float) -> bool:
    for other in range(max(pulse - ORDERS, 0), pulse):
        if abs(excerpt.toa_us[pulse] - excerpt.toa_us[other] - interval_us) < margin_us:
            return True
    return False


@inner
def _is_new(cycle: Record, level: int, gap_us: float, margin_us: float) -> bool:
    """Whether no earlier level explains the gap, alone or with a lost pulse or two."""
    for earlier in range(level):
        for slots in range(1, ORDERS + 1):
            if abs(gap_us - slots * cycle.level_us[earlier]) < margin_us:
                return False
    return True


@inner
def _highest(tally: Record, bins: int, faint: float) -> int:
    least = 0.0
    for peak in range(MOST_GUESSES):
        height, best = least, -1
        for place in range(bins):
            if tally.count[place] + tally.count[place + 1] > height:
                height, best = tally.count[place] + tally.count[place + 1], place
        if best < 0:
            return peak
        tally.peak_us[peak], least = (
            (tally.total[best] + tally.total[best + 1]) / height,
            max(least, faint * height),
        )
        tally.count[best] = tally.count[best + 1] = tally.total[best] = tally.total[best + 1] = 0.0
    return MOST_GUESSES
