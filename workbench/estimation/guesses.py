"""Descriptions of the triggers that use no library: a guess at a cycle, which is then fitted like any mode.

They are the estimator's first guesses, and the rival that a library's mode must face.
"""

import math
from enum import IntEnum

from workbench.compiled import inner, kernel
from workbench.pulses import Floats
from workbench.timing.evidence import clamp, quick_log, surprise
from workbench.timing.fitting import FADE, MOST_ERROR, TRIAL, VALUE_COST, fit_cycle
from workbench.timing.peaks import densest, moments, without
from workbench.timing.periods import count_lags
from workbench.timing.records import NONE, ROOM, Record, Scratch
from workbench.timing.triggers import after_silence

OWN = 2  # This fit of the scratch and the next hold descriptions. Those before hold a library's modes.
LEVEL_RANGE = 1.4  # A level of a description is paid for as if it could lie anywhere within this factor.
WIDEST_JITTER = 0.25  # A standard deviation. Beyond it, one interval's spread runs into that of two.
MOST_LEVELS, MOST_SHUFFLED = 512, 16  # Of a cycle that is spelt out, and of one in random order.
RARE = 0.25  # A position or a level that is heard less often than this share of the others is none.
MOST_REFOLDS = 4
SUBMULTIPLE = 0.65  # A frame has about as many pairs as its multiples. A lag inside it has fewer.
NEAR_BINS, NEAR_GAPS = 64, 7  # Bins in a mean gap, and the gaps within which `bunching` counts pairs.
INTERVALS_IN_ZONE = (0.02, 0.96, 0.1, 0.84)  # Short of one interval, around one, between, around two.


class Guess(IntEnum):
    GIVEN = 0
    """The cycle that the fit OWN holds already."""
    FRAME = 1
    """The triggers of one frame."""
    RECURRING = 2
    """Those of them that recur a frame or two away."""
    JITTER = 3
    RANDOM_ORDER = 4


@kernel
def describe(
    scratch: Scratch, guess: int, lag_us: float, width_us: float, finest: float, look: int, least_gain: float
) -> int:
    """Make a guess, fit it and improve it. Gives the fit that holds the result, or NONE.

    `lag_us` is the frame, or the mean that a jitter must better. Equal intervals may differ by `width_us`.
    """
    best, fit = OWN, scratch.fits[OWN]
    if guess == Guess.JITTER.value:
        _likeliest_jitter(fit, scratch, lag_us, width_us / lag_us)
    elif guess == Guess.RANDOM_ORDER.value:
        _common_gaps(fit, scratch, width_us, MOST_LEVELS if least_gain == -math.inf else 3 * TRIAL)
    elif guess != Guess.GIVEN.value:
        _one_frame(fit, scratch, lag_us, width_us, guess == Guess.RECURRING.value)
    if not fit.size:
        return NONE
    for turn in range(MOST_REFOLDS + 1):
        trial = best if turn == 0 else 2 * OWN + 1 - best
        if turn and not refold(scratch.fits[best], scratch.fits[trial], scratch, -VALUE_COST)[2]:
            break
        scratch.fits[trial].finest, scratch.fits[trial].look = finest, look
        fit_cycle(
            scratch.fits[trial],
            scratch,
            max(TRIAL, 4 * scratch.fits[trial].size),
            least_gain if turn or fit.random_order else min(least_gain, 0.0),
        )
        if scratch.fits[trial].score < max(
            scratch.fits[best].score, least_gain * scratch.triggers.count * turn / 2
        ):
            break
        best = trial
    fit = scratch.fits[best]  # A level that is lost in the noise only gives the jitter another shape.
    return (
        best
        if fit.links > 1 and fit.shortest_us**2 > 4 * (fit.jitter * fit.pace_us) ** 2 + 4 * fit.error_var
        else NONE
    )


@inner
def start_cycle(fit: Record, levels_us: Floats, jitter: float, random_order: bool) -> None:
    """Make the fit a cycle whose every level, and whose jitter, may take any value."""
    fit.size, fit.jitter, fit.random_order, fit.gaussian = len(levels_us), jitter, random_order, False
    fit.slack, fit.least_jitter, fit.most_jitter, fit.most_error = 0.0, 0.0, WIDEST_JITTER, MOST_ERROR
    mean_us = 0.0
    for value_us in levels_us:
        mean_us += value_us / len(levels_us)
    for number in range(len(levels_us)):
        level, value_us = fit.level[number], levels_us[number]
        level.value_us, level.low_us, level.high_us = (
            value_us,
            value_us / LEVEL_RANGE,
            max(value_us, mean_us) * LEVEL_RANGE,
        )
        level.own_var, level.fewest, level.most = 0.0, 1, 1
        fit.size *= value_us > 0


