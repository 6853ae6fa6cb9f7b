"""Keeping each track's figures in step with its trains and their current answers."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, case, select

from workbench.store import marking
from workbench.store.bulk import rows_with, update_rows
from workbench.store.tables import modes, recognitions, track_trains, tracks
from workbench.text.times import moment_of

if TYPE_CHECKING:
    from workbench.radar.state import States
    from workbench.radar.summary import Summary

ENDS_RELOADED = 32  # Trains at each end of a track, to stand in for exemplars that were taken out.

member, answer = track_trains.c, recognitions.c
CURRENT = select(answer.id).where(answer.train_id == member.train_id, answer.standing + "" == "current")
MEMBERS = select(
    *member["train_id", "track_id", "counted_id", "signature", "site", "clock", "start_s"],
    CURRENT.limit(1).scalar_subquery(),
)
# The model may go on giving a radar the name that a person has corrected, and it is still the same radar.
HEARD_AS = case((answer.review.is_distinct_from("corrected"), answer.emitter_id)).label("emitter_id")
ANSWERS = select(
    *answer["id", "time", "verdict", "emitter_id"], modes.c.name, answer.notes, HEARD_AS.label("heard_as")
).outerjoin_from(recognitions, modes, modes.c.id == answer.mode_id)
COUNTED = select(member.signature, HEARD_AS).join_from(
    track_trains, recognitions, answer.id == member.counted_id
)
STATE = select(
    *tracks.c["id", "clock", "review", "emitter_id", "first_time", "last_time", "tally", "exemplars"]
)
FIGURES = (
    "trains",
    "pulses",
    "first_s",
    "last_s",
    "modes",
    "rf_mhz",
    "rf_ranges_mhz",
    "pw_us",
    "aoa_deg",
    "peak_db",
    "scan_s",
    "scan",
    "beam_deg",
    "bandwidth_mhz",
)

Change = tuple[bytes, int]
"""A train's signature, and the answer by which it counts."""


def recount(db: Connection, train_ids: Iterable[int], moves: Mapping[int, int | None] | None = None) -> None:
    """Count these trains by their current answers. `moves` puts trains on other tracks, or on none."""
    moves, rows = moves or {}, []
    added: dict[int, list[Change]] = defaultdict(list)
    dropped: dict[int, list[Change]] = defaultdict(list)
    changed_s: dict[int, float] = {}  # For each track, and for each site, the earliest time of a change.
    heard_s: dict[str | None, float] = {}
    moved_s: dict[str | None, float] = {}
    for id, track, counted, signature, site, clock, start_s, current in rows_with(
        db, MEMBERS, member.train_id, {*train_ids, *moves}
    ):
        if (new_track := moves.get(id, track), current) != (track, counted):
            rows.append((id, new_track, current))
            for each in filter(None, (track, new_track)):
                changed_s[each] = min(changed_s.get(each, math.inf), start_s)
            if clock is None and bool(current) != bool(counted):
                heard_s[site] = min(heard_s.get(site, math.inf), start_s)
            elif clock is None and current:
                moved_s[site] = min(moved_s.get(site, math.inf), start_s)
            if track and counted:
                dropped[track].append((signature, counted))
            if new_track and current:
                added[new_track].append((signature, current))
    update_rows(db, track_trains, ("train_id", "track_id", "counted_id"), rows)
    if added or dropped:
        _restate(db, added.keys() | dropped.keys(), added, dropped)
    marking.mark_trains(db, changed_s)
    for site, since_s in heard_s.items():
        marking.mark_listening(db, site, since_s)
    for site, since_s in moved_s.items():
        marking.mark_compared(db, site, since_s)


def restate(db: Connection, track_id: int) -> None:
    """Work out a track's verdict and figures again, after a decision about it."""
    _restate(db, [track_id], {}, {})
    marking.mark_terms(db, tracks.c.id == track_id)


def count_carriers(db: Connection, most: int) -> int:
    """For some of the tracks that were counted before schema 0008, which had no carriers. Gives how many."""
    from workbench.radar.carriers import PREFIX, carrier_sums

    lacking = STATE.where(tracks.c.trains > 0, tracks.c.rf_ranges_mhz.is_(None)).limit(most)
    for track in (found := db.execute(lacking).all()):
        tally, wording = track.tally
        tally = {key: value for key, value in tally.items() if not key.startswith(PREFIX)}
        tally |= carrier_sums(signatures_of(db.execute(COUNTED.where(member.track_id == track.id)).all()))
        update_rows(db, tracks, ("id", "tally"), [(track.id, [tally, wording])])
        restate(db, track.id)
    return len(found)


def signatures_of(rows: Sequence[Sequence[Any]]) -> States:
    """From rows that start with a signature and the emitter that its train now matches."""
    from workbench.radar.state import NO_EMITTER, from_bytes

    signatures = from_bytes(*(row[0] for row in rows))
    signatures["emitter"] = [row[1] or NO_EMITTER for row in rows]
    return signatures


def _restate(
    db: Connection, ids: Iterable[int], added: Mapping[int, list[Change]], dropped: Mapping[int, list[Change]]
) -> None:
    from workbench.radar.state import from_bytes
    from workbench.radar.summary import Said, Summary

    wanted = {id for changes in (*added.values(), *dropped.values()) for _, id in changes}
    answers, rows = {row[0]: row for row in rows_with(db, ANSWERS, answer.id, wanted)}, []
    for track in rows_with(db, STATE, tracks.c.id, ids):
        tally, wording = track.tally or ({}, {})
        summary = Summary(Counter(tally), wording, from_bytes(track.exemplars or b""))
        peak_db = summary.peak_db
        for sign, changes in ((-1, dropped.get(track.id)), (1, added.get(track.id))):
            if changes:
                said = [Said._make(answers[id][2:-1]) for _, id in changes]
                summary.count(
                    signatures_of([(blob, answers[id].heard_as) for blob, id in changes]), said, sign
                )
        if track.id in dropped:
            _reload(db, track.id, summary, every=summary.peak_db < peak_db)
        summary.choose_exemplars()
        verdict, emitter_id = summary.verdict()
        if track.review:
            verdict, emitter_id = "match" if track.emitter_id else "unknown", track.emitter_id
        figures = summary.figures(emitter_id)
        times = [track.first_time, track.last_time, *(answers[id][1] for _, id in added.get(track.id, ()))]
        if track.clock is None and figures["trains"]:
            times = [moment_of(figures["first_s"]), moment_of(figures["last_s"])]
        span = [end(filter(None, times), default=None) for end in (min, max)]
        state = [summary.tally, summary.wording], summary.exemplars.tobytes()
        rows.append((track.id, verdict, emitter_id, *span, *state, *map(figures.get, (*FIGURES, "notes"))))
    names = (
        "id",
        "verdict",
        "emitter_id",
        "first_time",
        "last_time",
        "tally",
        "exemplars",
        *FIGURES,
        "notes",
    )
    update_rows(db, tracks, names, rows)


def _reload(db: Connection, track_id: int, summary: Summary, every: bool) -> None:
    """Only when the strongest train has gone must `every` train be looked at."""
    from workbench.radar.state import joined

    own = COUNTED.where(member.track_id == track_id)
    ends = [own.order_by(order).limit(ENDS_RELOADED) for order in (member.end_s, member.end_s.desc())]
    found = (signatures_of(db.execute(query).all()) for query in ([own] if every else ends))
    summary.exemplars = joined(summary.exemplars, *found)
