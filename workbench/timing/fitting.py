"""Fitting a cycle: follow it, measure the path, and follow again with what was measured.

A fit keeps two sets of values. Those that it follows with stay within what the mode allows. Those that it
measured lie wherever the triggers put them, and a verdict asks how far outside that is.
"""

import math

from workbench.compiled import inner, kernel
from workbench.pulses import Floats
from workbench.timing.evidence import clamp, quick_log
from workbench.timing.following import (
    EXACTLY,
    USUAL_SHARE,
    follow,
    forgets_phase,
    phase_held_us,
    starts_afresh,
)
from workbench.timing.records import LONGEST_LINK, Record, Scratch
from workbench.timing.survey import SILENCE

FINEST = 0.002  # Of an interval. Every real radar strays this much from any model, so finer earns nothing.
FIRST_ERRORS = (0.007, 0.02, 0.007)  # Of the pace: the TOA error to start from, in each look.
# Likewise: beyond which it grows less likely, and the most that is fitted.
USUAL_ERROR, MOST_ERROR = (0.015, 0.05)
FIRST_SHARE, SHARE_STEP = 0.66, 0.15  # Of the triggers, that are taken to be the radar's.
RARELY = 0.01  # Before they are measured, the share of links that are fades or slips.
FADE = 4  # Intervals. A longer link is a fade of the beam, or a receiver that listens elsewhere.
OUTLIER = 12.0  # Variances. Such a link ends on clutter, or has a level that varies by itself.
MOST_VARIED, FURTHEST_STRAY = 0.12, 0.35  # Of a level: by how much it may vary, and slip yet be that level.
OTHER_UNIT = 0.009  # The most by which the unit on which a mode was measured is taken to be off.
VALUE_COST = 3.0  # Choosing a value to suit the triggers.
MOST_PASSES = 6
TRIAL = 48  # Triggers. So many show the noise and the clock, and whether a cycle is worth following further.


@kernel
def fit_cycle(fit: Record, scratch: Scratch, trial: int, least_gain: float) -> None:
    """Fit the cycle, whose levels have their first values.

    It is tried on `trial` triggers from the middle, and given up if it gains under `least_gain` on each.
    """
    triggers = scratch.triggers
    _summarise(fit)
    fit.error_var = (FIRST_ERRORS[fit.look] * fit.pace_us) ** 2 + triggers.step_us**2 / 8
    fit.converged, fit.least_gain = False, math.inf
    fit.fading = fit.slipping = RARELY / (3 if _is_blurred(fit, triggers) else 1)
    fit.clock, fit.clock_var, fit.cost, fit.fade_cost = 1.0, 1.0, 0.0, 0.0
    fit.jitter_var, fit.jitter_var_error, fit.link_var, fit.likeness = fit.jitter**2, 1.0, 0.0, 0.0
    share, heard, earlier, step = FIRST_SHARE, 1.0, -math.inf, 0.0
    _assume_share(fit, triggers, share, True)
    if triggers.count > 1.5 * trial and (least_gain > -math.inf or not _is_blurred(fit, triggers)):
        first = (triggers.count - trial) // 2
        follow(fit, scratch, first, first + trial, earlier)
        fit.least_gain = fit.score / trial
        if fit.score < least_gain * trial:
            fit.score = min(fit.score, fit.score * triggers.count / trial)
            return
        if fit.score > trial / 2:
            _measure_losses(fit, triggers, scratch.chance)
            _measure_timing(fit, triggers)
    for turn in range(MOST_PASSES):
        if not follow(fit, scratch, 0, triggers.count, earlier):
            if turn > 1 or not step:
                break
            share, step = share - step, -step
        elif fit.links < 2 or fit.score < least_gain * triggers.count or fit.score < earlier + 0.5:
            break
        else:
            earlier, heard, fit.least_gain = (
                fit.score,
                fit.heard,
                min(fit.least_gain, fit.score / triggers.count),
            )
            expected = _measure_losses(fit, triggers, scratch.chance)
            # A better level may also mend each slip that the worse one caused.
            expected += _measure_timing(fit, triggers) * (1 + count_slips(fit, triggers))
            if _is_blurred(fit, triggers) and fit.clutter > 2 * RARELY + 1 / triggers.count:
                step = step or math.copysign(SHARE_STEP, 1 - fit.clutter - SHARE_STEP - share)
            elif expected < 1 + 0.05 * fit.score:
                break
        if step:  # Under wide jitter the path takes in clutter, so the share is found by trying.
            if not SHARE_STEP < share + step < 1:
                break
            share += step
            _assume_share(fit, triggers, share, False)
    if step and fit.links > 1:
        fit.heard = heard
    _charge(fit, triggers)


