"""The search for the pattern that best explains an excerpt.

Several cheap methods make guesses. Each guess is fitted in the same way, and the fit with most evidence wins.
"""

import math
from collections.abc import Iterable

from workbench.pri.estimation.alignment import Reception, align
from workbench.pri.estimation.dwells import dwells_in_cycle, dwells_in_train, shift_switches
from workbench.pri.estimation.excerpt import Excerpt
from workbench.pri.estimation.fitting import Fit, best_of, fit_shape, loose
from workbench.pri.estimation.folding import fold_frame, refold
from workbench.pri.estimation.frames import likely_frames
from workbench.pri.estimation.jitter import fit_jitter
from workbench.pri.estimation.repeats import longer_cycles, shorter_cycles
from workbench.pri.estimation.shapes import Shape
from workbench.pri.estimation.shuffles import fit_shuffle
from workbench.pri.estimation.waves import waves_in_cycle, waves_in_train

LEAST_EVIDENCE = 7.0  # Nats: random pulses reach this less than once in a thousand.
FRAMES_TRIED = 8
FRAMES_FITTED = 2
SETTLED_CYCLES = 4  # A cycle followed without a break this many times round, and closely, has no rival.
SETTLED_NOISE = 0.03  # Of the mean interval.
SETTLED_HEARD = 0.35
GUESSED_ERRORS = (0.002, 0.012)  # Of the spacing: TOA errors to try when no fit has measured one.


def search(excerpt: Excerpt) -> Fit | None:
    """The best fit, however weak. Believe it only with LEAST_EVIDENCE."""
    best = _from_frames(excerpt)
    if best and is_settled(excerpt, best):
        return best
    best = best_of(best, from_neighbours(excerpt, best))
    if best and is_settled(excerpt, best):
        return best
    best = best_of(best, fit_shuffle(excerpt, best))
    return best_of(best, fit_jitter(excerpt, best))


def is_settled(excerpt: Excerpt, fit: Fit) -> bool:
    error_us, jitter, heard, *_ = fit.reception
    unbroken = (
        fit.starts <= excerpt.bursts and fit.path.steps.sum() * fit.mean_us > 0.85 * excerpt.listened_us
    )
    close = not jitter and error_us < SETTLED_NOISE * fit.mean_us and heard > SETTLED_HEARD
    return unbroken and close and fit.cycles >= SETTLED_CYCLES and fit.evidence > 3 * LEAST_EVIDENCE


def improve(excerpt: Excerpt, fit: Fit) -> Fit:
    """The best of this fit and the shapes that it suggests."""
    if fit.shape.kind in ("fixed", "staggered"):
        fit = refold(excerpt, fit)
        fit = _best_with(excerpt, fit, shorter_cycles(fit), fit.reception)
        for shape in longer_cycles(excerpt, fit):
            if longer := fit_shape(excerpt, shape, fit.reception):
                fit = best_of(fit, _simplest(excerpt, longer)) or fit
        fit = _simplest(excerpt, fit)
    return shift_switches(excerpt, fit) if fit.shape.kind == "dwell" else fit


def from_neighbours(excerpt: Excerpt, rival: Fit | None) -> Fit | None:
    """Dwells and waves show in how each interval relates to the next, even before they repeat."""
    errors_us = [max(error * excerpt.spacing_us, excerpt.step_us / 2) for error in GUESSED_ERRORS]
    if rival and not rival.reception.jitter:
        errors_us = [1.3 * rival.reception.error_us]
    best = None
    for error_us in errors_us:
        for shape in dwells_in_train(excerpt, error_us):
            best = best_of(
                best, fit_shape(excerpt, shape, loose(excerpt, error_us, 0.001), best_of(best, rival))
            )
    for shape in waves_in_train(excerpt.toa_us):
        best = best_of(
            best, fit_shape(excerpt, shape, loose(excerpt, errors_us[-1], 0.02), best_of(best, rival))
        )
    return best and improve(excerpt, best)


def _from_frames(excerpt: Excerpt) -> Fit | None:
    guesses, best = [], None
    for rank, frame in enumerate(likely_frames(excerpt, FRAMES_TRIED)):
        if not (guess := fold_frame(excerpt, frame)):
            continue
        shape, reception = guess
        if rank == 0:  # Most often the first is right, and the others need no look.
            best = (fit := fit_shape(excerpt, shape, reception)) and improve(excerpt, fit)
            if best and is_settled(excerpt, best):
                return best
        else:
            cost = len(shape.cycle_us) * math.log(shape.cycle_us.mean() / reception.error_us)
            guesses.append((align(excerpt.toa_us, shape.cycle_us, reception)[1] - cost, guess))
    for _, guess in sorted(guesses, key=lambda scored: -scored[0])[:FRAMES_FITTED]:
        if fit := fit_shape(excerpt, *guess, best):
            best = best_of(best, improve(excerpt, fit))
        if best and is_settled(excerpt, best):
            break
    return best


def _simplest(excerpt: Excerpt, fit: Fit) -> Fit:
    """A dwell or a wave in place of a stagger that spells one out."""
    if fit.shape.kind != "staggered":
        return fit
    cycle_us, (error_us, jitter, heard, *_) = fit.shape.cycle_us, fit.reception
    doubt_us = math.hypot(error_us, jitter * fit.mean_us) * min(1.0, 1.5 / math.sqrt(heard * fit.cycles))
    shapes = [*waves_in_cycle(cycle_us), *dwells_in_cycle(cycle_us, doubt_us)]
    reception = fit.reception._replace(jitter=max(jitter, doubt_us / fit.mean_us))
    return _best_with(excerpt, fit, shapes, reception)


def _best_with(excerpt: Excerpt, fit: Fit, shapes: Iterable[Shape], reception: Reception) -> Fit:
    for shape in shapes:
        fit = best_of(fit, fit_shape(excerpt, shape, reception, fit)) or fit
    return fit
