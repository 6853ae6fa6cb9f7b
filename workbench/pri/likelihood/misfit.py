"""Whether the best mode really sent the train. A reordered stagger or a harmonic scores well, and did not."""

import math

from workbench.compiled import inner
from workbench.pri.likelihood.delays import bunching
from workbench.pri.likelihood.evidence import beyond_chance, binomial_fit, surprise
from workbench.pri.likelihood.excerpt import in_bursts
from workbench.pri.likelihood.records import BINS, NONE, Misfit, Record, Scratch
from workbench.pri.likelihood.refit import link_variance
from workbench.pri.likelihood.renewal import score_renewal
from workbench.pri.likelihood.repetition import find_repetition, recurs

CONVINCING = 7.0  # Evidence that the true mode gives about once in a thousand trains.
LEAST_EXPLAINED = 0.18  # Of the pulses.
MOST_MISSING = 0.82
LEAST_COVERED = 0.25  # Of the pulses, for a mode that gave way to another during the train.
MOST_COVERED = 0.88  # With more, the rest is the edges of a beam's lobes, where too few are heard to track.
RARELY_HEARD = 0.3  # Of the usual share. A position that a radar does not send gets only clutter.
HITS_A_SLIP = 60  # A receiver's clock jumps more rarely than this.
MOST_FOLDS, LONGEST_FOLD = 7, 24  # A short cycle is also checked as part of a longer one.
LEVEL_ALLOWANCE = 0.003  # A nominal level may be out by this fraction, besides its rounding.
ECHO = 0.04  # Of the mean interval: a pulse this soon after an explained one may be its echo.
ENOUGH_CYCLES, MOSTLY = 3, 0.7  # With this many cycles, over this share of the time, folding finds any extra.
USUAL_LIKENESS = 0.1  # The correlation of successive intervals that choosing a path can bring about.
STEADY = 0.25  # Of the variance that a mode's jitter should give.
STRANGERS = (  # Jittered radars that might fit better: small shifts of the mean, its multiple, the jitter's.
    *[(shifts, 1.0, 1.0) for shifts in (-2.0, -1.0, 1.0, 2.0)],
    *[(0.0, 1.0, jitter) for jitter in (0.6, 1.5)],
    *[(0.0, times, 1 / times) for times in (0.5, 2.0, 3.0)],
)