@kernel
def converge(fit: Record, scratch: Scratch) -> None:
    """Take the passes that fitting left out for gaining little. They matter only where two fits are close."""
    triggers = scratch.triggers
    for _ in range(0 if fit.converged else MOST_PASSES):
        earlier = fit.score + fit.cost
        if not follow(fit, scratch, 0, triggers.count, earlier):
            break
        if fit.links < 2 or _is_blurred(fit, triggers) or fit.score < earlier + 0.5:
            fit.score -= fit.cost
            break
        _measure_losses(fit, triggers, scratch.chance)
        _measure_timing(fit, triggers)
        _charge(fit, triggers)
    fit.converged = True


@inner
def _charge(fit: Record, triggers: Record) -> None:
    """Take the cost of the levels from the score, and that of noise which is worse than usual."""
    usual_var, explained = (
        (USUAL_ERROR * fit.pace_us) ** 2 + triggers.step_us**2 / 3,
        max(fit.hits, 1) / triggers.count,
    )
    fit.cost += 2 * math.log(max(fit.error_var / usual_var, 1.0))
    fit.cost -= 3 * math.log(min(fit.heard / USUAL_SHARE, 1.0) * min(explained / USUAL_SHARE, 1.0))
    fit.score -= fit.cost


@inner
def _is_blurred(fit: Record, triggers: Record) -> bool:
    """Whether jitter is so wide that clutter often falls where a trigger is due."""
    return bool(
        fit.jitter * fit.mean_us > 2 * USUAL_ERROR * triggers.gap_us and fit.mean_us < FADE * triggers.gap_us
    )


@inner
def _assume_share(fit: Record, triggers: Record, share: float, roughly: bool) -> None:
    """Take this share of the triggers to be the radar's. Its rate then says how many of its own are heard."""
    fit.heard = min(share * fit.mean_us / triggers.gap_us, 1 - RARELY)
    fit.clutter = 1 - fit.heard * triggers.gap_us / fit.mean_us
    if roughly and not _is_blurred(fit, triggers):
        least = 0.0 if forgets_phase(fit) else USUAL_SHARE  # An exact cycle is found even so.
        fit.heard, fit.clutter = clamp(fit.heard, least, share + SHARE_STEP), 1 - share


@inner
def _summarise(fit: Record) -> None:
    frame_us = squares = intervals = pulse_rate = logs = 0.0
    fit.shortest_us = math.inf
    for level in fit.level[: fit.size]:
        count = (level.fewest + level.most) / 2
        frame_us, squares = frame_us + count * level.value_us, squares + count * level.value_us**2
        intervals, pulse_rate = intervals + count, pulse_rate + count / level.value_us
        logs += count * quick_log(level.value_us)
        level.position, fit.shortest_us = int(intervals) - 1, min(fit.shortest_us, level.value_us)
    fit.intervals, fit.mean_us = int(intervals), frame_us / intervals
    fit.level_var = max(squares / intervals - fit.mean_us**2, 0.0)
    # A long rest makes no error larger, nor a short gap smaller.
    fit.pace_us = min(fit.mean_us, max(1.5 * intervals / pulse_rate, math.exp(logs / intervals) / 1.5))


