"""What `watch` keeps: how far it has read each file, and only the last answers about an open window."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from workbench.store.bulk import in_chunks, rows_with
from workbench.store.tables import (
    listening,
    recognitions,
    replacements,
    runs,
    samples,
    track_trains,
    trains,
    watched,
)

answer = recognitions.c


class Bookmark(NamedTuple):
    mark: str
    closed_bytes: int
    saved_bytes: int
    closed_lines: int
    state: dict[str, Any]


def bookmark(db: Connection, mark: str) -> Bookmark | None:
    row = db.execute(select(*watched.c[Bookmark._fields]).where(watched.c.mark == mark)).first()
    return Bookmark(*row) if row else None


def put(db: Connection, mark: Bookmark) -> None:
    db.execute(delete(watched).where(watched.c.mark == mark.mark))
    db.execute(insert(watched).values(mark._asdict()))


def discard(db: Connection, ids: Collection[int]) -> None:
    """Delete those of these provisional answers that later ones have superseded, and what only they used."""
    other = recognitions.alias("other")
    reviewed = select(other.c.id).where(
        other.c.train_id == answer.train_id, other.c.run_id + 0 == answer.run_id, other.c.review.is_not(None)
    )
    query = select(*answer["id", "train_id", "run_id"]).where(
        answer.standing + "" == "older", ~reviewed.exists()
    )
    for rows in in_chunks(rows_with(db, query, answer.id, ids)):
        answer_ids, train_ids, run_ids = (set(column) for column in zip(*rows, strict=True))
        db.execute(delete(recognitions).where(answer.id.in_(answer_ids)))
        used = [
            select(table.c.train_id).where(table.c.train_id == trains.c.id)
            for table in (recognitions, samples)
        ]
        unused = select(trains.c.id).where(trains.c.id.in_(train_ids), *(~each.exists() for each in used))
        gone = db.scalars(unused).all()
        for table in (replacements, track_trains):
            db.execute(delete(table).where(table.c.train_id.in_(gone)))
        db.execute(delete(trains).where(trains.c.id.in_(gone)))
        _recount_runs(db, run_ids)


def _recount_runs(db: Connection, ids: set[int]) -> None:
    left = select(func.count()).where(answer.run_id == runs.c.id, answer.review.is_(None)).scalar_subquery()
    counts = db.execute(
        update(runs).where(runs.c.id.in_(ids)).values(trains=left).returning(runs.c.id, runs.c.trains)
    )
    empty = {id for id, count in counts if not count}
    if empty := empty - set(
        db.scalars(select(runs.c.rerun_of).where(runs.c.id > min(ids), runs.c.rerun_of.in_(empty)))
    ):
        for table in (replacements, listening):
            db.execute(delete(table).where(table.c.run_id.in_(empty)))
        db.execute(delete(runs).where(runs.c.id.in_(empty)))
