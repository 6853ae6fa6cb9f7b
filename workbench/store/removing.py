"""Taking answers back, and restoring them. Each function gives the `id` and `train_id` of what changed.

To restore a run undoes its removal, and nothing earlier: an answer that was gone already stays so.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, insert, or_, select, update

from workbench.store import decisions, marking, sightings
from workbench.store.bulk import in_chunks
from workbench.store.journal import Entry
from workbench.store.reviews import WITHDRAWN, follow_samples
from workbench.store.sources import recognitions_from, runs_from
from workbench.store.standing import choose, replaced_by
from workbench.store.tables import listening, recognitions, runs, withdrawals

Condition = ColumnElement[bool]

answer = recognitions.c
REMOVED = answer.standing == "removed"
OBSOLETE = answer.by_track & answer.change_id.is_(None)


def set_removed(db: Connection, ids: Sequence[int], removed: bool) -> list[Any]:
    """Single answers. A review that is taken back so returns only by its id."""
    changed = []
    for chunk in in_chunks(ids):
        changed += _change(db, removed, which := answer.id.in_(chunk), singly=True)
        if not removed:
            _release(db, which)
    return changed


def set_all_removed(db: Connection, run: int | None, source: str | None, removed: bool) -> list[Any]:
    """The answers of a source, or else of a run and its reruns."""
    family = select(runs.c.id).where(or_(runs.c.id == run, runs.c.rerun_of == run))
    which = answer.run_id.in_(family) if source is None else recognitions_from(db, source, changing=True)
    if removed:
        _withdraw(db, which)
        return _change(db, True, which)
    if changed := _change(db, False, which, ~WITHDRAWN):
        return changed
    _release(db, which, answer.review.is_(None))  # Then what went earlier is meant, such as a rerun.
    return _change(db, False, which, ~WITHDRAWN)


def reverse(db: Connection, change: Entry) -> None:
    """Undo what a change did to answers. Those that it restored may be restored again with their run."""
    ids, removed = change.details["answers"], not change.details["removed"]
    if change.action == "restore":
        for chunk in in_chunks(ids):
            _change(db, removed, answer.id.in_(chunk))
    else:
        set_removed(db, ids, removed)
    for chunk in in_chunks(change.details.get("quiet", ())):
        _change_quiet(db, removed, runs.c.id.in_(chunk))


def set_quiet_removed(db: Connection, run: int | None, source: str | None, removed: bool) -> list[int]:
    """The listening of runs that heard nothing, and so have no answers. Gives the runs that changed."""
    return _change_quiet(db, removed, runs.c.id == run if source is None else runs_from(db, source))


def _change_quiet(db: Connection, removed: bool, which: Condition) -> list[int]:
    quiet = listening.c.run_id.in_(select(runs.c.id).where(which, runs.c.trains == 0))
    change = update(listening).where(quiet, listening.c.removed != removed).values(removed=removed)
    changed = db.execute(change.returning(*listening.c["run_id", "site", "start_s"])).all()
    for _, site, start_s in changed:  # A run that heard nothing is stored only if it has a date.
        marking.mark_listening(db, site, start_s)
    return sorted({row.run_id for row in changed})


def _change(db: Connection, removed: bool, *which: Condition, singly: bool = False) -> list[Any]:
    change = update(recognitions).where(*which, ~REMOVED if removed else REMOVED & ~OBSOLETE)
    change = change.values(standing="removed" if removed else "older")
    changed = list(db.execute(change.returning(*answer["id", "train_id", "review", "run_id"])))
    if removed and singly:
        _withdraw(db, *which, answer.review.is_not(None))
    trains = {row.train_id for row in changed} | replaced_by(db, {row.run_id for row in changed})
    returning = sightings.uncounted(db, trains)
    decisions.follow(db, choose(db, trains))
    if returning := returning - sightings.uncounted(db, returning):
        from workbench.store import doubles

        doubles.refuse(db, returning)
    follow_samples(db, {row.train_id for row in changed if row.review})
    return changed


def _withdraw(db: Connection, *which: Condition) -> None:
    gone = select(answer.id).where(*which, REMOVED, ~WITHDRAWN)
    db.execute(insert(withdrawals).from_select(["recognition_id"], gone))


def _release(db: Connection, *which: Condition) -> None:
    db.execute(delete(withdrawals).where(withdrawals.c.recognition_id.in_(select(answer.id).where(*which))))