@inner
def _measure_losses(fit: Record, triggers: Record, chance: Floats) -> float:
    """Fit the shares of losses, fades, slips and clutter. Gives about what the next pass gains by that."""
    fades = sent = slips = doubtful = fit.fade_cost = 0.0
    held_us = phase_held_us(fit, triggers)
    for place in range(fit.links):
        steps = fit.link[place].steps
        faded = fit.fading / LONGEST_LINK / chance[EXACTLY, steps] if steps > 2 else 0.0
        fit.fade_cost -= faded * quick_log(chance[EXACTLY, steps]) if steps > FADE else 0.0
        # Under wide jitter, the path takes in clutter for triggers that were lost.
        doubtful += (1 - fit.heard) / (
            1 - fit.heard + fit.link[place].odds / chance[EXACTLY, steps] * fit.heard / fit.clutter
        )
        fades, sent = fades + faded, sent + (1 - faded) * steps
        slips += place and starts_afresh(fit, place) and _silence_us(fit, triggers, place) < held_us
    fit.certainty = 1 - doubtful / fit.links
    heard = (fit.links - fades + 1) / (sent + 2)
    clutter = (fit.tried - fit.hits + 1) / (fit.tried + 2)
    gain = (
        sent * (heard - fit.heard) ** 2 / heard / (1 - fit.heard)
        + fit.tried * (clutter - fit.clutter) ** 2 / fit.clutter
    )
    fit.heard, fit.clutter = heard, clutter
    fit.fading, fit.slipping = (
        (fades + 0.5) / (fit.links + 0.5 / RARELY),
        (slips + 0.5) / (fit.links + 0.5 / RARELY),
    )
    return float(gain / 2)


@inner
def _silence_us(fit: Record, triggers: Record, place: int) -> float:
    """The longest silence between a link and the one before it, or 0."""
    longest_us = 0.0
    for trigger in range(fit.link[place - 1].end + 1, fit.link[place].start + 1):
        longest_us = max(longest_us, triggers.sparse_us[trigger])
    return longest_us if longest_us > triggers.gap_us else 0.0


@inner
def count_slips(fit: Record, triggers: Record) -> int:
    """How often the path starts afresh, where it should have kept its phase."""
    rests, held_us, slips = False, phase_held_us(fit, triggers), 0
    for level in fit.level[: fit.size]:
        rests |= level.value_us > SILENCE * triggers.gap_us
    for place in range(1, fit.links):
        if starts_afresh(fit, place):
            apart_us = triggers.toa_us[fit.link[place].start] - triggers.toa_us[fit.link[place - 1].end]
            slips += apart_us < held_us and (rests or not _silence_us(fit, triggers, place))
    return slips


@inner
def _taken_us(link: Record, triggers: Record) -> float:
    return float(triggers.toa_us[link.end] - triggers.toa_us[link.start])


@inner
def _exposure(fit: Record, link: Record) -> float:
    """The variance that jitter gives the link, against that which it gives one interval of the pace."""
    return float((link.span_us / fit.pace_us) ** 2 / link.steps)


@inner
def _is_steady(fit: Record, link: Record) -> bool:
    """Whether the link tells of the clock and the common noise."""
    known = link.steps == 1 or not fit.random_order
    return bool(
        known and link.span_us < FADE * link.steps * fit.pace_us and not fit.level[link.level].own_var
    )


