"""How far from an emitter's samples a train may lie, and still be that emitter.

Plain distance is a poor judge: a short or noisy train of the right radar lies farther from the samples than
a long train of the wrong one. So a histogram is judged by its peaks, and any other vector value by value.
"""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from workbench.plugin import END_MARKER
from workbench.pulses import Floats
from workbench_plugins.exemplars.rows import blocks

Flags = NDArray[np.bool_]


class Judge(Protocol):
    def reach(self, own: Floats) -> Floats:
        """What one class allows, found by holding each of its samples against the others."""

    def beyond(self, own: Floats, reach: Floats, vectors: Floats) -> Flags:
        """Which vectors are out of that reach."""


class ByPeaks:
    """Likeness is the cosine with the most similar sample, after cubing: that leaves peaks, and no floor."""

    LONE = 0.5  # The least likeness to a class's only sample.
    LEAST = 0.1  # Less is no likeness at all, however unlike each other the samples are.
    SLACK = 0.25  # Below the worst sample, in steps of median − worst. Turns away a known train in 500.
    FEW_SAMPLES = 2  # n samples understate their spread, so the slack grows by this / n.
    # Of the median likeness. One wrong label must not open a class to all, nor flawless samples close it.
    LOOSEST, STRICTEST = 0.2, 0.7

    def reach(self, own: Floats) -> Floats:
        if len(own) < 2:
            return np.array([self.LONE])
        peaks = _peaks(own)
        likeness = peaks @ peaks.T
        np.fill_diagonal(likeness, 0)
        worst, typical = np.quantile(likeness.max(axis=1), [0, 0.5])
        least = worst - (typical - worst) * (self.SLACK + self.FEW_SAMPLES / len(own))
        return np.array([max(min(least, self.STRICTEST * typical), self.LOOSEST * typical, self.LEAST)])

    def beyond(self, own: Floats, reach: Floats, vectors: Floats) -> Flags:
        return np.asarray((_peaks(vectors) @ _peaks(own).T).max(axis=1) < reach)


class ByValues:
    """A value is odd if no sample has a similar one in its place. Too many odd values make a stranger.

    Places are judged apart, because cluster centres of about equal weight come in any order.
    """

    GAPS = 3  # Similar is within this many of the gaps that 95% of the samples' own values leave,
    FRACTION = 0.02  # or within this fraction: two units may each run 1% off.
    FEW_SAMPLES = 0.1  # n samples understate their spread, so that fraction grows by this / n.
    ODD_SHARE = 0.5

    def reach(self, own: Floats) -> Floats:
        if len(own) < 2:
            return np.zeros(own.shape[1])
        steps = np.diff(np.sort(own, axis=0), axis=0, prepend=-np.inf, append=np.inf)
        return np.asarray(self.GAPS * np.quantile(np.minimum(steps[:-1], steps[1:]), 0.95, axis=0))

    def beyond(self, own: Floats, reach: Floats, vectors: Floats) -> Flags:
        gaps = np.empty(vectors.shape)
        for block in blocks(len(vectors), own.size):
            gaps[block] = np.abs(vectors[block, None] - own).min(axis=1)
        fraction = self.FRACTION + self.FEW_SAMPLES / len(own)
        odd = gaps > np.maximum(reach, fraction * np.abs(vectors))
        telling = odd | (~np.isnan(vectors) & (vectors != END_MARKER) & (vectors != 0))
        return np.asarray(odd.sum(axis=1) >= self.ODD_SHARE * telling.sum(axis=1).clip(min=1))


def _peaks(vectors: Floats) -> Floats:
    shares = np.nan_to_num(vectors).clip(0, 1)
    cubes = shares * shares * shares
    return np.asarray(cubes / np.linalg.norm(cubes, axis=1, keepdims=True).clip(min=np.finfo(float).tiny))
