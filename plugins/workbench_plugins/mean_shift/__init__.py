"""The `mean-shift` extractor: a train's commonest intervals (doi:10.3390/rs14184468, section 3.1)."""

from workbench.plugin import Extractor, Vectors, hookimpl
from workbench.pulses import Trains
from workbench_plugins.mean_shift.settings import ClusteringExtractor


class MeanShift(ClusteringExtractor):
    """The centres of the clusters among a train's intervals, the fullest first."""

    name = "mean-shift"

    joint: bool = False
    """Cluster RF and PW together with the interval, so that each centre is followed by its own two."""

    def extract(self, trains: Trains) -> Vectors:
        clusters = self.clusters(trains, self.joint)
        width = clusters.centres.shape[1]
        vectors = Vectors(clusters.centres.ravel(), clusters.offsets * width)
        return vectors if self.joint else self.with_medians(vectors, trains)


@hookimpl
def workbench_extractors() -> list[type[Extractor]]:
    return [MeanShift]
