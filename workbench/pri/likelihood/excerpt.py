"""The pulses of a train that are scored: each one once, with the receiver's blind gaps marked."""

import math

from workbench.compiled import inner
from workbench.pri.likelihood.evidence import surprise
from workbench.pri.likelihood.records import MOST_PULSES, Record
from workbench.pulses import Floats

PIECES = 4  # A long train is sampled at its start, at its end and evenly between.
TYPICAL_RANK = 0.62  # This quantile is the mean of random gaps, and survives every pulse coming twice.
BLIND_GAPS = 8.0  # Random pulses leave a gap of this many mean gaps once in 3,000.
LONGEST_ECHO_US = 256.0  # A second report, a reflection or a pair's other pulse follows within this,
LONGEST_ECHO = 0.15  # and within this fraction of the typical gap.
CHANCE_ECHO_US = 0.0625  # With no sign of echoes, pulses this close are still one.
ECHO_SURPRISE = 5.0
BURST = 25  # Pulses.


@inner
def take_excerpt(excerpt: Record, toa_us: Floats, shortest_us: float, shortest_share: float) -> None:
    """Fill the excerpt from one train. No report is dropped that a level of the library could explain.

    The library's shortest level is given in µs, and as a share of its own mode's mean interval.
    """
    count = min(len(toa_us), MOST_PULSES)
    for pulse in range(count):
        piece = pulse // (MOST_PULSES // PIECES) if len(toa_us) > count else 0
        excerpt.row[pulse] = pulse + piece * (len(toa_us) - count) // (PIECES - 1)
        excerpt.toa_us[pulse] = toa_us[excerpt.row[pulse]]
        excerpt.stretch[pulse] = piece
    excerpt.count = count
    typical_us = _typical_gap(excerpt)
    no_level_us = max(shortest_us / 2, shortest_share * typical_us / 3)
    longest_us = min(LONGEST_ECHO_US, LONGEST_ECHO * typical_us, no_level_us)
    _drop_echoes(excerpt, _echo_delay(excerpt, typical_us, longest_us))
    _mark_blind_gaps(excerpt, typical_us)


@inner
def in_bursts(excerpt: Record) -> bool:
    """Whether blind gaps cut the excerpt into stretches too short for each to show the radar alone."""
    gaps = excerpt.stretch[excerpt.count - 1]
    return bool(gaps > 0 and excerpt.count < BURST * (gaps + 1))


@inner
def _gaps_within(excerpt: Record, longest_us: float) -> int:
    count = 0
    for pulse in range(excerpt.count - 1):
        count += excerpt.toa_us[pulse + 1] - excerpt.toa_us[pulse] <= longest_us
    return count


@inner
def _typical_gap(excerpt: Record) -> float:
    """A quantile of the gaps, by bisection from a nanosecond to a quarter of an hour."""
    low_us, high_us = 1e-3, 1e9
    while high_us > 1.15 * low_us:
        middle_us = math.sqrt(low_us * high_us)
        if _gaps_within(excerpt, middle_us) < TYPICAL_RANK * (excerpt.count - 1):
            low_us = middle_us
        else:
            high_us = middle_us
    return high_us


@inner
def _echo_delay(excerpt: Record, typical_us: float, longest_us: float) -> float:
    """The longest delay at which more pulses follow another than chance would put there."""
    while longest_us > CHANCE_ECHO_US:
        count = _gaps_within(excerpt, longest_us) - _gaps_within(excerpt, longest_us / 4)
        if surprise(float(count), 0.75 * excerpt.count * longest_us / typical_us) > ECHO_SURPRISE:
            break
        longest_us /= 4
    return longest_us


@inner
def _drop_echoes(excerpt: Record, delay_us: float) -> None:
    kept = min(excerpt.count, 1)
    for pulse in range(1, excerpt.count):
        if excerpt.toa_us[pulse] - excerpt.toa_us[kept - 1] > delay_us:
            excerpt.toa_us[kept] = excerpt.toa_us[pulse]
            excerpt.row[kept] = excerpt.row[pulse]
            excerpt.stretch[kept] = excerpt.stretch[pulse]
            kept += 1
    excerpt.count = kept


@inner
def _mark_blind_gaps(excerpt: Record, typical_us: float) -> None:
    total_us, counted = typical_us, 1
    for pulse in range(1, excerpt.count):
        gap_us = excerpt.toa_us[pulse] - excerpt.toa_us[pulse - 1]
        if gap_us < BLIND_GAPS * typical_us:
            total_us, counted = total_us + gap_us, counted + 1
    mean_us = total_us / counted

    piece, excerpt.heard_us[0] = 0, 0.0
    for pulse in range(1, excerpt.count):
        gap_us = excerpt.toa_us[pulse] - excerpt.toa_us[pulse - 1]
        blind = gap_us > BLIND_GAPS * max(mean_us, typical_us) or excerpt.stretch[pulse] != piece
        piece = excerpt.stretch[pulse]
        excerpt.stretch[pulse] = excerpt.stretch[pulse - 1] + blind
        excerpt.heard_us[pulse] = excerpt.heard_us[pulse - 1] + (mean_us if blind else gap_us)
    excerpt.live_us = excerpt.heard_us[max(excerpt.count - 1, 0)] + mean_us
    excerpt.rate = excerpt.count / excerpt.live_us
