"""Cells too faint to show on any one axis, which stand out only where all the axes are taken together."""

import math

import numpy as np

from workbench.pulses import Floats, Ints

BOX = 6.0  # Measurement errors across a box, so that one box holds much of a cell.
SURROUNDINGS = 8  # Boxes across the larger box that gives the density of clutter.
LEAST_EVIDENCE = 6.0  # Log likelihood ratio, beyond what the fullest of so many boxes reaches by chance.


def crowded_places(points: Floats, errors: Floats) -> Floats:
    """A column for each box that holds far more pulses than its surroundings explain, the fullest first."""
    boxes = np.floor(points / (BOX * errors[:, None])).astype(np.int64)
    (homes, counts), (districts, totals) = _tally(boxes), _tally(boxes // SURROUNDINGS)
    expected = np.empty(len(counts))
    expected[homes] = totals[districts] / SURROUNDINGS ** len(points)
    evidence = (counts - 1) * np.log(counts / expected) - counts
    crowded = np.flatnonzero((counts > 3) & (evidence > LEAST_EVIDENCE + math.log(len(homes) + 1)))
    means = np.array([np.bincount(homes, values) for values in points]) / counts
    return means[:, crowded[np.argsort(-counts[crowded], kind="stable")]]


def _tally(boxes: Ints) -> tuple[Ints, Ints]:
    """Each pulse's box as a number from 0, and the pulses in each box."""
    keys = sum(index << 21 * axis for axis, index in enumerate(boxes))
    _, homes, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return homes, counts
