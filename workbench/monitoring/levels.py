"""A radar's level, and when it has stepped."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from workbench.monitoring.minutes import Minute
from workbench.monitoring.news import BREAK_S, LASTING_S, VOLUME_S, News

STEP_DB, STEADY_DB = 7.0, 4.0  # Fading moves a minute's peak by less than the second.
MOVED_DEG = 8.0  # A radar whose bearing has changed by more is under way.
LEVELS_KEPT = 40  # Minutes.


class Reading(NamedTuple):
    first_s: float
    air_s: float
    peak_db: float
    aoa_deg: float | None

    @classmethod
    def of(cls, minute: Minute) -> "Reading | None":
        peak_db = minute.peak_db
        return None if peak_db is None else cls(minute.first_s, minute.air_s, peak_db, minute.aoa_deg)


class Step(NamedTuple):
    """A change in the level at which a radar is received, with the readings on either side, oldest first."""

    before_db: float
    after_db: float
    before: list[Reading]
    after: list[Reading]

    @property
    def size_db(self) -> float:
        return self.after_db - self.before_db

    def is_beyond(self, gain_db: float) -> bool:
        """Whether it is still a step once this change in the receiver's gain is taken off."""
        return abs(self.size_db - gain_db) >= STEP_DB

    def news(self, gain_db: float) -> News:
        before_db, after_db = round(self.before_db, 1), round(self.after_db, 1)
        text = f"Its level {_moved(after_db - before_db)}, from {before_db:.0f} to {after_db:.0f} dB."
        others = f" The site's other radars {_moved(gain_db)}." if gain_db else ""
        return News("level", self.after[0].first_s, before_db, after_db, text + others)


@dataclass
class Levels:
    """Only a step between two held levels is news. A boat's level slides, and a volume scan's recurs."""

    readings: list[Reading] = field(default_factory=list)
    unjudged: int = 0
    """How many of the latest readings may yet turn out to begin a step."""

    def see(
        self, minute: Minute, varied: bool, gain_of: Callable[[Step], float | None] = lambda _: 0.0
    ) -> News | None:
        """`varied` says that its level is expected to vary, with its mode or with the receiver's luck.

        `gain_of` gives the receiver's part in a step, in dB, or None to be asked again with the next minute.
        """
        if not (latest := Reading.of(minute)):
            return None
        self.readings = [*self.readings[1 - LEVELS_KEPT :], latest]
        self.unjudged = min(self.unjudged + 1, len(self.readings) - 1)
        levels_db = [each.peak_db for each in self.readings]
        if max(levels_db) - min(levels_db) < STEP_DB:
            self.unjudged = 0
        while self.unjudged:
            earlier, later = self.readings[: -self.unjudged], self.readings[-self.unjudged :]
            steady = not varied and spread_db(earlier) < STEADY_DB and spread_db(later) < STEADY_DB
            lasting_s = LASTING_S if steady else max(VOLUME_S, 1.5 * _longest_dip_s(self.readings))
            before, after = _lasting(earlier[::-1], lasting_s), _lasting(later, lasting_s)
            if before and not after:
                return None
            if before and _is_step(before, after):
                # Another radar's usual level shows only over a whole volume scan.
                old = _lasting(earlier[::-1], VOLUME_S + LASTING_S)[::-1] or earlier
                onset_s = _onset_s(after)
                new = [each for each in later if each.first_s >= onset_s]
                step = Step(top_db(before), top_db(after), old, new)
                if (gain_db := gain_of(step)) is None:
                    return None
                self.readings, self.unjudged = later, 0
                return step.news(gain_db) if step.is_beyond(gain_db) else None
            self.unjudged -= 1
        return None


def _moved(step_db: float) -> str:
    return f"{'rose' if step_db > 0 else 'fell'} by {abs(step_db):.0f} dB"


def _is_step(before: list[Reading], after: list[Reading]) -> bool:
    """Both run away from the moment between them."""
    low, high = sorted((before, after), key=top_db)
    recurs = spread_db(high) > STEADY_DB > slide_db(high)  # A step may then fall in a weak minute.
    sudden = recurs or high[0].peak_db - low[0].peak_db > STEADY_DB + 1
    begins = top_db(after) < top_db(before) or after[0].peak_db > top_db(before) + STEADY_DB
    throughout = _mean_db(high) - _mean_db(low) > STEADY_DB  # One peak may be another radar's pulse.
    is_large = top_db(high) - top_db(low) >= STEP_DB
    return is_large and throughout and sudden and begins and not is_under_way(before + after)


def _onset_s(after: list[Reading]) -> float:
    """If a recording ends among them, the next is where it changed: weak minutes may end any volume scan."""
    resumed = (new.first_s for old, new in pairwise(after) if new.first_s - old.first_s > old.air_s + BREAK_S)
    return max(resumed, default=after[0].first_s)


def slide_db(readings: list[Reading]) -> float:
    """How far it went, if it only ever rose or only ever fell. Otherwise 0."""
    levels_db = [each.peak_db for each in readings]
    return spread_db(readings) * (sorted(levels_db) in (levels_db, levels_db[::-1]))


def is_under_way(readings: list[Reading]) -> bool:
    bearings = [each.aoa_deg for each in readings if each.aoa_deg is not None]
    return any(angle_deg(each, bearings[0]) > MOVED_DEG for each in bearings)


def angle_deg(one_deg: float, other_deg: float) -> float:
    return abs(math.remainder(one_deg - other_deg, 360))


def _lasting(readings: list[Reading], least_s: float) -> list[Reading]:
    """The first of them that last so long together, or none."""
    total_s = 0.0
    for count, each in enumerate(readings, 1):
        if (total_s := total_s + each.air_s) >= least_s:
            return readings[:count]
    return []


def _longest_dip_s(readings: list[Reading]) -> float:
    """The longest that it was weak, and then came back."""
    longest_s = dip_s = 0.0
    for row, each in enumerate(readings[1:-1], 1):
        rim_db = min(top_db(readings[:row]), top_db(readings[row + 1 :]))
        dip_s = dip_s + each.air_s if each.peak_db < rim_db - STEADY_DB else 0.0
        longest_s = max(longest_s, dip_s)
    return longest_s


def top_db(readings: list[Reading]) -> float:
    return max(each.peak_db for each in readings)


def _mean_db(readings: list[Reading]) -> float:
    return fmean(each.peak_db for each in readings)


def spread_db(readings: list[Reading]) -> float:
    return top_db(readings) - min(each.peak_db for each in readings)
