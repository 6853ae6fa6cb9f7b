"""What a receiver does to a train."""

from dataclasses import dataclass

from workbench.errors import WorkbenchError

Spread = float | tuple[float, float]
LIMITS = {"pulses": (1, 100_000_000), "missing": (0, 0.99), "spurious": (0, 100), "toa_error_us": (0, 1e6)}


@dataclass(frozen=True)
class Noise:
    """Each field is a number, or a (lowest, highest) pair from which each train draws its own."""

    pulses: Spread = 300
    """Pulses received, the spurious ones included."""
    missing: Spread = 0.0
    """The chance that a pulse is lost."""
    spurious: Spread = 0.0
    """False pulses for each true pulse received, spread evenly in time."""
    toa_error_us: Spread = 0.0
    """The standard deviation of each arrival time. It does not accumulate."""

    def __post_init__(self) -> None:
        for name, (low, high) in self.ranges().items():
            least, most = LIMITS[name]
            if not least <= low <= high <= most:
                raise WorkbenchError(f"{name} must be from {least:,} to {most:,}, and a range must ascend.")

    def ranges(self) -> dict[str, tuple[float, float]]:
        """Every field as a (lowest, highest) pair."""
        return {
            name: (value[0], value[1]) if isinstance(value, tuple | list) else (value, value)
            for name, value in vars(self).items()
        }
