"""What the judges of a carrier, a mode and a level share. Each is shown a track's minutes in turn."""

from dataclasses import dataclass
from typing import NamedTuple

from workbench.monitoring.minutes import Minute
from workbench.records import FindingKind

LASTING_S = 100.0  # Longer than any one turn of a volume scan.
VOLUME_S = 230.0  # Within this, most volume scans come back to their lowest elevations.
BREAK_S = 600.0  # After a longer silence, a radar is heard at another time.
# The pulses that a track needs to be new, changed or absent. With fewer, it may be a stray part of another.
FEWEST_NEW, FEWEST_CHANGED, FEWEST_MISSED = 60, 200, 400


class News(NamedTuple):
    """A finding, before it is stored."""

    kind: FindingKind
    at_s: float
    before: float | None
    after: float | None
    text: str


class Past(NamedTuple):
    """What came before a minute."""

    air_s: float
    """How long the radar had been heard."""
    is_over: bool
    """Whether that was at another time, and the minute opens a new spell on the air."""


@dataclass
class Departure:
    """A time for which a radar has not been as usual."""

    first_s: float = 0.0
    air_s: float = 0.0
    needed_s: float = 0.0

    def lasts(self, minute: Minute, past: Past, needed_s: float) -> bool:
        """Whether it is no passing thing, with this minute. After a brief recording, less is needed."""
        if not self.air_s:
            self.first_s = minute.first_s
            self.needed_s = min(needed_s, past.air_s / 2) if past.is_over else needed_s
        self.air_s += minute.air_s
        return self.air_s >= self.needed_s
