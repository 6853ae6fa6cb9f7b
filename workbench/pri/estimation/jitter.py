"""A jittered PRI: its mean, and the width and shape of its spread.

The edges of a uniform spread place its mean several times better than the average interval does.
"""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from workbench.pri.estimation.alignment import Reception
from workbench.pri.estimation.excerpt import Excerpt
from workbench.pri.estimation.fitting import NOISE_COST, Fit
from workbench.pri.estimation.renewal import REACH, clutter_rate, link_density, renewal_evidence, renewal_path
from workbench.pri.estimation.shapes import free
from workbench.pulses import Floats

BINS = 4096  # A third of a percent each.
WIDTH_STEP = 1.03  # Widths lie on a ladder, so that their densities can be kept.
NARROWEST, WIDEST = 0.008, 0.33  # Standard deviations. Narrower jitter is fitted with TOA error, on one path.
HEARD = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.95, 0.99)
BLURS = (0.002, 0.006, 0.012, 0.025)
MEANS = np.geomspace(0.28, 3.2, 40)  # In mean spacings: from 70% lost, to two false pulses for each true one.
FIRST_WIDTHS = (0.05, 0.14)
FIRST_HEARD = (0.5, 0.8)
GAUSSIAN_COST = 1.5  # Nats: uniform jitter is the usual kind.
SEARCH_COST = 5.0  # Nats to state the mean and the width.
HOPELESS = -3.0  # Nats at the first look.


class Spread(NamedTuple):
    mean_us: float
    rung: int
    """The standard deviation, as a power of WIDTH_STEP."""
    heard: float
    blur: float = BLURS[1]
    gaussian: bool = False

    @property
    def deviation(self) -> float:
        return WIDTH_STEP**self.rung


def fit_jitter(excerpt: Excerpt, rival: Fit | None) -> Fit | None:
    """The best jittered PRI, unless it is plainly no match for the rival."""
    spread, evidence = _best(
        excerpt,
        [
            Spread(mean * excerpt.spacing_us, _rung(width), heard, BLURS[-1])
            for mean in MEANS.tolist()
            for width in FIRST_WIDTHS
            for heard in FIRST_HEARD
            if heard < 1.25 * mean
        ],
    )
    if evidence < HOPELESS or (rival and 3 * evidence + 20 < rival.evidence):
        return None
    for stride in (6, 3, 1):
        spread = _climb(excerpt, spread, stride)
    bell = _climb(excerpt, spread._replace(gaussian=True), 2)
    if _evidence(excerpt, bell) > _evidence(excerpt, spread) + GAUSSIAN_COST:
        spread = bell
    return _as_fit(excerpt, spread)


def _climb(excerpt: Excerpt, spread: Spread, stride: int) -> Spread:
    """The best value of each field in turn."""
    shifts = np.arange(-4, 5) * stride * spread.deviation / 30
    spread, _ = _best(
        excerpt, [spread._replace(mean_us=spread.mean_us * (1 + shift)) for shift in shifts.tolist()]
    )
    spread, _ = _best(excerpt, [spread._replace(heard=heard) for heard in HEARD])
    spread, _ = _best(excerpt, [spread._replace(rung=rung) for rung in _rungs(spread, stride)])
    return _best(excerpt, [spread._replace(blur=blur) for blur in BLURS])[0]


def _as_fit(excerpt: Excerpt, spread: Spread) -> Fit:
    """The mean and width averaged over the likelihood, which is too rough for its peak to be trusted."""
    shifts = np.arange(-6, 7) * spread.deviation * min(0.06, 0.35 / math.sqrt(len(excerpt)))
    nearby = [
        spread._replace(mean_us=spread.mean_us * (1 + shift), rung=rung)
        for rung in _rungs(spread, 1)[1:-1]
        for shift in shifts.tolist()
    ]
    evidences = np.array([_evidence(excerpt, other) for other in nearby])
    weights = np.exp(evidences - evidences.max())
    values = np.array([(other.mean_us, other.deviation) for other in nearby])
    mean_us, deviation = np.average(values, 0, weights)
    clutter_per_us = clutter_rate(excerpt, mean_us, spread.heard)
    path = renewal_path(excerpt, _density(*spread[1:]), mean_us, clutter_per_us)
    return Fit(
        shape=replace(free(np.array([mean_us])), kind="jittered"),
        path=path,
        reception=Reception(math.nan, deviation, spread.heard, clutter_per_us),
        evidence=evidences.max() - SEARCH_COST - NOISE_COST,
        doubt_us=math.sqrt(np.average((values[:, 0] - mean_us) ** 2, 0, weights)) + 1e-4 * mean_us,
        rates=np.ones(1),
        gaussian=spread.gaussian,
    )


def _best(excerpt: Excerpt, spreads: list[Spread]) -> tuple[Spread, float]:
    return max(((spread, _evidence(excerpt, spread)) for spread in spreads), key=lambda scored: scored[1])


def _evidence(excerpt: Excerpt, spread: Spread) -> float:
    clutter_per_us = clutter_rate(excerpt, spread.mean_us, spread.heard)
    return renewal_evidence(excerpt, _density(*spread[1:]), spread.mean_us, clutter_per_us)


def _rung(deviation: float) -> int:
    return round(math.log(deviation, WIDTH_STEP))


def _rungs(spread: Spread, stride: int) -> list[int]:
    rungs = range(spread.rung - 4 * stride, spread.rung + 5 * stride, stride)
    return [rung for rung in rungs if NARROWEST < WIDTH_STEP**rung < WIDEST]


@lru_cache(maxsize=2048)
def _density(rung: int, heard: float, blur: float, gaussian: bool) -> Floats:
    bin_size = REACH / BINS
    offsets, deviation = np.abs(np.arange(2 * BINS // REACH) * bin_size - 1), WIDTH_STEP**rung
    if gaussian:
        chances = np.exp(-0.5 * (offsets / deviation) ** 2)
    else:
        chances = np.clip((math.sqrt(3) * deviation - offsets) / bin_size + 0.5, 0, 1)
    return link_density(np.append(chances / chances.sum(), np.zeros(BINS - len(chances))), heard, blur)