@inner
def _measure_timing(fit: Record, triggers: Record) -> float:
    """Fit the clock, the levels and the noise. Gives about what the next pass gains by that."""
    taken_us, span_us, least_var = 0.0, 0.0, triggers.step_us**2 / 12
    for link in fit.link[: fit.links]:
        if _is_steady(fit, link):
            taken_us, span_us = taken_us + _taken_us(link, triggers), span_us + link.span_us
    ratio = taken_us / span_us if span_us else 1.0
    floor_var, logs, counted = (fit.finest * fit.pace_us) ** 2 / 4 + least_var / 2, 0.0, 0
    for link in fit.link[: fit.links]:
        if _is_steady(fit, link):
            square = (_taken_us(link, triggers) - ratio * link.span_us) ** 2 / max(_exposure(fit, link), 1.0)
            logs, counted = logs + quick_log(square + floor_var), counted + 1
    # The geometric mean of the squares is little moved by outliers. For a bell, it is the variance over 3.56.
    usual_var = 3.56 * (math.exp(logs / counted) if counted else floor_var)

    before_var = 2 * fit.error_var + (max(fit.jitter, fit.finest) * fit.pace_us) ** 2
    _measure_noise(fit, triggers, ratio, usual_var, least_var)
    runs = fit.hits - fit.links
    fit.clock_var = (2 * runs * fit.error_var + fit.jitter**2 * fit.pace_us * span_us) / max(
        span_us, fit.pace_us
    ) ** 2
    gain = _move_levels(fit, ratio, usual_var)
    change = (2 * fit.error_var + (max(fit.jitter, fit.finest) * fit.pace_us) ** 2) / before_var
    return float(gain + fit.links * (change - 1 - math.log(change)) / 2)


@inner
def _measure_noise(fit: Record, triggers: Record, ratio: float, usual_var: float, least_var: float) -> None:
    """TOA error lengthens one link as much as it shortens the next. Jitter does not, and a sweep repeats.

    Also sum each level's errors: of its usual links, and of its strays, which include the slips at it.
    """
    for level in fit.level[: fit.size]:
        level.count = level.total = level.squares = level.strays = level.stray_total = level.stray_squares = (
            0.0
        )
    weights = exposures = squares = products = pairs = previous_us = 0.0
    for place in range(fit.links):
        link = fit.link[place]
        if place and starts_afresh(fit, place):
            before, level, previous_us = fit.link[place - 1], fit.level[link.start_level], 0.0
            late_us = triggers.toa_us[link.start] - triggers.toa_us[before.end] - ratio * level.value_us
            in_turn = link.start_level == (before.level + 1) % fit.size and level.most == 1
            if in_turn and abs(late_us) < FURTHEST_STRAY * level.value_us and not fit.random_order:
                level.strays, level.stray_total = level.strays + 1, level.stray_total + late_us
                level.stray_squares += late_us**2
        exposure, level = _exposure(fit, link), fit.level[link.level]
        late_us, weight = _taken_us(link, triggers) - ratio * link.span_us, 1 / max(exposure, 1.0)
        usual = late_us**2 * weight < OUTLIER * usual_var and not level.own_var
        if link.steps == 1 and usual:
            level.count, level.total, level.squares = (
                level.count + 1,
                level.total + late_us,
                level.squares + late_us**2,
            )
        elif link.steps == 1:
            level.strays, level.stray_total = level.strays + 1, level.stray_total + late_us
            level.stray_squares += late_us**2
        usual = usual and _is_steady(fit, link)
        if usual:
            weights, exposures, squares = (
                weights + weight,
                exposures + weight * exposure,
                squares + weight * late_us**2,
            )
            if previous_us and exposure < FADE:
                products, pairs = products + late_us * previous_us, pairs + 1
        previous_us = late_us * (usual and exposure < FADE)
    if weights < 2:
        return
    fit.link_var = squares / (weights - 1)
    shared = products / pairs if pairs > 2 else -fit.link_var / 2
    fit.likeness = shared / (fit.link_var + (fit.finest * fit.pace_us) ** 2)
    error_var, unit = clamp(-shared, 0.0, fit.link_var / 2), exposures / weights * fit.pace_us**2
    fit.jitter_var = (fit.link_var - 2 * error_var) / unit
    fit.jitter_var_error = 2 * fit.link_var / unit / math.sqrt(weights)
    # A path that is short, or that was chosen among much clutter, shows too little noise.
    trust = clamp(12 * fit.certainty - 10.4, 0.0, 1.0) * weights / (weights + 2)
    jitter_var = fit.jitter**2 + trust * (fit.jitter_var - fit.jitter**2) * (
        weights / (weights + TRIAL) if fit.least_jitter else 1
    )
    fit.jitter = clamp(math.sqrt(jitter_var), fit.least_jitter, fit.most_jitter)
    error_var = min(
        error_var,
        max(fit.link_var - fit.jitter**2 * unit, fit.link_var / 4) / 2,
        (fit.most_error * fit.pace_us) ** 2,
    )
    fit.error_var = max(
        fit.error_var + trust * (error_var * (1 + 4 / weights) - fit.error_var),
        least_var,
        (fit.finest * fit.shortest_us) ** 2 / 8,
    )


