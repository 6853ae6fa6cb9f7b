"""Which answers are current, so that nothing that was heard once is counted twice."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cache

from sqlalchemy import ColumnElement, Connection, FromClause, case, func, or_, select, true, update

from workbench.store.bulk import in_chunks, rows_with
from workbench.store.tables import models, recognitions, runs

column = recognitions.c


def settle(db: Connection, train_ids: Iterable[int] | None = None) -> None:
    """Choose again the current answer of these trains, or of all."""
    for scope in [true()] if train_ids is None else map(column.train_id.in_, in_chunks(train_ids)):
        db.execute(update(recognitions).where(scope, misjudged()).values(standing=_due_standing()))


def settle_run(db: Connection, run_id: int) -> None:
    """The same for those trains whose standing a new run may have changed."""
    other = recognitions.alias("other")
    answered = (
        select(other.c.id).where(other.c.train_id == column.train_id, other.c.run_id != run_id).exists()
    )
    settle(db, db.scalars(select(column.train_id).where(column.run_id == run_id, answered)))
    settle_recordings(db, [run_id])


def settle_recordings(db: Connection, run_ids: Iterable[int]) -> None:
    """The same for every train that was ever found in these runs' recordings."""
    ours = runs.alias("ours")
    query = (
        select(column.train_id).join_from(recognitions, runs).join(ours, ours.c.recording == runs.c.recording)
    )
    settle(db, {row.train_id for row in rows_with(db, query, ours.c.id, run_ids)})


def superseded(db: Connection, run_id: int) -> set[int]:
    """The run's answers that are not current, because a review or the default model has the say."""
    return set(db.scalars(select(column.id).filter_by(run_id=run_id, standing="older")))


def heard_otherwise(db: Connection, site: str | None, times: Mapping[int, datetime | None]) -> set[int]:
    """Those of these trains that are on record from another site, or at another time."""
    query = select(*column["train_id", "site", "heard_at"]).where(column.standing != "removed")
    return {
        row.train_id
        for row in rows_with(db, query, column.train_id, times)
        if len({site, row.site} - {None}) > 1 or len({times[row.train_id], row.heard_at} - {None}) > 1
    }


@cache
def misjudged() -> ColumnElement[bool]:
    return column.standing.not_in(["removed", _due_standing()])


@cache
def _due_standing() -> ColumnElement[str]:
    """The current answer is a person's latest review, else the default model's latest, else the latest."""
    rival = recognitions.alias("rival")
    default = select(models.c.id).where(models.c.is_default).scalar_subquery()
    reviewed = rival.c.review.is_not(None)
    rank = case((reviewed, 0), (rival.c.model_id == default, 1), else_=2)
    best = select(rival.c.id).where(
        rival.c.train_id == column.train_id, rival.c.standing != "removed", or_(reviewed, ~_split_anew(rival))
    )
    winner = best.order_by(rank, rival.c.id.desc()).limit(1).correlate(recognitions).scalar_subquery()
    return case((column.id == winner, "current"), else_="older")


def _split_anew(answer: FromClause) -> ColumnElement[bool]:
    """Whether the answer's recording has since been split into other trains, as a new mode can cause."""
    (own, first_run, later), theirs = (runs.alias() for _ in range(3)), recognitions.alias("theirs")
    kept = select(theirs.c.id).where(theirs.c.run_id == later.c.id, theirs.c.standing != "removed")
    same = select(theirs.c.id).where(theirs.c.run_id == later.c.id, theirs.c.train_id == answer.c.train_id)
    query = select(later.c.id).where(
        own.c.id == answer.c.run_id,
        first_run.c.id == func.coalesce(own.c.rerun_of, own.c.id),
        later.c.recording == first_run.c.recording,
        later.c.id > first_run.c.id,
        kept.correlate_except(theirs).exists(),
        ~same.correlate_except(theirs).exists(),
    )
    return query.correlate(answer).exists()
