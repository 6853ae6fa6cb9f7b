"""Giving one emitter's samples, answers and tracks to another, and giving them back."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, func, select, update

from workbench.records import Data
from workbench.store import samples
from workbench.store.bulk import in_chunks, rows_with
from workbench.store.tables import emitter_revisions as revisions
from workbench.store.tables import modes, recognitions, track_trains, tracks
from workbench.store.tallies import recount, restate

answer = recognitions.c


def belongings(db: Connection, emitter_id: int) -> Data:
    """All that names an emitter, with its answers and samples listed by mode."""
    answers, labelled = defaultdict(list), defaultdict(list)
    for id, mode_id in db.execute(select(answer.id, answer.mode_id).where(answer.emitter_id == emitter_id)):
        answers[mode_id].append(id)
    for removed in (False, True):
        for label in samples.matching(db, {"emitter": emitter_id, "removed": removed}):
            labelled[label.mode].append(label.train_id)
    reviewed = select(tracks.c.id).where(tracks.c.emitter_id == emitter_id, tracks.c.review.is_not(None))
    return {"answers": [*answers.items()], "samples": [*labelled.items()], "tracks": [*db.scalars(reviewed)]}


def hand_over(db: Connection, old_id: int, new_id: int, names: Mapping[str, str]) -> None:
    """Move all that names a just removed emitter, and note that on its revision.

    `names` has the successor's name for each of its modes.
    """
    moved = belongings(db, old_id)
    live = dict(
        db.execute(select(modes.c.name, modes.c.id).filter_by(emitter_id=new_id, retired_in=None)).all()
    )
    old = db.execute(select(modes.c.id, modes.c.name).filter_by(emitter_id=old_id))
    mode_ids = {id: live[names[name]] for id, name in old if name in names}
    back = moved | {"from": new_id, "to": old_id}
    forth = moved | {
        "from": old_id,
        "to": new_id,
        "answers": [(mode_ids.get(mode_id, mode_id), ids) for mode_id, ids in moved["answers"]],
        "samples": [(names.get(mode, mode), ids) for mode, ids in moved["samples"]],
    }
    reassign(db, forth)
    latest = db.scalar(select(func.max(revisions.c.id)).filter_by(emitter_id=old_id))
    db.execute(update(revisions).filter_by(id=latest).values(moved={"back": back, "forth": forth}))


def reassign(db: Connection, moved: Data) -> None:
    """Whatever someone has since given to a third emitter stays there."""
    old_id, new_id = moved["from"], moved["to"]
    labels = [
        label._replace(emitter_id=new_id, mode=mode)
        for mode, train_ids in moved["samples"]
        for label in samples.of_trains(db, train_ids).values()
        if label.emitter_id == old_id
    ]
    samples.save(db, labels)
    # A track counts its trains by their answers, so they leave it while those change.
    members = select(track_trains.c.train_id, track_trains.c.track_id)
    ids = (id for _, own in moved["answers"] for id in own)
    counted: dict[int, Any] = dict(rows_with(db, members, track_trains.c.counted_id, ids))
    recount(db, (), dict.fromkeys(counted))
    for mode_id, own in moved["answers"]:
        for chunk in in_chunks(own):
            still = update(recognitions).where(answer.id.in_(chunk), answer.emitter_id == old_id)
            db.execute(still.values(emitter_id=new_id, mode_id=mode_id))
    for id in moved["tracks"]:
        db.execute(update(tracks).filter_by(id=id, emitter_id=old_id).values(emitter_id=new_id))
        restate(db, id)
    recount(db, (), counted)
