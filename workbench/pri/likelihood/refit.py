"""Measuring the noise on a loose fit, and tracking again with it. Nobody knows it in advance."""

import math

from workbench.compiled import inner
from workbench.pri.likelihood.catalogue import Catalogue
from workbench.pri.likelihood.cycle import LEAST_ERROR, MOST_ERROR, unroll
from workbench.pri.likelihood.records import Record, Scratch
from workbench.pri.likelihood.segments import clear, conclude, extend

ATTEMPTS = 6
MOST_WALK = 0.004  # Of each interval. A radar that wanders more is jittered, and its mode must say so.
OUTLIER = 3.2**2  # In variances: such a link probably ends on clutter.
RUN = 8  # Links. TOA errors cancel along a run, and wander adds up.
WANDERING = 1.8  # The ratio of a run's variance to a link's that shows wander.
SAME_NOISE = 1.3  # Variances within this ratio score alike.
LEVEL_COST = 3.0  # Choosing a typed level's missing figures.


@inner
def refit(scratch: Scratch, catalogue: Catalogue, mode: Record) -> None:
    """Improve the fit in hand. Estimates that leave outliers out take turns with ones that keep them."""
    fit, spare, cycle = scratch.fits[0], scratch.fits[1], scratch.cycle
    spare.error_var, spare.walk_var, spare.bridging = fit.error_var, fit.walk_var, fit.bridging
    moved = _adjust_levels(scratch, catalogue, mode)
    if moved:
        _retrace(scratch)
    idle = 0
    for attempt in range(ATTEMPTS):
        error_var, walk_var = _measure_noise(fit, cycle, attempt % 2 == 0)
        if _alike(fit, error_var, walk_var) or _alike(spare, error_var, walk_var):
            idle += 1
            if idle == 2:
                break
        else:
            spare.error_var, spare.walk_var, idle = error_var, walk_var, 0
            _retrace(scratch)
    fit.score -= LEVEL_COST * moved


@inner
def link_variance(fit: Record, trimmed: bool) -> float:
    limit, variance, counted = math.inf, 0.0, -1
    for _ in range(12 if trimmed else 1):
        total, count = 0.0, 0
        for link in range(fit.links):
            square = fit.link_error_us[link] ** 2
            total, count = total + (square if square <= limit else 0.0), count + (square <= limit)
        if count == counted:
            break
        variance, counted = total / max(count - 1, 1), count
        limit = OUTLIER * variance
    return variance


@inner
def _measure_noise(fit: Record, cycle: Record, trimmed: bool) -> tuple[float, float]:
    """The variance of a TOA, and that of an interval's wander as a fraction of it."""
    run_us = runs = slots = 0.0
    for link in range(fit.links):
        run_us += fit.link_error_us[link] - (fit.link_error_us[link - RUN] if link >= RUN else 0.0)
        runs += run_us**2 / fit.links
        slots += min(fit.slot[fit.link_to[link]] - fit.slot[fit.link_from[link]], RUN) / fit.links
    whole_var, exposure = link_variance(fit, False), slots * cycle.mean_us**2
    variance = link_variance(fit, trimmed)

    walk_var = cycle.deviation**2
    if runs > WANDERING * max(whole_var, RUN * walk_var * exposure):
        walk_var += min(min((runs - whole_var) / (RUN - 1), variance) / exposure, MOST_WALK**2)
    error_var = max(variance - walk_var * exposure, 0.1 * variance) / 2
    error_var = min(max(error_var, (LEAST_ERROR * cycle.mean_us) ** 2), (MOST_ERROR * cycle.mean_us) ** 2)
    return error_var, walk_var


@inner
def _alike(fit: Record, error_var: float, walk_var: float) -> bool:
    return bool(
        max(error_var, fit.error_var) <= SAME_NOISE * min(error_var, fit.error_var)
        and max(walk_var, fit.walk_var) <= SAME_NOISE * min(walk_var, fit.walk_var)
    )


@inner
def _retrace(scratch: Scratch) -> None:
    """Track each segment again, with the spare's noise, and keep whichever fit is better."""
    excerpt, cycle, fit, spare = scratch.excerpt, scratch.cycle, scratch.fits[0], scratch.fits[1]
    clock_var = 4 * (2 * spare.error_var / cycle.mean_us**2 + spare.walk_var) / fit.hits
    spare.start_clock, spare.start_var = fit.clock, min(clock_var, cycle.slack**2 / 2)
    clear(spare, excerpt)
    anchor, least_us = 0, math.inf
    for link in range(fit.links):
        # The anchor must not be clutter, so it is a pulse whose links on both sides are accurate.
        pulse = fit.link_to[link]
        last = link + 1 == fit.links or fit.link_from[link + 1] != pulse
        error_us = abs(fit.link_error_us[link]) + (
            cycle.mean_us if last else abs(fit.link_error_us[link + 1])
        )
        if error_us < least_us:
            anchor, least_us = int(pulse), error_us
        if last:
            if spare.segment[anchor] == 0:
                extend(spare, scratch.trail, excerpt, cycle, anchor, int(fit.position[anchor]))
            least_us = math.inf
    conclude(spare, excerpt, cycle)
    if spare.score > fit.score:
        scratch.fits[0] = scratch.fits[1]


@inner
def _adjust_levels(scratch: Scratch, catalogue: Catalogue, mode: Record) -> int:
    """Move the levels to where they were heard, within their ranges and rounding, if that pays.

    Gives the number of levels moved.
    """
    fit, cycle, tally = scratch.fits[0], scratch.cycle, scratch.tally
    if cycle.levels == 1:
        return 0
    for level in range(cycle.levels):
        tally.count[level] = tally.total[level] = 0.0
    before = counted = 0.0
    for link in range(fit.links):
        if fit.slot[fit.link_to[link]] - fit.slot[fit.link_from[link]] == 1:
            level = cycle.level[fit.position[fit.link_from[link]]]
            tally.count[level] += 1
            tally.total[level] += fit.link_error_us[link]
            before, counted = before + fit.link_error_us[link] ** 2, counted + 1

    after = before
    for level in range(cycle.levels):
        row, level_us = mode.first_level + level, cycle.level_us[level]
        shift_us = tally.total[level] / max(tally.count[level], 1.0)
        margin_us = 2 * mode.rounding * cycle.mean_us
        if catalogue.levels_us[row, 0] < catalogue.levels_us[row, 1]:
            margin_us = cycle.slack * level_us
        low_us, high_us = catalogue.levels_us[row, 0] - margin_us, catalogue.levels_us[row, 1] + margin_us
        shift_us = min(max(shift_us, low_us - level_us), high_us - level_us)
        after -= shift_us * (2 * tally.total[level] - shift_us * tally.count[level])
        tally.total[level] = shift_us
    freedom = counted - cycle.levels
    if before == 0 or freedom * math.log(before / max(after, 1e-6 * before)) / 2 < LEVEL_COST * cycle.levels:
        return 0
    for level in range(cycle.levels):
        cycle.level_us[level] += tally.total[level]
    unroll(cycle)
    return int(cycle.levels)
