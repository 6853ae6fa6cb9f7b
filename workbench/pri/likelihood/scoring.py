"""Scoring one mode against the excerpt, and keeping the best findings in order."""

import math

from workbench.compiled import inner
from workbench.pri.likelihood.bands import PW_MARGIN, PW_SPAN, RF_MARGIN, RF_SPAN, band_score
from workbench.pri.likelihood.catalogue import Catalogue
from workbench.pri.likelihood.cycle import unroll
from workbench.pri.likelihood.excerpt import in_bursts
from workbench.pri.likelihood.misfit import check_cycle, check_renewal
from workbench.pri.likelihood.ranges import count_guesses, freedom_cost, load_guess
from workbench.pri.likelihood.records import NONE, Misfit, Record, Records, Scratch
from workbench.pri.likelihood.refit import link_variance, refit
from workbench.pri.likelihood.renewal import first_error_us, fit_renewal, score_renewal
from workbench.pri.likelihood.segments import acquire
from workbench.pulses import Floats

CONTENDING_SHARE, CONTENDING_MARGIN = 0.6, 10.0  # A first look this near the best so far is refitted.
PACE = 0.4  # A mode that gains less than this share of the best one's gain a pulse is not followed further.
WORTH_CHECKING = 2.0  # A score under this is no match anyway.
MOST_COUNTS = 64  # Tried for one level of a dwell.


@inner
def first_look(scratch: Scratch, catalogue: Catalogue, mode: Record, auditions: int, bar: float) -> float:
    """A quick score, with assumed noise. Leaves the best choice from the mode's ranges in hand."""
    guesses = count_guesses(scratch, catalogue, mode)
    best, chosen, score = -math.inf, NONE, -math.inf
    for turn in range(guesses + 1):
        if turn == guesses and chosen in (NONE, guesses - 1):
            break
        if mode.ranged:
            load_guess(scratch, catalogue, mode, turn if turn < guesses else chosen, guesses)
        if mode.renewal:
            score = score_renewal(scratch, 1.0, first_error_us(scratch.cycle), mode.deviation)
        else:
            acquire(scratch, auditions, PACE * bar / scratch.excerpt.count, in_bursts(scratch.excerpt))
            score = scratch.fits[0].score
        if score > best:
            best, chosen = score, turn
    return best


@inner
def second_look(
    scratch: Scratch, catalogue: Catalogue, mode: Record, auditions: int, score: float, bar: float
) -> None:
    """Fit the noise, and any counts that are ranges."""
    if mode.renewal:
        fit_renewal(scratch, score)
        return
    if score < CONTENDING_SHARE * bar - CONTENDING_MARGIN:
        return
    cycle, fit = scratch.cycle, scratch.fits[0]
    if fit.bridging:
        scratch.fits[1] = scratch.fits[0]
        acquire(scratch, auditions, 0.0, False)
        if scratch.fits[1].score > fit.score:
            scratch.fits[0] = scratch.fits[1]
    for level in range(cycle.levels):
        fewest, most = catalogue.repeats[mode.first_level + level, 0], cycle.repeats[level]
        if fewest < most:
            best, chosen, stride = fit.score, most, (most - fewest) // MOST_COUNTS + 1
            for count in range(fewest, most + stride, stride):
                cycle.repeats[level] = count if count < most else chosen
                unroll(cycle)
                acquire(scratch, auditions, 0.0, fit.bridging != 0)
                if fit.score > best:
                    best, chosen = fit.score, cycle.repeats[level]
    if fit.hits:
        refit(scratch, catalogue, mode)


@inner
def report(
    findings: Records,
    scratch: Scratch,
    catalogue: Catalogue,
    mode: Record,
    number: int,
    rf_mhz: Floats,
    pw_us: Floats,
) -> bool:
    """Put the fit in hand in its place among the findings. Gives whether it now leads."""
    excerpt, fit, bands = scratch.excerpt, scratch.fits[0], catalogue.bands
    timing = fit.score - (freedom_cost(scratch, catalogue, mode) if mode.ranged else 0.0)
    rf, wrong_rf = band_score(excerpt, fit, rf_mhz, bands[mode.first_rf : mode.first_pw], RF_MARGIN, RF_SPAN)
    pw, wrong_pw = band_score(excerpt, fit, pw_us, bands[mode.first_pw : mode.stop_pw], PW_MARGIN, PW_SPAN)
    place = _make_room(findings, number, timing + rf + pw)
    if place == NONE:
        return False

    found = findings[place]
    found.mode, found.score = number, timing + rf + pw
    found.timing_score, found.rf_score, found.pw_score = timing, rf, pw
    found.explained, found.missing, found.clock = fit.explained, fit.missing, fit.clock
    found.toa_error_us = math.sqrt(fit.error_var if mode.renewal else link_variance(fit, False) / 2)
    if mode.deviation:
        found.toa_error_us = math.nan  # Jitter hides it.
    found.misfit = Misfit.OUT_OF_BAND.value if wrong_rf or wrong_pw else Misfit.NONE.value
    if place == 0 and timing > WORTH_CHECKING and not found.misfit:
        found.misfit = check_renewal(scratch, mode) if mode.renewal else check_cycle(scratch, mode)
    return place == 0


@inner
def _make_room(findings: Records, number: int, score: float) -> int:
    """Free the place for a score, by dropping the mode's earlier finding or the last. NONE if it has none."""
    place = 0
    while place < len(findings) - 1 and findings[place].mode != number:
        place += 1
    if not score > findings[place].score:
        return NONE
    while place and score > findings[place - 1].score:
        findings[place] = findings[place - 1]
        place -= 1
    return place
