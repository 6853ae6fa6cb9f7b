"""Least squares on the times between pulses, which tells TOA error from jitter.

TOA error lengthens one link as much as it shortens the next. Jitter belongs to one link and accumulates. So the
links' covariance is tridiagonal, and one pass whitens them.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.compiled import kernel
from workbench.pulses import Floats

JITTER_SHARES = np.array([0.0, 0.002, 0.02, 0.1, 0.3, 0.6, 0.85, 0.97, 0.999])  # Of the variance.
JITTER_COST = 5.0  # Nats that jitter must earn before it is believed.


class Links(NamedTuple):
    """Times between pulses, less what a pattern expects."""

    residual_us: Floats
    joined: NDArray[np.bool_]
    """Whether each link starts at the pulse where the one before it ends."""
    exposure: Floats
    """The sum of the squares of its intervals, in mean intervals: jitter's variance grows with that."""


class Timing(NamedTuple):
    corrections: Floats
    doubts: Floats
    """The standard error of each correction."""
    error_us: float
    jitter_us: float
    """The standard deviation of an interval of mean length."""
    evidence: float
    """The log density of the links, with the corrections integrated out."""


def fit_timing(links: Links, design: Floats, priors: Floats, guess_us: float, floor_us: float) -> Timing:
    """Fit residual = design @ corrections. `priors` are the corrections' standard deviations beforehand.

    `guess_us` is a rough size of the noise, and no fit earns anything by bringing it under `floor_us`.
    """
    columns = np.column_stack([design * priors, links.residual_us])
    share = 0.0
    for _ in range(3):
        white = columns.copy()
        log_volume = _whiten(white, links.joined, links.exposure, share)
        products = white.T @ white
        normal = products[:-1, :-1] + guess_us**2 * np.eye(len(priors))
        inverse = np.linalg.inv(normal)
        solution = inverse @ products[:-1, -1]
        left_us = columns[:, -1] - columns[:, :-1] @ solution
        fitted, share = share, JITTER_SHARES[_best_share(left_us, links.joined, links.exposure, floor_us)]
        if share == fitted:
            break
    count, freedom = len(white), max(len(white) - len(priors), 1)
    variance = max(np.square(white[:, -1] - white[:, :-1] @ solution).sum() / freedom, floor_us**2)
    occam = np.linalg.slogdet(normal)[1] - len(priors) * math.log(min(variance, guess_us**2))
    evidence = -0.5 * (count * math.log(2 * math.pi * variance) + freedom + occam) - log_volume
    return Timing(
        corrections=solution * priors,
        doubts=np.sqrt(np.abs(inverse.diagonal()) * variance) * priors,
        error_us=math.sqrt(variance * (1 - fitted)),
        jitter_us=math.sqrt(variance * fitted),
        evidence=evidence - (JITTER_COST if fitted else 0),
    )


@kernel
def _whiten(columns: Floats, joined: NDArray[np.bool_], exposure: Floats, share: float) -> float:
    """Divide by the covariance's Cholesky factor, in place, and return the log of its determinant."""
    log_volume, diagonal = 0.0, 1.0
    for link in range(len(columns)):
        below = (share - 1) / diagonal if joined[link] else 0.0
        diagonal = math.sqrt(2 * (1 - share) + share * exposure[link] - below**2)
        log_volume += math.log(diagonal)
        for column in range(columns.shape[1]):
            columns[link, column] = (columns[link, column] - below * columns[link - 1, column]) / diagonal
    return log_volume


@kernel
def _best_share(left_us: Floats, joined: NDArray[np.bool_], exposure: Floats, floor_us: float) -> int:
    count, best, least = len(left_us), 0, math.inf
    white = np.empty((count, 1))
    for choice in range(len(JITTER_SHARES)):
        for link in range(count):
            white[link, 0] = left_us[link]
        cost, squares = _whiten(white, joined, exposure, JITTER_SHARES[choice]), 0.0
        for link in range(count):
            squares += white[link, 0] ** 2
        cost += 0.5 * count * math.log(max(squares / count, floor_us**2)) + (JITTER_COST if choice else 0.0)
        if cost < least:
            best, least = choice, cost
    return best
