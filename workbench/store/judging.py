"""Keeping findings in step with the trains, the listening and the licences that they follow from.

A track is judged on from its stored habits, so the cost does not grow with its life. Only a change to its
past has it judged from its beginning.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from hashlib import sha256
from time import monotonic
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, select

from workbench.monitoring.habits import Habits, Subject
from workbench.monitoring.minutes import Minute
from workbench.store import findings
from workbench.store.bulk import update_rows
from workbench.store.findings import Found
from workbench.store.licences import Register
from workbench.store.succession import Surroundings
from workbench.store.tables import emitters, tracks

REDONE_S = 600.0  # Habits are stored as of this long ago, since the latest minutes may be recognised again.
FOR_EVER_S = 1e18
TRACKS_AT_ONCE, LONGEST_WRITE_S = 200, 1.0  # Other writers get their turn in between.

track = tracks.c
UNJUDGED = select(
    *track["id", "site", "clock", "last_s", "rf_ranges_mhz", "assigned", "station", "habits", "unjudged_s"],
    emitters.c.name.label("emitter"),
).outerjoin_from(tracks, emitters)


@dataclass
class Checkpoint:
    """A track's habits, from all of the minutes that began before a time."""

    terms: str
    """A digest of all else that they depend on."""
    time_s: float | None = None
    habits: Habits = field(default_factory=Habits)
    station_s: float = 0.0
    """From all of its minutes: when it first fitted its station. A span that ends earlier is not of that."""
    compared_s: float | None = None
    """From all of its minutes: the last time that its level was compared with the other tracks'."""


CHECKPOINT = TypeAdapter(Checkpoint)


def judge_some(db: Connection, due: Sequence[ColumnElement[bool]], until_s: float) -> None:
    """By what was heard before `until_s`."""
    register, deadline, found = Register(db), monotonic() + LONGEST_WRITE_S, {}
    for row in db.execute(
        UNJUDGED.where(*due).order_by(track.first_s + 0, track.id).limit(TRACKS_AT_ONCE)
    ).all():
        found[row.id] = _judge(db, row, register, until_s)
        if monotonic() > deadline:
            break
    findings.revise(db, found, until_s)


def _judge(db: Connection, row: Any, register: Register, until_s: float) -> tuple[float, list[Found]]:
    """Gives the time from which it was judged again, and its findings since."""
    terms = register.terms(row.emitter, row.rf_ranges_mhz or [], row.assigned)
    subject = Subject(row.site, row.clock is None, row.emitter, terms)
    start = Checkpoint(sha256(repr(subject).encode()).hexdigest()[:16])
    if row.habits and row.habits["terms"] == start.terms and row.habits["time_s"] <= row.unjudged_s:
        start = CHECKPOINT.validate_python(row.habits)
    from_s = -math.inf if start.time_s is None else start.time_s

    site = Surroundings(db, row.id, row.site, row.clock)
    minutes = site.minutes_in(row.id, from_s, until_s)
    now_s = min(max(site.latest_s(), row.last_s or 0), until_s)

    habits, saved_s = start.habits, max(now_s - REDONE_S, from_s)
    settled = bisect_right(minutes, saved_s, key=lambda each: each.last_s)
    saved_s = min([saved_s, *(each.first_s for each in minutes[settled:][:1])])
    found = list(_follow(habits, minutes[:settled], saved_s, subject, site))
    saved = Checkpoint(start.terms, saved_s, deepcopy(habits))
    found += _follow(habits, minutes[settled:], now_s, subject, site)
    saved.station_s, saved.compared_s = habits.station_s, site.compared_s or start.compared_s

    gone_s, is_whole = habits.presence.gone_s, (row.last_s or 0) < until_s
    state = {
        "id": row.id,
        "station": row.assigned or habits.station or (None if is_whole else row.station),
        "unlicensed": habits.unlicensed,
        "habits": CHECKPOINT.dump_python(saved, mode="json"),
        "unjudged_s": None if until_s == math.inf or (is_whole and gone_s is not None) else until_s,
        "awaited_s": (gone_s or FOR_EVER_S) if subject.dated and habits.presence.last else None,
    }
    update_rows(db, tracks, list(state), [list(state.values())])
    return from_s, found if subject.dated else []


def _follow(
    habits: Habits, minutes: Sequence[Minute], until_s: float, subject: Subject, site: Surroundings
) -> Iterator[Found]:
    for minute in minutes:
        if minute.waveforms and not habits.modes.usual and (former := site.predecessor(minute)):
            habits.take_over(*former)
        yield from (Found(*news, news.at_s, habits.station) for news in habits.wait(minute.first_s, site))
        seen = list(habits.see(minute, subject, site))  # In full first, as it may settle the station.
        yield from (Found(*news, minute.first_s, habits.station) for news in seen)
    yield from (Found(*news, news.at_s, habits.station) for news in habits.wait(until_s, site))
