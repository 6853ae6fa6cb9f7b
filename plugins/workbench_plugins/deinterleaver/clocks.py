"""Clocks: the exact period of one radar, and the pulses that keep to it.

A period is sharpened by doubling the lag again and again. Two units of one type, whose periods differ by far
less than the timing error, drift apart at long lags, and the doubling follows one of them.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.compiled import kernel
from workbench.pulses import Floats, Ints
from workbench_plugins.deinterleaver.collisions import thinned, usual_gap_us
from workbench_plugins.deinterleaver.lags import Peak, recurring_lags

FEWEST_PULSES = 12
LONGEST_LAG = 1024  # In the radar's own pulses: what is remembered of a silent radar must span the lag.
FADED = 0.15  # Of the pairs at one period: with fewer, the radar is no longer being followed.
HELD = 0.8  # Of the pairs at half the lag. Jitter that accumulates keeps 0.71, and the end of a pass less.
LOOKS = 8  # Lags looked at on each side of a pulse.
HEARD = 0.55  # The chance of finding a partner there, set low enough for heavy losses.
LEAST_CHANCE = 0.02  # Of a false partner: other radars are not as even as clutter.
MOST_CHANCE = 0.2  # A wider gate would take pulses from every radar.
LEAST_EVIDENCE = 3.0  # Log likelihood ratio for a pulse to belong.
FINEST_GATE = 1e-3  # Of the usual gap, for a simulated file with no timing error.


class Search(NamedTuple):
    starts: int
    """Pulses whose followers are counted."""
    reach: int
    """The longest period, in usual gaps."""


class Clock(NamedTuple):
    period_us: float
    doubt_us: float
    """How far the period may be out."""
    gate_us: float
    """How far a partner may lie from a whole number of periods."""
    frames: int
    """For how many periods the radar was followed."""
    steady: bool
    """Whether it held over many periods, as a true frame does and a chance run of intervals does not."""

    def in_step_with(self, other: "Clock") -> bool:
        """Whether one period is a small multiple of the other, as for the parts of one stagger."""
        short, long = sorted([self, other])
        multiple = round(long.period_us / short.period_us)
        slip_us = abs(long.period_us - multiple * short.period_us)
        return multiple <= 32 and slip_us < long.doubt_us + multiple * short.doubt_us


class _Echo(NamedTuple):
    """The pairs of pulses at one lag."""

    lag_us: float
    gate_us: float
    pairs: float
    """Beyond those that chance gives."""


def strongest_clock(toa_us: Floats, search: Search) -> tuple[Clock, np.ndarray] | None:
    """The clock that stands out most among these pulses, and a mask of those that keep to it."""
    if len(toa_us) < FEWEST_PULSES or (gap_us := usual_gap_us(toa_us)) <= 0:
        return None
    starts_us = thinned(toa_us, search.starts)
    for peak in recurring_lags(toa_us, starts_us, gap_us, search.reach):
        clock = _sharpened(toa_us, starts_us, gap_us, peak)
        if clock and np.count_nonzero(members := _members(toa_us, gap_us, clock)) >= FEWEST_PULSES:
            return clock, members
    return None


def _sharpened(toa_us: Floats, starts_us: Floats, gap_us: float, peak: Peak) -> Clock | None:
    echoes: list[_Echo] = []
    lag_us, gate_us = peak.lag_us, peak.half_width_us
    while echo := _echo(toa_us, starts_us, gap_us, lag_us, gate_us):
        if echoes and echo.pairs < FADED * echoes[0].pairs:
            break
        echoes.append(echo)
        lag_us, gate_us = 2 * echo.lag_us, echo.gate_us
        if lag_us / gap_us * echo.pairs / len(starts_us) > LONGEST_LAG and len(echoes) > 3:
            break
    held = [step for step in range(1, len(echoes)) if echoes[step].pairs > HELD * echoes[step - 1].pairs]
    if not held:
        return None
    step = held[-1]
    echo, frames = echoes[step], 2**step
    steady = step >= 3 and echo.pairs > HELD**2 * echoes[step - 2].pairs
    if 2 * echo.gate_us / gap_us > (MOST_CHANCE if steady else MOST_CHANCE / 3):
        return None
    doubt_us = echo.gate_us * max(2 / math.sqrt(echo.pairs), 0.2) / frames
    return Clock(echo.lag_us / frames, doubt_us, echo.gate_us, frames, steady)


def _echo(toa_us: Floats, starts_us: Floats, gap_us: float, lag_us: float, gate_us: float) -> _Echo | None:
    """The densest bunch of pairs near a lag, if it is clearly more than chance."""
    misses_us = _misses(toa_us, starts_us, lag_us)
    misses_us = np.sort(misses_us[np.abs(misses_us) < 3 * gate_us])
    chance = len(starts_us) * 2 * gate_us / gap_us
    if len(misses_us) <= chance:
        return None
    stops = np.searchsorted(misses_us, misses_us + 2 * gate_us)
    first = np.argmax(stops - np.arange(len(stops)))
    bunch_us = misses_us[first : stops[first]]
    if len(bunch_us) - chance < 3 * math.sqrt(chance) + 3:
        return None
    tighter_us = min(gate_us, max(3.5 * bunch_us.std(), FINEST_GATE * gap_us))
    return _Echo(lag_us + bunch_us.mean(), tighter_us, len(bunch_us) - chance)


def _members(toa_us: Floats, gap_us: float, clock: Clock) -> np.ndarray:
    """Pulses with partners at whole periods before them, or after them: a pass has two ends."""
    chance = max(2 * clock.gate_us / gap_us, LEAST_CHANCE)
    hit, miss = math.log(HEARD / chance), math.log((1 - HEARD) / (1 - chance))
    lags_us = clock.period_us * _multiples(clock.frames)
    (before, early_us), (after, late_us) = (
        _partners(toa_us, side * lags_us, clock.gate_us) for side in (-1, 1)
    )
    sides = np.array([before, after]) * (hit - miss) + len(lags_us) * miss
    members: np.ndarray = np.maximum(sides, 0).sum(axis=0) > LEAST_EVIDENCE

    # Another radar's pulse that lands beside one of ours has all the same partners. The better placed stays.
    rows = np.flatnonzero(members)
    offset_us = np.abs(early_us + late_us)[rows] / (before + after)[rows]
    rivals = np.flatnonzero(np.diff(toa_us[rows]) < 2 * clock.gate_us)
    members[rows[rivals + (offset_us[rivals] < offset_us[rivals + 1])]] = False
    return members


def _multiples(frames: int) -> Ints:
    """Numbers of periods at which to look. Long ones part twins, and primes part periods in simple ratios."""
    multiples = np.arange(frames // 2, frames // 2 + max(frames, min(2 * frames, LOOKS)))
    if len(coprime := multiples[np.gcd(multiples, 30) == 1]) >= LOOKS:
        multiples = coprime
    return multiples[np.linspace(0, len(multiples) - 1, min(LOOKS, len(multiples))).astype(np.int64)]


@kernel
def _partners(toa_us: Floats, lags_us: Floats, gate_us: float) -> tuple[Floats, Floats]:
    """For each pulse: at how many of the lags it has a partner, and the sum of those partners' misses."""
    counts, sums_us = np.zeros(len(toa_us)), np.zeros(len(toa_us))
    for lag_us in lags_us:
        misses_us = _misses(toa_us, toa_us, lag_us)
        for row in range(len(toa_us)):
            if abs(misses_us[row]) < gate_us:
                counts[row] += 1
                sums_us[row] += misses_us[row]
    return counts, sums_us


@kernel
def _misses(toa_us: Floats, starts_us: Floats, lag_us: float) -> Floats:
    """How much later than each start plus the lag the nearest pulse comes."""
    misses_us, row, last = np.empty(len(starts_us)), 0, len(toa_us) - 1
    for start in range(len(starts_us)):
        due_us = starts_us[start] + lag_us
        while row + 16 <= last and toa_us[row + 16] < due_us:
            row += 16
        while row < last and toa_us[row + 1] - due_us <= due_us - toa_us[row]:
            row += 1
        misses_us[start] = toa_us[row] - due_us
    return misses_us