@inner
def _one_frame(fit: Record, scratch: Scratch, frame_us: float, width_us: float, recurring: bool) -> None:
    """The frame in which most triggers recur."""
    count, recurs, levels_us = scratch.triggers.count, scratch.running, scratch.values[0]
    toa_us = scratch.triggers.toa_us[:count]
    for trigger in range(count + 1):
        recurs[trigger] = 0
    for frames in range(1, 3):
        later = 0
        for trigger in range(count):
            due_us, reach_us = toa_us[trigger] + frames * frame_us, width_us * math.sqrt(frames)
            while later < count - 1 and toa_us[later] < due_us - reach_us:
                later += 1
            if abs(toa_us[later] - due_us) < reach_us and later > trigger:
                recurs[trigger], recurs[later] = recurs[trigger] + 1, recurs[later] + 1
    first = stop = best = most = within = 0
    for first in range(count):
        while stop < count and (stop <= first or toa_us[stop] < toa_us[first] + frame_us - 2 * width_us):
            within, stop = within + recurs[stop], stop + 1
        if recurs[first] and within + recurs[first] > most:
            best, most = first, within + recurs[first]
        within -= recurs[first]
    size, last_us = 0, toa_us[best]
    for trigger in range(best + 1, count):
        if toa_us[trigger] > toa_us[best] + frame_us - 2 * width_us or size == MOST_LEVELS:
            break
        if (recurs[trigger] or not recurring) and toa_us[trigger] > last_us + 2 * width_us:
            levels_us[size], last_us, size = toa_us[trigger] - last_us, toa_us[trigger], size + 1
    levels_us[size], size = toa_us[best] + frame_us - last_us, size + 1
    start_cycle(
        fit, levels_us[: size * (size <= MOST_LEVELS)], width_us / frame_us * math.sqrt(size) / 3, False
    )


@inner
def refold(fit: Record, other: Record, scratch: Scratch, least: float) -> tuple[float, float, bool]:
    """Make `other` this cycle with the positions at which unexplained triggers pile up, and without those
    that few triggers reach. Gives the evidence beyond the `least` for each, and whether anything changed.
    """
    if fit.random_order or fit.intervals > MOST_LEVELS or fit.links < 2:
        return 0.0, 0.0, False
    triggers, size, frame_us = scratch.triggers, fit.intervals, fit.intervals * fit.mean_us
    phases_us, hits, visits, piles = scratch.values[0], scratch.values[1], scratch.values[2], scratch.running
    position, phase_us = 0, 0.0
    for level in fit.level[: fit.size]:
        if level.fewest < level.most:
            return 0.0, 0.0, False
        for _ in range(level.most):
            phase_us += level.value_us
            phases_us[position], hits[position], visits[position], position = phase_us, 0.0, 0.0, position + 1
    gate_us = 3 * math.sqrt(2 * fit.error_var + (max(fit.jitter, fit.finest) * fit.pace_us) ** 2)
    bins = int(clamp(frame_us / gate_us, 1, min(ROOM, 128.0 * size * fit.mean_us / fit.pace_us)))
    for place in range(bins):
        piles[place] = 0

    extras = frames = 0.0
    for link in fit.link[: fit.links]:
        if link.left == NONE:
            continue
        end = fit.level[link.level].position - link.left
        hits[end], frames = hits[end] + (link.steps <= FADE), frames + link.span_us / frame_us
        position = end
        for _ in range(link.steps * (link.steps <= FADE)):
            visits[position], position = visits[position] + 1, (position or size) - 1
        for trigger in range(link.start + 1, link.end):
            after_us = triggers.toa_us[trigger] - triggers.toa_us[link.start]
            before_us = triggers.toa_us[link.end] - triggers.toa_us[trigger]
            if min(after_us, before_us) > 2 * gate_us:
                phase = (
                    phases_us[end] - (link.span_us - after_us if after_us < before_us else before_us)
                ) / frame_us
                piles[min(int((phase - math.floor(phase)) * bins), bins - 1)] += 1
                extras += 1

    heard, kept, unheard, piled = min(fit.heard, 0.9), 0, 0.0, 0.0
    chance = clamp(2 * gate_us * fit.clutter / triggers.gap_us, 1e-3, heard / 2)
    hit, miss = quick_log(chance / heard), quick_log((1 - chance) / (1 - heard))
    for position in range(size):
        evidence = hits[position] * hit + (visits[position] - hits[position]) * miss - least
        # Two positions within one gate share one radar's triggers.
        crowded = (
            phases_us[(position + 1) % size] - phases_us[position] + frame_us * (position + 1 == size)
            < 1.5 * gate_us
        )
        if size == 1 or (evidence < 0 and not (crowded and least < 0)):
            phases_us[kept], kept = phases_us[position], kept + 1
        else:
            unheard += max(evidence, 0.0)
    changed, place = kept < size, 0
    while place < bins and kept < MOST_LEVELS:
        one, two = piles[place], piles[place + 1 if place + 1 < bins else 0]
        pile = one + two
        if (
            pile > max(RARE * heard * frames, 1)
            and one >= piles[(place + 2) % bins]
            and two >= piles[(place - 1) % bins]
        ):
            evidence = surprise(pile - 1.0, 2 * extras / bins) - math.log(extras) - least - VALUE_COST
            if evidence > 0:
                piled += evidence
                _insert(phases_us, kept, (place + 0.5 + two / pile) * frame_us / bins)
                kept, changed, place = kept + 1, True, place + 2
        place += 1
    if not (changed and kept):
        return piled, unheard, False
    for position in range(kept):
        hits[position] = phases_us[position] - (
            phases_us[position - 1] if position else phases_us[kept - 1] - frame_us
        )
    start_cycle(other, hits[:kept], fit.jitter, False)
    return piled, unheard, bool(other.size)