@inner
def check_cycle(scratch: Scratch, mode: Record) -> int:
    excerpt, cycle, fit, tally = scratch.excerpt, scratch.cycle, scratch.fits[0], scratch.tally
    if fit.explained < LEAST_EXPLAINED * excerpt.count or fit.missing > MOST_MISSING:
        return Misfit.SPARSE.value
    if _gives_way(fit, excerpt):
        return Misfit.PARTIAL.value
    excused = 1 + fit.hits // HITS_A_SLIP + excerpt.stretch[excerpt.count - 1] // 3
    if mode.ranged and cycle.size > cycle.levels:  # Each dwell may be of another length.
        excused += 2 * cycle.levels * (fit.hits + fit.misses) // cycle.size
    if fit.slips > excused:
        return Misfit.SLIPS.value
    if fit.links > 15 and link_variance(fit, False) < STEADY * (cycle.deviation * cycle.mean_us) ** 2:
        return Misfit.TOO_REGULAR.value

    uneven = shifted = 0.0
    for folds in range(1, min(max(LONGEST_FOLD // cycle.size, 1), MOST_FOLDS) + 1):
        size = folds * cycle.size
        uneven = max(uneven, _uneven_losses(tally, fit, excerpt, size))
        shifted = max(shifted, _shifted_levels(tally, fit, cycle, size, LEVEL_ALLOWANCE + mode.rounding))
    extra = _extra_pulses(tally, fit, excerpt, cycle)
    if uneven + extra > CONVINCING:
        return Misfit.UNEVEN.value if uneven > extra else Misfit.EXTRA_PULSES.value
    if shifted > CONVINCING:
        return Misfit.OTHER_LEVELS.value
    return Misfit.EXTRA_PULSES.value if _part_of_more(scratch) else Misfit.NONE.value


@inner
def _part_of_more(scratch: Scratch) -> bool:
    """Whether the explained pulses, seen for few cycles, are only some of a longer regular train."""
    excerpt, cycle, fit = scratch.excerpt, scratch.cycle, scratch.fits[0]
    sent = fit.hits + fit.misses
    whole = sent > ENOUGH_CYCLES * cycle.size and sent * cycle.mean_us > MOSTLY * excerpt.live_us
    if whole or fit.hits > MOSTLY * excerpt.count:
        return False
    delay_us, margin_us = find_repetition(scratch, 1 / excerpt.rate, 1.0, 0.0)
    if delay_us == 0:
        return False
    explained = unexplained = 0
    for pulse in range(excerpt.count):
        if recurs(excerpt, pulse, delay_us, margin_us):
            explained += fit.position[pulse] != NONE
            unexplained += fit.position[pulse] == NONE
    return explained > 0.4 * fit.hits and unexplained > 0.6 * explained + 2


@inner
def _gives_way(fit: Record, excerpt: Record) -> bool:
    """Whether the radar went on sending where the tracks end, more often than a change of mode explains."""
    covered, pauses, covered_us = 0, 0, 0.0
    run = 0
    for pulse in range(excerpt.count):
        inside = fit.segment[pulse] != 0
        covered, run = covered + inside, 0 if inside else run + 1
        pauses += run == 4
        if inside and pulse and fit.segment[pulse - 1] == fit.segment[pulse]:
            covered_us += excerpt.heard_us[pulse] - excerpt.heard_us[pulse - 1]
    if covered > MOST_COVERED * excerpt.count:
        return False
    clutter = (covered - fit.hits + 1 + math.sqrt(covered - fit.hits + 1.0)) / covered_us
    if (
        surprise(float(excerpt.count - covered), clutter * max(excerpt.live_us - covered_us, 1e-9))
        < CONVINCING
    ):
        return False
    return (pauses > 2 and not in_bursts(excerpt)) or covered < LEAST_COVERED * excerpt.count


@inner
def _uneven_losses(tally: Record, fit: Record, excerpt: Record, size: int) -> float:
    """The evidence that some positions are heard less often than others."""
    for position in range(size):
        tally.count[position] = tally.total[position] = 0.0
    position = 0
    for link in range(fit.links):
        start, end = fit.link_from[link], fit.link_to[link]
        if link == 0 or start != fit.link_to[link - 1]:
            position = fit.slot[start] % size
        listening = excerpt.stretch[start] == excerpt.stretch[end]
        for _ in range(fit.slot[end] - fit.slot[start]):
            position = position + 1 if position + 1 < size else 0
            tally.total[position] += listening
        tally.count[position] += listening
    gain = hits = trials = tried = 0.0
    for position in range(size):
        gain += binomial_fit(tally.count[position], tally.total[position])
        hits, trials = hits + tally.count[position], trials + tally.total[position]
        tried += tally.total[position] > 0
    for position in range(size):
        # The nulls between an antenna's lobes can keep step with a cycle too, but not for long.
        if tally.count[position] * trials < RARELY_HEARD * hits * tally.total[position]:
            return beyond_chance(gain - binomial_fit(hits, trials), 1.2 * (tried - 1))
    return 0.0


@inner
def _shifted_levels(tally: Record, fit: Record, cycle: Record, size: int, allowance: float) -> float:
    """The evidence that the intervals at some positions are too long or too short."""
    for position in range(size):
        tally.count[position] = tally.total[position] = 0.0
    squares = count = 0.0
    for link in range(fit.links):
        slot, error_us = fit.slot[fit.link_from[link]], fit.link_error_us[link]
        if fit.slot[fit.link_to[link]] == slot + 1:
            tally.count[slot % size] += 1
            tally.total[slot % size] += error_us
            squares, count = squares + error_us**2, count + 1
    excess = between = seen = 0.0
    for position in range(size):
        if tally.count[position]:
            mean_us = abs(tally.total[position]) / tally.count[position]
            allowed_us = allowance * cycle.interval_us[position % cycle.size]
            excess += tally.count[position] * max(mean_us - allowed_us, 0.0) ** 2
            between, seen = between + tally.count[position] * mean_us**2, seen + 1
    if count < seen + 3 or excess == 0:
        return 0.0
    # Neighbouring links share a pulse's error, which can double the variance between positions.
    gain = (count - seen) * math.log(1 + excess / (2 * max(squares - between, 1e-9 * squares))) / 2
    return beyond_chance(gain, seen)


@inner
def _extra_pulses(tally: Record, fit: Record, excerpt: Record, cycle: Record) -> float:
    """The evidence that unexplained pulses keep step with the cycle, as clutter does not."""
    frame_us = cycle.size * cycle.mean_us
    error_us = math.sqrt(2 * fit.error_var + fit.walk_var * cycle.mean_us**2)
    bins = int(min(frame_us / (2 * error_us), min(BINS, 256.0 * cycle.size)))
    if bins < 4:
        return 0.0
    for place in range(bins):
        tally.count[place] = 0.0
    extras = frames = 0.0
    for link in range(fit.links):
        start, end = fit.link_from[link], fit.link_to[link]
        frames += (excerpt.heard_us[end] - excerpt.heard_us[start]) / frame_us
        for pulse in range(start + 1, end):
            after_us = (excerpt.toa_us[pulse] - excerpt.toa_us[start]) / fit.clock
            if after_us > ECHO * cycle.mean_us:
                phase = (cycle.start_us[fit.position[start]] + after_us) / frame_us
                tally.count[min(int((phase - math.floor(phase)) * bins), bins - 1)] += 1
                extras += 1
    most = tally.count[bins - 1] + tally.count[0]
    for place in range(1, bins):
        most = max(most, tally.count[place - 1] + tally.count[place])
    expected = 2 * extras / bins
    if most - expected < 0.35 * (1 - fit.missing) * frames:
        return 0.0
    return max(surprise(most, expected) - math.log(bins), 0.0)


@inner
def check_renewal(scratch: Scratch, mode: Record) -> int:
    cycle, fit = scratch.cycle, scratch.fits[0]
    if fit.missing > MOST_MISSING:
        return Misfit.SPARSE.value
    if mode.random_order:
        return Misfit.TOO_REGULAR.value if _predictable(scratch.tally, fit, cycle) else Misfit.NONE.value
    heard = fit.explained / scratch.excerpt.count * (1 - fit.missing)
    if find_repetition(scratch, cycle.mean_us, cycle.deviation, heard)[0] or _smooth(fit, scratch.excerpt):
        return Misfit.TOO_REGULAR.value

    error_us, shift = math.sqrt(fit.error_var), 0.025 + cycle.slack + 0.25 * cycle.deviation
    bar = fit.score + 0.7 * CONVINCING + 0.02 * fit.explained
    pairs, excerpt, mean_us = scratch.pairs, scratch.excerpt, fit.clock * cycle.mean_us
    own = bunching(pairs, excerpt, mean_us, cycle.deviation)
    for shifts, times, jitter in STRANGERS:
        clock, deviation = (1 + shifts * shift) * times, jitter * cycle.deviation
        promising = bunching(pairs, excerpt, clock * mean_us, deviation) > own
        if promising and score_renewal(scratch, clock * fit.clock, error_us, deviation) > bar:
            return Misfit.OTHER_JITTER.value
    return Misfit.NONE.value


@inner
def _smooth(fit: Record, excerpt: Record) -> bool:
    """Whether each interval resembles the one before, as in a dwell or a sweep. Jitter has no memory."""
    count = total = squares = steps = previous_us = 0.0
    for link in range(fit.links):
        start, end = fit.link_from[link], fit.link_to[link]
        interval_us = (excerpt.toa_us[end] - excerpt.toa_us[start]) * (fit.slot[end] - fit.slot[start] == 1)
        if interval_us and previous_us and fit.link_from[link - 1] == end:
            count, total = count + 1, total + interval_us + previous_us
            squares, steps = (
                squares + interval_us**2 + previous_us**2,
                steps + (interval_us - previous_us) ** 2,
            )
        previous_us = interval_us
    likeness = (
        min(1 - steps / (squares - total**2 / (2 * count)), 0.99) - USUAL_LIKENESS if count > 4 else 0.0
    )
    return likeness > 0 and -count * math.log(1 - likeness**2) / 2 > 0.6 * CONVINCING


@inner
def _predictable(tally: Record, fit: Record, cycle: Record) -> bool:
    """Whether some levels follow one another more often than random order allows."""
    size = min(cycle.size, 64)
    for pair in range(size * size):
        tally.count[pair] = 0.0
    count, previous = 0.0, NONE
    for link in range(fit.links):
        start, end = fit.link_from[link], fit.link_to[link]
        level = fit.position[start] % size if fit.slot[end] - fit.slot[start] == 1 else NONE
        if level != NONE and previous != NONE and fit.link_from[link - 1] == end:
            tally.count[level * size + previous] += 1
            count += 1
        previous = level
    gain = 0.0
    for pair in range(size * size):
        if tally.count[pair]:
            gain += tally.count[pair] * math.log(tally.count[pair] * size * size / count)
    return beyond_chance(gain - 0.15 * count, min(size * size - 1.0, count)) > CONVINCING
