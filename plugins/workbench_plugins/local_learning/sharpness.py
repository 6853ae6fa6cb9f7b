"""How much to magnify the learned weights when naming an emitter.

Among many overlapping classes the nearest miss is usually nearer than the nearest hit, so learning keeps
all weights small. They still rank the features well, but every class would seem about equally far.
"""

import numpy as np
from scipy.special import softmax

from workbench.pulses import Floats, Ints
from workbench_plugins.exemplars.rows import Rows
from workbench_plugins.local_learning.neighbours import Neighbours
from workbench_plugins.local_learning.weights import with_hit_and_miss

FACTORS = (1, 3, 10, 30, 100)
PROBES = 300


def best_sharpness(rows: Rows, offsets: Ints, weights: Floats, sigma: float) -> int:
    """The factor under which left-out samples get the truest chances, by the Brier score."""
    probes = with_hit_and_miss(offsets)
    if not len(probes):
        return FACTORS[-1]  # With one sample of each class, the nearest is all there is to go by.
    probes = probes[:: len(probes) // PROBES + 1]
    classes = np.searchsorted(offsets, probes, side="right") - 1

    def brier_score(factor: int) -> float:
        distances = Neighbours(rows, offsets, factor * weights, sigma).expected_distances(
            rows[probes], probes
        )
        errors = softmax(-distances, axis=1)
        errors[np.arange(len(probes)), classes] -= 1
        return float(np.square(errors).sum())

    return min(FACTORS, key=brier_score)
