"""The strongest trained method that we know of, to measure the project's recognisers against."""

from typing import Self

import numpy as np
from sklearn.svm import SVC

from workbench.pulses import Floats, Ints, Trains

BINS = 500
SHORTEST_US, LONGEST_US = 50.0, 15_000.0
ORDERS = (1, 2)
TRAINS_A_TYPE = 100  # The size of its training set.


class HistogramSvm:
    """`SVC(C=10)` on the square roots of the histograms of first- and second-order intervals."""

    def fit(self, trains: Trains, labels: Ints) -> Self:
        self._svm = SVC(C=10).fit(histograms(trains), labels)
        return self

    def predict(self, trains: Trains) -> Ints:
        """The label of each train."""
        return np.asarray(self._svm.predict(histograms(trains)))


def histograms(trains: Trains) -> Floats:
    """A row for each train: logarithmic bins for each order, as the root of a share of its pulses."""
    counts = np.hstack([_count_intervals(trains, order) for order in ORDERS])
    return np.sqrt(counts / np.maximum(trains.lengths, 1)[:, None])


def _count_intervals(trains: Trains, order: int) -> Ints:
    owner = np.repeat(np.arange(len(trains)), trains.lengths)
    interval_us = trains.toa_us[order:] - trains.toa_us[:-order]
    kept = (owner[order:] == owner[:-order]) & (interval_us >= SHORTEST_US) & (interval_us < LONGEST_US)
    bins = (BINS * np.log(interval_us[kept] / SHORTEST_US) / np.log(LONGEST_US / SHORTEST_US)).astype(int)
    return np.bincount(owner[order:][kept] * BINS + bins, minlength=len(trains) * BINS).reshape(-1, BINS)
