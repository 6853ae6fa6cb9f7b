"""The `histogram` extractor: how a train's intervals, and optionally its RF and PW, are spread."""

from typing import Literal, Self

from pydantic import Field, model_validator

from workbench.plugin import Extractor, Vectors, hookimpl
from workbench.pulses import Trains

RF_BINS = (400.0, 40_000.0, 460)  # MHz, from UHF to Ka band in steps of 1%.
PW_BINS = (0.02, 1000.0, 110)  # µs, in steps of 10%.


class Histogram(Extractor):
    """Histograms of the intervals between each pulse and the next few."""

    name = "histogram"

    orders: int = Field(2, ge=1, le=16)
    """One histogram for the intervals to the next pulse, one for those to the second next, and so on."""
    bins: int = Field(500, ge=2, le=10_000)
    """In each histogram."""
    scale: Literal["log", "linear"] = "log"
    min_us: float = Field(50.0, ge=1e-4)
    max_us: float = Field(15_000.0, le=1e8)
    """Twice the longest civil PRI fits, with room to spare."""
    rf: bool = False
    """Add a histogram of the carrier frequency."""
    pw: bool = False
    """Add a histogram of the pulse width."""

    @model_validator(mode="after")
    def _bounds_ascend(self) -> Self:
        if self.min_us >= self.max_us:
            raise ValueError("min_us must be below max_us")
        return self

    def extract(self, trains: Trains) -> Vectors:
        """Each bin is √(count / pulses): the root gives full and sparse bins about the same noise."""
        from workbench_plugins.histogram.counting import Axis, histograms

        intervals = Axis(self.min_us, self.max_us, self.bins, self.scale == "log")
        parts = [(trains.toa_us, order + 1, intervals) for order in range(self.orders)]
        if self.rf:
            parts.append((trains.measured("rf_mhz"), 0, Axis(*RF_BINS, log=True)))
        if self.pw:
            parts.append((trains.measured("pw_us"), 0, Axis(*PW_BINS, log=True)))
        return Vectors.from_matrix(histograms(parts, trains.offsets))


@hookimpl
def workbench_extractors() -> list[type[Extractor]]:
    return [Histogram]
