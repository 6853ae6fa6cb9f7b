"""Guesses at sliding and wobulated PRIs, which need not be seen to repeat."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from workbench.compiled import kernel
from workbench.estimation.guesses import MOST_LEVELS
from workbench.pulses import Floats, Ints

FEWEST_STEPS = 6  # People call a shorter cycle a stagger, even when its levels are evenly spaced.
MOST_SCANNED_STEPS = 64  # A longer wave is found from its frame.
MOST_SCANNED_LINKS = 80  # A miscounted loss shifts all that follows, so more links would not help.
LEAST_EXPLAINED = 0.4  # Of the variance of the intervals.

LOOK_BACK = 6  # Pulses, so five in a row may be clutter.
MOST_STEPS = 5  # Intervals in one link.
LEAST_CHANGE = 0.004  # Of an interval. Smaller changes are not told apart from noise.
# Nats: the usual odds of a true pulse against clutter, times the norm of a change's density.
LINK_GAIN = -1.6
LOSS_COST = 1.1  # Nats for each lost pulse: a third are taken to be lost.


Chain = tuple[Ints, Floats]
"""Some pulses: the count of intervals up to each, and its time."""


class Wave(NamedTuple):
    kind: str
    steps: int
    mean_us: float
    swing_us: float

    @property
    def levels_us(self) -> Floats:
        return self.mean_us + self.swing_us * wave_of(self.kind, self.steps)


def wave_of(kind: str, steps: int) -> Floats:
    """One cycle of a sliding or wobulated PRI, with a mean of zero."""
    return np.linspace(-1, 1, steps) if kind == "sliding" else np.sin(np.arange(steps) * 2 * np.pi / steps)


def with_other_steps(wave: Wave) -> Iterator[Wave]:
    """The waves for which this one is most often mistaken."""
    kind, steps, mean_us, swing_us = wave
    for more in (-1, 1) if FEWEST_STEPS < steps < MOST_LEVELS else ():
        if kind == "wobulated":
            yield Wave(kind, steps + more, mean_us, swing_us)
            continue
        half_step_us = more * swing_us / (steps - 1)
        # The last keeps the frame.
        for shift_us in (-half_step_us, half_step_us, -more * mean_us / (steps + more)):
            yield Wave(kind, steps + more, mean_us + shift_us, swing_us + half_step_us)


def waves_in_train(toa_us: Floats) -> Iterator[Wave]:
    """The sweep and the sine that best follow the smoothest chain of pulses."""
    indices, times_us = smoothest_chain(toa_us[: 2 * MOST_SCANNED_LINKS])
    indices, times_us = indices[: MOST_SCANNED_LINKS + 1], times_us[: MOST_SCANNED_LINKS + 1]
    if len(indices) > FEWEST_STEPS:
        yield from _sweep_by_its_step(indices, times_us)
        yield from _best_waves(indices, times_us, FEWEST_STEPS, min(MOST_SCANNED_STEPS, 2 * indices[-1]))


def waves_in_cycle(cycle_us: Floats, smooth: Chain | None) -> Iterator[Wave]:
    """The same for a folded cycle, as it is and as `smoothest_turn` gives it."""
    size = len(cycle_us)
    if size >= FEWEST_STEPS - 1:
        yield from _best_waves(np.arange(size + 1), np.append(0, cycle_us.cumsum()), size, size)
    if smooth:
        steps = smooth[0][-1] - smooth[0][0]
        yield from _best_waves(*smooth, steps - 1, steps + 1, cycle_us.sum())


def smoothest_turn(cycle_us: Floats) -> Chain | None:
    """Of a folded cycle, which may lack some positions or have false ones. None if it seems to do neither."""
    size, frame_us = len(cycle_us), cycle_us.sum()
    if size < FEWEST_STEPS - 1:
        return None
    indices, times_us = smoothest_chain(np.append(0, np.tile(cycle_us, 3).cumsum()))
    first = np.searchsorted(times_us, times_us[0] + frame_us / 2)
    last = np.searchsorted(times_us, times_us[min(first, len(times_us) - 1)] + frame_us * (1 - 1e-9))
    if last == len(indices) or indices[last] - indices[first] == last - first == size:
        return None
    return indices[first : last + 1], times_us[first : last + 1]


def smoothest_chain(toa_us: Floats) -> Chain:
    """The pulses whose intervals change least from one to the next, each with its count of intervals."""
    scores = np.full((len(toa_us), LOOK_BACK * MOST_STEPS), -np.inf)
    parents = np.full(scores.shape, -1)
    _score_links(toa_us, scores, parents, np.zeros(scores.shape), np.zeros(scores.shape))
    pulse, link = divmod(int(scores.argmax()), scores.shape[1])
    pulses, steps = [pulse], []
    while link >= 0 and pulse > 0:
        back, lost = divmod(link, MOST_STEPS)
        pulse, link = pulse - back - 1, parents[pulse, link]
        pulses.append(pulse)
        steps.append(lost + 1)
    return np.cumsum([0, *steps[::-1]]), toa_us[pulses[::-1]]


def _sweep_by_its_step(indices: Ints, times_us: Floats) -> Iterator[Wave]:
    """A sweep from the usual change of interval and the intervals seen, whatever was lost as it restarts."""
    counts = np.diff(indices)
    intervals_us = np.diff(times_us) / counts
    changes_us = np.diff(intervals_us) / (counts[1:] + counts[:-1]) * 2
    step_us = float(np.median(changes_us))
    steady = np.abs(changes_us - step_us) < abs(step_us) / 2
    if steady.mean() > LEAST_EXPLAINED:
        on_sweep = np.append(steady, False) | np.append(False, steady)
        reach_us = abs(step_us) * (counts - 1) / 2
        low_us, high_us = (intervals_us - reach_us)[on_sweep].min(), (intervals_us + reach_us)[on_sweep].max()
        steps = round((high_us - low_us) / abs(changes_us[steady].mean())) + 1
        if FEWEST_STEPS <= steps <= MOST_LEVELS and low_us > 0:
            yield Wave("sliding", steps, (low_us + high_us) / 2, math.copysign(high_us - low_us, step_us) / 2)


def _best_waves(
    indices: Ints, times_us: Floats, fewest: int, most: int, frame_us: float = 0.0
) -> Iterator[Wave]:
    for kind in ("sliding", "wobulated"):
        best = np.zeros(4)
        for steps in range(max(fewest, FEWEST_STEPS), min(most, MOST_LEVELS) + 1):
            _try_phases(indices, times_us, _running(kind, steps), kind == "sliding", best)
        explained, chosen, mean_us, swing_us = best.tolist()
        mean_us = frame_us / chosen if frame_us and chosen else mean_us
        if explained > LEAST_EXPLAINED and abs(swing_us) < mean_us:
            yield Wave(kind, int(chosen), mean_us, swing_us)


@cache
def _running(kind: str, steps: int) -> Floats:
    """The running sum of two cycles of a wave."""
    return np.append(0, np.tile(wave_of(kind, steps), 2).cumsum())[:-1]


@kernel
def _try_phases(indices: Ints, times_us: Floats, running: Floats, may_fall: bool, best: Floats) -> None:
    """Regress the intervals on the wave at each phase. `best` keeps R², steps, mean and swing."""
    steps, count = len(running) // 2, len(indices) - 1
    sums = np.zeros((3, steps))
    total_us = squares = 0.0
    for link in range(count):
        share = 1 / (indices[link + 1] - indices[link])
        interval_us = (times_us[link + 1] - times_us[link]) * share
        total_us, squares = total_us + interval_us, squares + interval_us**2
        before, after = running[indices[link] % steps :], running[indices[link + 1] % steps :]
        for phase in range(steps):
            height = (after[phase] - before[phase]) * share
            sums[0, phase] += height
            sums[1, phase] += height * height
            sums[2, phase] += height * interval_us
    for phase in range(steps):
        covariance = sums[2, phase] - sums[0, phase] * total_us / count
        swing_us = covariance / (sums[1, phase] - sums[0, phase] ** 2 / count + 1e-9)
        explained = swing_us * covariance / (squares * (1 + 1e-12) - total_us**2 / count)
        if explained > best[0] and (may_fall or swing_us > 0):
            best[0], best[1], best[3] = explained, steps, swing_us
            best[2] = (total_us - swing_us * sums[0, phase]) / count


@kernel
def _score_links(toa_us: Floats, scores: Floats, parents: Ints, logs: Floats, trends: Floats) -> None:
    """Viterbi over links. A change of interval has a density of 1 / its size, so no scale need be known."""
    log_spacing = math.log((toa_us[min(len(toa_us) - 1, 20)] - toa_us[0]) / min(len(toa_us) - 1, 20))
    for pulse in range(1, len(toa_us)):
        for link in range(min(pulse, LOOK_BACK) * MOST_STEPS):
            source, steps = pulse - 1 - link // MOST_STEPS, link % MOST_STEPS + 1
            log_span = math.log(toa_us[pulse] - toa_us[source])
            logs[pulse, link] = log_span - math.log(steps)
            score, top = 0.0, -math.inf
            for earlier in range(scores.shape[1]):
                top = max(top, scores[source, earlier])
            for earlier in range(scores.shape[1]):
                if scores[source, earlier] < top - 6:
                    continue
                change = logs[pulse, link] - logs[source, earlier]
                apart = (steps + earlier % MOST_STEPS + 1) / 2
                surprise = min(abs(change), abs(change - trends[source, earlier] * apart))
                extended = scores[source, earlier] - math.log(surprise + LEAST_CHANGE)
                if extended > score:
                    score, parents[pulse, link], trends[pulse, link] = extended, earlier, change / apart
            scores[pulse, link] = score + LINK_GAIN - (steps - 1) * LOSS_COST + log_spacing - log_span
