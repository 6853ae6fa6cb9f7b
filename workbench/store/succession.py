"""A track's minutes, and the tracks that came before it, after it or beside it in its place."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select

from workbench.monitoring.levels import STEP_DB
from workbench.monitoring.minutes import Minute, minutes_of
from workbench.monitoring.news import LASTING_S
from workbench.monitoring.succession import (
    FURTHEST_MOVE,
    HANDOVER_S,
    goes_on_as,
    has_carrier,
    level_step_db,
    may_have_sent,
    takes_place_of,
)
from workbench.store.coverage import NEAR, Coverage
from workbench.store.sightings import longest_s
from workbench.store.tables import modes, recognitions, track_trains, tracks
from workbench.store.tallies import signatures_of
from workbench.text.times import Period

LAST_TRAINS, LAST_AT_SITE = 30, 300  # Of the earlier track, and of all among which that is sought.
MOST_COMPARED = 300  # Trains of another track. A radar that is seldom heard may ask about months of them.

track, member, answer = tracks.c, track_trains.c, recognitions.c
# These are built once, since building one takes longer than running it. `ended_s` bounds the index of ends.
BEGAN = (
    member.end_s.between(bindparam("from_s"), bindparam("ended_s")),
    member.start_s < bindparam("until_s"),
)
TRAINS = (
    select(member.signature, answer.emitter_id, modes.c.name, member.start_s, member.end_s)
    .join_from(track_trains, recognitions, answer.id == member.counted_id)
    .outerjoin(modes, modes.c.id == answer.mode_id)
    .where(member.track_id == bindparam("id"), *BEGAN, member.start_s >= bindparam("from_s"))
    .order_by(member.end_s.desc())
)
LATEST_TRAINS = TRAINS.limit(bindparam("latest"))
ON_AIR = (
    select(member.train_id)
    .where(member.track_id == track.id, member.counted_id.is_not(None), *BEGAN)
    .exists()
)


class Surroundings(Coverage):
    """Of one track: its site's listening, and the other tracks there."""

    def __init__(self, db: Connection, id: int, site: str | None, clock: str | None) -> None:
        super().__init__(db, site, clock)
        self._id, self._longest_s = id, longest_s(db)
        self.compared_s: float | None = None
        """The latest time up to which `heard_during` has been asked."""

    def minutes_in(self, id: int, from_s: float, until_s: float, latest: int | None = None) -> list[Minute]:
        """Of a track's trains that began from the one time to before the other, or its `latest` so many."""
        return _minutes(self._trains(id, from_s, until_s, latest))

    def heard_during(self, *periods: Period) -> Iterator[list[list[Minute]]]:
        """For each other track that was heard in all of them, oldest first: its minutes in each."""
        starts_s, ends_s = zip(*periods, strict=True)
        self.compared_s = max(*ends_s, self.compared_s or -math.inf)
        here = track.site == self._site, track.clock == self._clock, track.trains > 0, track.id != self._id
        query = select(track.id).where(*here, track.last_s >= max(starts_s), track.first_s < min(ends_s))
        for id in self._db.scalars(query.order_by(track.first_s, track.id)).all():
            if all(minutes := [self.minutes_in(id, *period, MOST_COMPARED) for period in periods]):
                yield minutes

    def predecessor(self, first: Minute) -> tuple[int, list[Minute]] | None:
        """The track whose place it took, and that one's last minutes. `first` is its first with a mode.

        Of several, it is the nearest in level, and then the largest.
        """
        earlier = select(member.track_id).where(
            member.clock == self._clock, member.site == self._site, member.end_s < first.first_s
        )
        ids = dict.fromkeys(self._db.scalars(earlier.order_by(member.end_s.desc()).limit(LAST_AT_SITE)))
        query = select(track.id, track.rf_ranges_mhz).where(
            track.id.in_(ids.keys() - {None, self._id}), track.trains > 0, ~ON_AIR
        )
        stopped = self._db.execute(
            query.order_by(track.pulses.desc()), self._span(first.first_s, first.last_s)
        )
        rf_mhz = first.carriers[0][0] if first.carriers else math.nan
        ended = [
            (id, minutes)
            for id, ranges in stopped.all()
            if _is_near(ranges, rf_mhz, FURTHEST_MOVE) and (minutes := self._handed_over(id, first))
        ]
        return min(ended, key=lambda each: level_step_db(each[1], first) // STEP_DB, default=None)

    def is_succeeded(self, last_s: float, until_s: float) -> bool:
        """Whether another track took this one's place between those times, or went on just like it."""
        own = self.minutes_in(self._id, -math.inf, last_s, LAST_TRAINS)
        carriers = [rf_mhz for each in own for rf_mhz, _ in each.carriers[:1]]
        here = track.site == self._site, track.clock == self._clock, track.last_s >= last_s, track.trains > 0
        query = select(track.id, track.first_s, track.rf_ranges_mhz).where(*here, track.first_s <= until_s)
        for id, first_s, ranges in self._db.execute(query.where(track.id != self._id)).all():
            if not any(
                _is_near(ranges, rf_mhz, NEAR if first_s < last_s else FURTHEST_MOVE) for rf_mhz in carriers
            ):
                continue
            if first_s < last_s:
                goes_on = (
                    goes_on_as(own, each) for each in self.minutes_in(id, last_s, until_s, LAST_TRAINS)
                )
            else:
                early = self.minutes_in(id, -math.inf, min(first_s + HANDOVER_S, until_s + self._longest_s))
                first = [each for each in early if each.waveforms][:1]
                theirs = map(Surroundings(self._db, id, self._site, self._clock).predecessor, first)
                goes_on = (each is not None and each[0] == self._id for each in theirs)
            if any(goes_on):
                return True
        return False

    def is_anothers(self, minute: Minute) -> bool:
        """Whether a larger track that was on the air then may have sent these pulses."""
        if not (minute.carriers and minute.waveforms):
            return False
        since_s, rf_mhz = minute.first_s - LASTING_S, minute.carriers[0][0]
        here = track.site == self._site, track.clock == self._clock, track.last_s >= since_s
        larger = track.first_s <= minute.last_s, track.pulses > minute.pulses, track.id != self._id
        for id, ranges in self._db.execute(select(track.id, track.rf_ranges_mhz).where(*here, *larger)).all():
            if not _is_near(ranges, rf_mhz):
                continue
            trains = self._trains(id, -math.inf, minute.last_s, LAST_TRAINS)
            if has_carrier(signatures_of(trains), rf_mhz):
                old = _minutes(trains)
                pulses = max((each.pulses for each in old if each.last_s >= since_s), default=0)
                if may_have_sent(old, minute, pulses) and not self._are_kept_apart(id, self._id):
                    return True
        return False

    def _handed_over(self, old_id: int, first: Minute) -> list[Minute]:
        """The last minutes of a track that had stopped by then, or none."""
        old = self.minutes_in(old_id, -math.inf, first.last_s, LAST_TRAINS)
        if not (old and takes_place_of(old, first)):
            return []
        rf_mhz, then, now = first.carriers[0][0], *(Period(*each[:2]) for each in (old[-1], first))
        old_mhz = min((each for own in old for each, _ in own.carriers), key=lambda each: abs(each - rf_mhz))
        # It has left its old carrier only if the receiver could still have heard it there.
        if abs(rf_mhz / old_mhz - 1) > NEAR and not self.listened(now, old_mhz, then):
            return []
        between = self.listened(Period(old[-1].last_s, first.first_s), rf_mhz)
        is_soon = sum(last_s - first_s for first_s, last_s in between) < HANDOVER_S
        return old if is_soon and not self._are_kept_apart(old_id, self._id) else []

    def _trains(self, id: int, from_s: float, until_s: float, latest: int | None) -> Sequence[Any]:
        asked = {"id": id, "latest": latest, **self._span(from_s, until_s)}
        return self._db.execute(LATEST_TRAINS if latest else TRAINS, asked).all()

    def _span(self, from_s: float, until_s: float) -> dict[str, float]:
        return {"from_s": from_s, "until_s": until_s, "ended_s": until_s + self._longest_s}

    def _are_kept_apart(self, *ids: int) -> bool:
        """Tracks that a person has decided about, and not merged, are two radars."""
        return all(self._db.scalars(select(track.decided).where(track.id.in_(ids))).all())


def _minutes(trains: Sequence[Any]) -> list[Minute]:
    rows = sorted(trains, key=lambda row: row[-2:])
    return list(minutes_of(signatures_of(rows), [row.name for row in rows]))


def _is_near(ranges: list[list[float]] | None, rf_mhz: float, reach: float = NEAR) -> bool:
    return any(low * (1 - reach) < rf_mhz < high * (1 + reach) for low, high in ranges or ())
