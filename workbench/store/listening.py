"""When receivers were tuned where. A run's rows are packed in blocks, and count while the run stands."""

import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, Double, cast, func, or_, select, update

from workbench.pulses.listening import Listening, listening_of, merged, within
from workbench.records import ListeningOrigin
from workbench.store import marking
from workbench.store.bulk import insert_rows, new_ids, rows_with
from workbench.store.sightings import Place
from workbench.store.tables import listening, recognitions, runs

ROWS_IN_BLOCK = 4096  # About an hour of a receiver that steps each second.
SMALLEST_SPAN_S = 1e-6
block, answer = listening.c, recognitions.c
STANDS = ~block.removed & or_(
    runs.c.trains == 0,
    select(answer.id).where(answer.run_id == block.run_id, answer.standing + "" != "removed").exists(),
)
BLOCKS = select(listening, runs.c.source).join_from(listening, runs)


class Block(NamedTuple):
    """All that a run knows of the listening between two times. Its gaps are times of not listening."""

    start_s: float
    stop_s: float
    origin: ListeningOrigin
    rows: Listening


class Stored(NamedTuple):
    """The listening of one site and clock that has one origin."""

    site: str | None
    clock: str | None
    source: str
    """Of one of its runs."""
    origin: ListeningOrigin
    rows: Listening


def save(db: Connection, run_id: int, place: Place, recording: str, blocks: Iterable[Block]) -> None:
    """The blocks are on the receiver's own clock."""
    zero_s, parts = place.zero_ns / 1e9, [part for each in blocks for part in _split(each)]
    rows = [
        (id, each.start_s + zero_s, each.stop_s - each.start_s, each.origin, _packed(each))
        for id, each in zip(new_ids(db, listening, len(parts)), parts, strict=True)
    ]
    shared = {"run_id": run_id, "recording": recording, "removed": False, **place._asdict()}
    insert_rows(db, listening, ("id", "start_s", "length_s", "origin", "data"), rows, **shared)
    if rows and place.clock is None:
        marking.mark_listening(db, place.site, min(row[1] for row in rows))


def take_over(db: Connection, train_ids: Collection[int], place: Place) -> str | None:
    """A new run holds these stored trains. So their runs are of its recording, whose mark this gives.

    If it states a site or a date that they lacked, their listening moves there, as the trains do.
    """
    names = "recording", *Place._fields
    theirs = select(*block[names]).join_from(recognitions, listening, block.run_id == answer.run_id)
    found = {tuple(row) for row in rows_with(db, theirs.distinct(), answer.train_id, train_ids)}
    recording: str | None = min((row[0] for row in found), default=None)
    start_s = block.start_s + cast(place.zero_ns - block.zero_ns, Double) / 1e9
    for other in found - {(recording, *place)}:
        change = update(listening).filter_by(**dict(zip(names, other, strict=True)))
        db.execute(change.values(recording=recording, start_s=start_s, **place._asdict()))
    return recording


def is_stored(db: Connection, place: Place, start_s: float, recording: str) -> bool:
    """Whether a recording that starts then, on the receiver's clock, has listening that counts."""
    same = block.site == place.site, block.clock == place.clock, block.recording == recording
    return bool(
        db.execute(BLOCKS.where(*same, block.start_s == start_s + place.zero_ns / 1e9, STANDS)).first()
    )


def of_run(db: Connection, run_id: int) -> list[tuple[Place, Block]]:
    """As they were saved."""
    rows = db.execute(BLOCKS.where(block.run_id == run_id).order_by(block.id))
    return [(Place(row.site, row.clock, row.zero_ns), _block(row, row.zero_ns / 1e9)) for row in rows]


def during(
    db: Connection,
    site: str | None,
    clock: str | None,
    first_s: float,
    last_s: float,
    rf_mhz: float | None,
    *,
    surely: bool = False,
) -> Listening:
    """When a site listened on a carrier between two times of a track's clock. The rows do not overlap.

    They have no band. Time whose band is not known counts, unless it was inferred and `surely` is set.
    """
    found = _in_force(db, first_s, last_s, block.site == site, block.clock == clock)
    parts = (
        each.rows[np.isfinite(each.rows["high_mhz"])] if surely and each.origin == "inferred" else each.rows
        for each in found
    )
    rows = on_band(np.concatenate([merged(), *parts]), rf_mhz or 0, rf_mhz or np.inf)
    return merged(listening_of(rows["start_s"], rows["stop_s"]))


