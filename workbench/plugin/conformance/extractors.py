"""The checks of an extractor."""

import numpy as np

from workbench.plugin.conformance import radars
from workbench.plugin.conformance.batches import BatchChecks, Outcome
from workbench.plugin.conformance.checks import expect
from workbench.plugin.contracts import Extractor
from workbench.plugin.pipeline import extract
from workbench.pulses import Trains


class ExtractorChecks(BatchChecks):
    plugin: Extractor

    def outcomes(self, trains: Trains) -> list[Outcome]:
        return [(None, vector.copy()) for vector in extract(self.plugin, trains)]

    def check_features(self) -> None:
        """It gives one flat vector of numbers for each train, and not always the same one."""
        vectors = extract(self.plugin, radars.labelled(2, seed=0)[0])
        distinct = np.unique(np.nan_to_num(vectors.padded()), axis=0)
        expect(len(distinct) > 1, "It gives the same vector for quite different radars.")