@inner
def _move_levels(fit: Record, ratio: float, usual_var: float) -> float:
    """Scale the levels by the clock, and move any that were plainly heard elsewhere. Gives the gain."""
    within = freedom = singles = 0.0
    for level in fit.level[: fit.size]:
        if level.count:
            within, freedom = within + level.squares - level.total**2 / level.count, freedom + level.count - 1
        singles += level.count + level.strays
    within_var = within / freedom if freedom > 3 else usual_var

    stated_us = heard_us = gain = 0.0
    fit.cost, precision = 0.0, math.sqrt(fit.clock_var) + fit.finest / 4
    for level in fit.level[: fit.size]:
        scale = max(level.value_us / fit.pace_us, 1.0) ** 2
        count, total, variance = level.count, level.total, within_var
        if count > 3 and scale > FADE:
            variance = (level.squares - total**2 / count) / (count - 1)
        elif scale > 1:
            variance = within_var + (scale - 1) * fit.jitter**2 * fit.pace_us**2
        own_var = 0.0
        if fit.size > 1 and level.strays >= max(2, 0.1 * count):
            count, total = count + level.strays, total + level.stray_total
            variance = max((level.squares + level.stray_squares - total**2 / count) / (count - 1), variance)
            widest_us = max(MOST_VARIED * level.value_us, (level.high_us - level.low_us) / 2)
            own_var = (
                min(1.5 * variance, widest_us**2)
                * (variance > 4 * scale * usual_var)
                * (level.most == 1 and not fit.random_order)
            )
        elif not count:
            own_var = level.own_var
        shift_us = total / count * (fit.size > 1) if count else 0.0
        level.heard_us = ratio * level.value_us + shift_us
        level.heard_var = (variance + 1e-18) / count if count else math.inf

        ranged = level.low_us < level.high_us
        slack = fit.slack if ranged else widest_clock(fit.slack)
        worth = shift_us**2 / (2 * level.heard_var) > (0.5 if ranged else VALUE_COST)
        value_us = level.heard_us if worth else ratio * level.value_us
        value_us = clamp(value_us, level.low_us * (1 - slack), level.high_us * (1 + slack))
        noise_var = 2 * fit.error_var + (max(fit.jitter, fit.finest) * value_us) ** 2 + own_var
        gain += count * (value_us - level.value_us) ** 2 / (2 * noise_var) + count * (
            (own_var > 0) != (level.own_var > 0)
        )
        level.value_us, level.own_var = value_us, own_var
        if ranged:  # A level that is never heard costs nothing, unless only sums of levels are heard.
            fit.cost += math.log(
                1 + (level.high_us - level.low_us) / math.sqrt(math.tau * noise_var / max(count, 1))
            ) * (count > 0 or not (singles and fit.slack))
        elif not level.own_var:
            stated_us += (count + 1e-9) * level.low_us
            heard_us += (count + 1e-9) * (level.heard_us if worth else level.heard_us - shift_us)
        fit.cost += VALUE_COST * (own_var > 0)
    fit.clock = heard_us / stated_us if stated_us else 1.0
    fit.cost += math.log(1 + fit.slack / precision) * (stated_us > 0)
    if fit.slack:
        fit.cost += VALUE_COST * clamp((abs(fit.clock - 1) - 2 * precision) / fit.slack - 1, 0.0, 1.0)
    _summarise(fit)
    return gain


@inner
def widest_clock(slack: float) -> float:
    """A mode may have been measured on a unit at one end of its tolerance, and this one be at the other."""
    return slack + min(0.9 * slack, OTHER_UNIT)
