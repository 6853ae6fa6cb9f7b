"""Scoring with fitted machines: two matrix products for a whole block of trains."""

import numpy as np
from scipy.sparse import csr_array

from workbench.plugin import State
from workbench.pulses import Floats
from workbench_plugins.exemplars.rows import Rows, squared_distances

LOG_ODDS_PER_MARGIN = 5.0
LEAST_SCORE = -0.8 * LOG_ODDS_PER_MARGIN


def gaussian(squared: Floats, gamma: float) -> Floats:
    """The kernel of these squared distances, written over them."""
    squared *= -gamma
    return np.exp(squared, out=squared)


class Machines:
    """One decision function for each class: f(x) = Σᵢ coefficientᵢ × kernel(x, rowᵢ) + intercept."""

    def __init__(self, state: State) -> None:
        self._rows = state["rows"].astype(np.float64)
        self._rows_squared = np.vecdot(self._rows, self._rows)
        self._gamma, self._intercepts = state["gamma"], state["intercepts"]
        self._coefficients = csr_array(
            (state["coefficients"], state["support"], state["support_offsets"]),
            shape=(len(self._intercepts), len(self._rows)),
        )
        self._coefficients.check_format()  # A stored model is not trusted to index memory.

    def score(self, rows: Rows) -> Floats:
        """The log-odds of each class, for each row."""
        kernel = gaussian(squared_distances(rows, self._rows, self._rows_squared), self._gamma)
        margins: Floats = kernel @ self._coefficients.T + self._intercepts
        return LOG_ODDS_PER_MARGIN * margins
