"""The PRI model of each train, from its pulses alone."""

import math
from dataclasses import dataclass

from workbench.pri.emitter import Mode
from workbench.pri.estimation.description import mode_of, supported
from workbench.pri.estimation.excerpt import excerpt_of
from workbench.pri.estimation.search import LEAST_EVIDENCE, search
from workbench.pulses import Train, Trains

FEWEST_PULSES = 5
SEARCHED_PULSES = 500


@dataclass(frozen=True)
class Estimate:
    """What one train says of its radar. Without a mode, only `reason` is filled."""

    mode: Mode | None
    reason: str | None = None
    """Why there is no mode."""
    frame_us: float | None = None
    """The time after which the intervals repeat. None if they never do."""
    mean_interval_us: float | None = None
    explained: int = 0
    """The pulses that follow the mode."""
    missing: float | None = None
    """The share of the radar's pulses that were lost, gaps between bursts aside."""
    spurious: float | None = None
    """Other pulses for each one explained."""
    toa_error_us: float | None = None
    """The standard deviation of an arrival time. None where wide jitter hides it."""


def estimate(trains: Trains) -> list[Estimate]:
    """One estimate for each train."""
    return [_estimate(train) for train in trains]


def _estimate(train: Train) -> Estimate:
    excerpt = excerpt_of([train.toa_us[:SEARCHED_PULSES]])
    if not excerpt or len(excerpt) < FEWEST_PULSES:
        return Estimate(None, f"too few pulses: a pattern needs at least {FEWEST_PULSES} at different times")
    fit = search(excerpt)
    if not fit or fit.evidence < LEAST_EVIDENCE:
        return Estimate(None, "no pattern fits better than random pulses do")
    explained = len(fit.path.pulses)
    repeats = fit.shape.kind not in ("jittered", "shuffled")
    return Estimate(
        mode=mode_of(fit, excerpt, [train]),
        frame_us=supported(fit.shape.cycle_us.sum(), fit.doubt_us) if repeats else None,
        mean_interval_us=supported(fit.mean_us, fit.doubt_us),
        explained=explained,
        missing=round(1 - fit.reception.heard, 2),
        spurious=round(len(train) / explained - 1, 2),
        toa_error_us=None if math.isnan(fit.reception.error_us) else float(f"{fit.reception.error_us:.2g}"),
    )
