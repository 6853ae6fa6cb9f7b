"""Finding, with no model, a delay after which many pulses recur. Any steady cycle has one: its frame."""

import math

from workbench.compiled import inner
from workbench.pri.likelihood.evidence import surprise
from workbench.pri.likelihood.records import BINS, Record, Scratch

LONGEST_FRAME = 44  # Mean intervals.
BIN_US, BIN_SHARE = 6.0, 0.05  # Two bins hold the TOA error of a poor receiver, unless the PRI is too short.
MOST_STARTS = 200  # Pulses from which delays are measured.
REPEATS = 4.0  # The evidence, over the number of delays tried, that chance hardly ever gives.


@inner
def find_repetition(scratch: Scratch, mean_us: float, deviation: float, heard: float) -> tuple[float, float]:
    """The most striking delay and its margin, or zeros.

    A radar with this mean interval and jitter, which follows `heard` of all pulses with another, is expected.
    """
    excerpt, counts = scratch.excerpt, scratch.tally.count
    longest_us = min(LONGEST_FRAME * mean_us, excerpt.toa_us[excerpt.count - 1] - excerpt.toa_us[0])
    width_us = max(min(BIN_US, BIN_SHARE * mean_us), longest_us / (BINS - 1))
    bins, starts, per_us = int(longest_us / width_us) + 1, min(excerpt.count, MOST_STARTS), 1 / width_us
    for place in range(bins + 1):
        counts[place] = 0.0
    for pulse in range(starts):
        for other in range(pulse + 1, excerpt.count):
            delay_us = excerpt.toa_us[other] - excerpt.toa_us[pulse]
            if delay_us >= longest_us:
                break
            counts[int(delay_us * per_us)] += 1

    most, best = REPEATS + math.log(bins), -1
    background = starts * excerpt.rate * 2 * width_us
    for place in range(int(0.2 * mean_us * per_us), bins):
        count = counts[place] + counts[place + 1]
        if count > background + 3:
            delay_us = (place + 1) * width_us
            spread_us = deviation * math.sqrt(math.tau * mean_us * max(delay_us, mean_us))
            bunching = min(2 * width_us / (spread_us + 1e-9), 1.0) - 2 * width_us / mean_us
            evidence = surprise(count, background + starts * heard * max(bunching, 0.0))
            if evidence > most:
                most, best = evidence, place
    return ((best + 1) * width_us, 1.5 * width_us) if best >= 0 else (0.0, 0.0)


@inner
def recurs(excerpt: Record, pulse: int, delay_us: float, margin_us: float) -> bool:
    """Whether the pulse has two partners, at one or two delays before or after it."""
    partners = 0
    for step in range(-1, 2, 2):
        other, distance_us = pulse, 0.0
        for times in range(1, 3):
            while 0 <= other + step < excerpt.count and distance_us < times * delay_us - margin_us:
                other += step
                distance_us = abs(excerpt.toa_us[other] - excerpt.toa_us[pulse])
            partners += abs(distance_us - times * delay_us) <= margin_us
    return partners >= 2