def origins(
    db: Connection, site: str | None, clock: str | None, first_s: float, last_s: float, rf_mhz: float | None
) -> list[ListeningOrigin]:
    """Where the listening that `during` gives has come from."""
    found = _in_force(db, first_s, last_s, block.site == site, block.clock == clock)
    return sorted(each.origin for each in found if len(on_band(each.rows, rf_mhz or 0, rf_mhz or np.inf)))


def find(db: Connection, site: str | None, first_s: float, last_s: float) -> list[Stored]:
    """Of one site, or of all. Either time, if it is finite, leaves out what has no date."""
    dated = [block.clock.is_(None)] * bool(np.isfinite([first_s, last_s]).any())
    return list(_in_force(db, first_s, last_s, *dated, *[block.site == site] * (site is not None)))


def on_band(rows: Listening, low_mhz: float, high_mhz: float) -> Listening:
    return rows[(rows["low_mhz"] <= high_mhz) & (rows["high_mhz"] >= low_mhz)]


def _in_force(db: Connection, first_s: float, last_s: float, *which: ColumnElement[bool]) -> Iterator[Stored]:
    longest_s = db.scalar(select(func.max(block.length_s))) or 0
    near = block.start_s.between(first_s - longest_s, last_s), block.start_s + block.length_s >= first_s
    recordings: dict[tuple[Any, ...], list[Any]] = {}
    for row in db.execute(BLOCKS.where(*which, *near, STANDS)):
        recordings.setdefault((row.site, row.clock, row.recording), []).append(row)
    found: dict[tuple[Any, ...], tuple[str, list[Listening]]] = {}
    for (site, clock, _), stored in recordings.items():
        for row, rows in _with_the_say(stored):
            found.setdefault((site, clock, row.origin), (row.source, []))[1].append(rows)
    for (site, clock, origin), (source, parts) in found.items():
        yield Stored(site, clock, source, origin, within(merged(*parts), first_s, last_s))


def _with_the_say(stored: Sequence[Any]) -> Iterator[tuple[Any, Listening]]:
    """Where a recording's blocks overlap, the latest counts. What was stated outranks what was inferred."""
    ranked = sorted(stored, key=lambda row: (row.origin != "inferred", row.id))
    spans_s = np.array([(row.start_s, row.start_s + row.length_s) for row in ranked])
    edges_s = np.unique(spans_s)
    winners = np.full(len(edges_s), -1)  # Of the time from each edge to the next.
    for rank, (first, last) in enumerate(edges_s.searchsorted(spans_s).tolist()):
        winners[first:last] = rank
    first = 0
    for rank, same in groupby(winners.tolist()):
        last = first + len(list(same))
        if rank >= 0 and edges_s[last] - edges_s[first] > SMALLEST_SPAN_S:
            yield ranked[rank], within(_block(ranked[rank]).rows, edges_s[first], edges_s[last])
        first = last


def _split(whole: Block) -> Iterator[Block]:
    cuts_s = whole.rows["start_s"][ROWS_IN_BLOCK::ROWS_IN_BLOCK].tolist()
    carried = whole.rows[:0]
    for number, (start_s, stop_s) in enumerate(pairwise([whole.start_s, *cuts_s, whole.stop_s])):
        rows = np.concatenate([carried, whole.rows[number * ROWS_IN_BLOCK :][:ROWS_IN_BLOCK]])
        yield Block(start_s, stop_s, whole.origin, within(rows, start_s, stop_s))
        carried = rows[rows["stop_s"] > stop_s]


def _packed(each: Block) -> bytes:
    """Columns of 64 bits: µs since the last start, µs of length, and the edges. Like bytes stand together."""
    start_us, stop_us = (np.rint((each.rows[end] - each.start_s) * 1e6) for end in ("start_s", "stop_s"))
    columns = np.diff(start_us, prepend=0), stop_us - start_us, each.rows["low_mhz"], each.rows["high_mhz"]
    return zlib.compress(np.array(columns, "<f8").view(np.uint8).reshape(-1, 8).T.tobytes())


def _block(row: Any, zero_s: float = 0.0) -> Block:
    start_s = row.start_s - zero_s
    if row.data is None:
        rows = listening_of(start_s, start_s + row.length_s)
    else:
        planes = np.frombuffer(zlib.decompress(row.data), np.uint8).reshape(8, -1)
        steps_us, lengths_us, *band = planes.T.copy().view("<f8").reshape(4, -1)
        start_us = steps_us.cumsum()
        rows = listening_of(start_s + start_us / 1e6, start_s + (start_us + lengths_us) / 1e6, *band)
    return Block(start_s, start_s + row.length_s, row.origin, rows)
