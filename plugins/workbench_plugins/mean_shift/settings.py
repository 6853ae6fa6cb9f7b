"""What the extractors that cluster intervals share: their settings, and adding RF and PW."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from workbench.plugin import Extractor, Vectors
from workbench.pulses import Floats, Trains, offsets_of

if TYPE_CHECKING:
    from workbench_plugins.mean_shift.clustering import Clusters

PAPER = {  # doi:10.3390/rs14184468, table 3
    "pri_min_us": 50.0,
    "pri_max_us": 2000.0,
    "radius": 0.03,
    "min_share": 0.08,
    "kernel": "gaussian",
    "clutter_sigmas": 0.0,
}


class ClusteringExtractor(Extractor):
    """The base of the extractors that cluster intervals by mean shift."""

    presets: ClassVar[dict[str, dict[str, Any]]] = {"paper": PAPER}

    pri_min_us: float = Field(10.0, ge=1e-4)
    """Shorter intervals are dropped. Bounds taken from the library would outdate cached features."""
    pri_max_us: float = Field(100_000.0, le=1e8)
    radius: float = Field(0.03, ge=0.001, le=0.5)
    """The paper's h, as a fraction of the interval."""
    min_radius_us: float = Field(6.0, ge=0, le=1e6)
    """A floor under the radius, for the error of two arrival times."""
    kernel: Literal["flat", "gaussian"] = "flat"
    min_share: float = Field(0.02, ge=0, le=1)
    """The paper's λ: the share of the intervals that a cluster must hold."""
    clutter_sigmas: float = Field(2.0, ge=0)
    """How far a cluster must stand above what random pulses would put there. 0 turns the test off."""
    rf: bool = False
    """Add the carrier frequency in MHz."""
    pw: bool = False
    """Add the pulse width in µs."""

    @model_validator(mode="after")
    def _bounds_ascend(self) -> Self:
        if self.pri_min_us >= self.pri_max_us:
            raise ValueError("pri_min_us must be below pri_max_us")
        return self

    def clusters(self, trains: Trains, joint: bool = False) -> "Clusters":
        from workbench_plugins.mean_shift.clustering import find_clusters
        from workbench_plugins.mean_shift.grid import Rules

        numbers = self.model_dump(include=set(Rules._fields))
        rules = Rules(**numbers, gaussian=self.kernel == "gaussian")
        return find_clusters(trains, rules, self._columns if joint else [])

    def with_medians(self, vectors: Vectors, trains: Trains) -> Vectors:
        """The vectors with each train's RF and PW, as asked for, second. Empty ones stay empty.

        At the front, they could name a radar in a tree before any interval was looked at.
        """
        if not self._columns:
            return vectors
        filled, added = vectors.lengths > 0, len(self._columns)
        medians = np.column_stack([_medians(trains, column) for column in self._columns])
        places = np.repeat(vectors.offsets[:-1][filled] + 1, added)
        values = np.insert(vectors.values, places, medians[filled].ravel())
        return Vectors(values, offsets_of(vectors.lengths + added * filled))

    @property
    def _columns(self) -> list[str]:
        return ["rf_mhz"] * self.rf + ["pw_us"] * self.pw


def _medians(trains: Trains, column: str) -> Floats:
    """Each train's lower median, which a pulse really had even if the radar hops. NaN if never measured."""
    values, owners = trains.measured(column), np.repeat(np.arange(len(trains)), trains.lengths)
    measured = np.bincount(owners[~np.isnan(values)], minlength=len(trains))
    ascending = np.append(values[np.lexsort((values, owners))], np.nan)
    return ascending[np.where(measured > 0, trains.offsets[:-1] + (measured - 1) // 2, -1)]