@inner
def _insert(ascending: Floats, count: int, value: float) -> None:
    while count and ascending[count - 1] > value:
        ascending[count], count = ascending[count - 1], count - 1
    ascending[count] = value


@inner
def list_gaps(triggers: Record, gaps_us: Floats) -> int:
    """Write the gaps between the first triggers. Gives how many."""
    count = min(triggers.count - 1, MOST_LEVELS)
    for gap in range(count):
        gaps_us[gap] = triggers.toa_us[gap + 1] - triggers.toa_us[gap]
    return int(count)


@inner
def _common_gaps(fit: Record, scratch: Scratch, width_us: float, most: int) -> None:
    """The values that many gaps share, less those that lost triggers make out of two others."""
    gaps_us = scratch.values[0, : min(list_gaps(scratch.triggers, scratch.values[0]), most)]
    levels_us, counts, size = scratch.values[1], scratch.values[2], 0
    while len(gaps_us) and size < MOST_SHUFFLED:
        level_us, _, count = densest(gaps_us, width_us, False)
        around = moments(gaps_us, level_us, 3 * width_us)[2] if size == 0 else 0  # Jitter has no sharp peak.
        if count < max(FADE, RARE * counts[0] if size else 0.62 * around):
            break
        gaps_us, lesser = gaps_us[: without(gaps_us, level_us, 1.5 * width_us)], False
        for one in range(size):
            for other in range(one + 1):
                is_sum = abs(levels_us[one] + levels_us[other] - level_us) < width_us
                lesser |= is_sum and 3 * count < counts[one] + counts[other]
        levels_us[size], counts[size], size = level_us, count, size + (not lesser)
    start_cycle(fit, levels_us[: size * (size > 1)], width_us / scratch.triggers.gap_us / 3, True)


@inner
def count_near_pairs(scratch: Scratch) -> None:
    """Fill the running totals that `bunching` reads."""
    triggers, running = scratch.triggers, scratch.running[: NEAR_BINS * NEAR_GAPS]
    count_lags(
        running,
        triggers.toa_us[: triggers.count],
        scratch.every[: triggers.count],
        triggers.gap_us / NEAR_BINS,
    )
    running[0] = 0
    for trigger in range(triggers.count):  # No lag is under 0, so this place is free to count the bursts.
        running[0] += trigger == 0 or after_silence(triggers, trigger)


@inner
def bunching(scratch: Scratch, mean_us: float, jitter: float) -> float:
    """A cheap stand-in for the score of one jittered level, from the pairs of triggers in four zones.

    It is their log likelihood ratio, as if pairs were independent.
    """
    triggers, near = scratch.triggers, scratch.running[: NEAR_BINS * NEAR_GAPS]
    half, received = min(math.sqrt(3 * jitter**2 + 2 / NEAR_BINS**2), 0.42), mean_us / triggers.gap_us
    edges, starts = (
        (0.0, 1 - half, 1 + half, 2 - 1.2 * half, 2 + 1.2 * half),
        triggers.count - near[0] * min(received, 2.0),
    )
    best = -math.inf
    for share in (0.5, 0.7, 0.9):
        heard, score, before = min(share * received, 1.0), 0.0, 0
        for zone in range(len(INTERVALS_IN_ZONE)):
            within = near[int(clamp(edges[zone + 1] * received * NEAR_BINS + 0.5, 1, len(near) - 1))]
            width = edges[zone + 1] - edges[zone]
            excess = heard**2 / received * (INTERVALS_IN_ZONE[zone] - width)
            score += (within - before) * quick_log(1 + excess / (received * width)) - starts * excess
            before = within
        best = max(best, score)
    return best


@inner
def _likeliest_jitter(fit: Record, scratch: Scratch, known_us: float, known_jitter: float) -> None:
    """None unless it promises more than the jittered level that is known already, if there is one."""
    count_near_pairs(scratch)
    triggers, means_us = scratch.triggers, scratch.values[0, :1]
    best, likeliest, means_us[0] = (
        bunching(scratch, known_us, known_jitter) + 1 if known_us else 0.0,
        0.0,
        0.0,
    )
    for jitter in (0.02, 0.05, 0.09, 0.13, 0.19):
        mean_us = 0.3 * triggers.gap_us
        while mean_us < 2.5 * triggers.gap_us:
            score = bunching(scratch, mean_us, jitter)
            if score > best:
                best, means_us[0], likeliest = score, mean_us, jitter
            mean_us *= 1.02 + jitter / 4
    start_cycle(fit, means_us, likeliest, False)
