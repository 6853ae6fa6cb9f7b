"""A person's part in the loop: confirming, correcting and taking back answers, and naming new radars."""

from collections.abc import Sequence
from typing import Unpack

from workbench.errors import NotFoundError, WorkbenchError
from workbench.filters import Filters
from workbench.library.emitters.methods import EmitterMethods
from workbench.library.training.samples import SampleMethods, require_mode
from workbench.records import Change, Discovery, Recognition
from workbench.store import Transaction, answers, emitters, modes, recognitions, removing, samples, standing
from workbench.store.samples import Label
from workbench.store.sources import path_of_run

MOST_UNKNOWNS_GROUPED = 50_000  # The newest. Filters reach older ones.


class ReviewMethods(EmitterMethods, SampleMethods):
    def confirm(self, id: int) -> Recognition:
        """Agree with a match. The train becomes a sample, and the review its current answer."""
        return self.confirm_all([id])[0]

    def confirm_all(self, ids: Sequence[int]) -> list[Recognition]:
        """Confirm every one of these, or none."""
        with self.database.writing() as db:
            done = [_confirm(db, id) for id in ids]
        self._learn_modes(id for _, touched in done for id in touched)
        return [review for review, _ in done]

    def correct(self, id: int, emitter: str | None, mode: str | None = None) -> Recognition:
        """Say which emitter a train really is, which makes it a sample, or None if it is none of them."""
        with self.database.writing() as db:
            answer, emitter_id = recognitions.by_id(db, id), None
            if emitter is not None:
                require_mode(db, emitter_id := emitters.named(db, emitter).id, emitter, mode)
                given = [
                    each.definition["name"] for each in modes.live_of(db, [emitter_id]) if not each.learned
                ]
                mode = given[0] if len(given) == 1 and mode is None else mode
            review, touched = review_one(db, answer, "corrected", emitter_id, mode)
        self._learn_modes(touched)
        return review

    def register_recognition(
        self, id: int, name: str, mode: str = "main", *, only_new: bool = False
    ) -> Change:
        """Register the mode estimated from a stored train, and correct the answer to it."""
        from workbench.library.analysis.estimating import mode_behind
        from workbench.store import trains

        with self.database.reading() as db:
            pulses = trains.load(db, [recognitions.train_of(db, id)])
        change = self.add_emitter(name, mode_behind(pulses, f"Recognition {id}", mode), only_new=only_new)
        self.correct(id, change.emitter, mode.strip())
        return change

    def remove_recognitions(
        self, ids: Sequence[int] = (), *, run: int | None = None, source: str | None = None
    ) -> int:
        """Take back answers: by id, a run with its reruns, or all about a source. Gives how many."""
        return self._set_answers_removed(ids, run, source, True)

    def restore_recognitions(
        self, ids: Sequence[int] = (), *, run: int | None = None, source: str | None = None
    ) -> int:
        """Bring back removed answers, by ids, run or source. Gives how many.

        A run or source returns as it was when it was removed, without reviews that had been taken back.
        """
        return self._set_answers_removed(ids, run, source, False)

    def discover(self, **filters: Unpack[Filters]) -> list[Discovery]:
        """Groups of stored unknowns that look like one radar, largest first."""
        from workbench.library.tracks.discovering import discoveries

        if filters.get("verdict") not in (None, "unknown"):
            raise WorkbenchError("Only unknowns are grouped. Leave the verdict out.")
        with self.database.reading() as db:
            subjects = recognitions.subjects(db, filters | {"verdict": "unknown"}, MOST_UNKNOWNS_GROUPED)
        self.progress("Grouping unknowns", 0, None)
        return discoveries(self.database, subjects, self.progress)

    def register_group(self, group: int, name: str, mode: str = "main", **filters: Unpack[Filters]) -> Change:
        """Register the mode of the group that holds this recognition. `rerun` then recognises its trains."""
        from workbench.pri import parse_mode
        from workbench.pri.typed import typed_fields

        for found in self.discover(**filters):
            if group in found.recognitions:
                return self.add_emitter(name, mode, **typed_fields(parse_mode(found.mode)))
        raise NotFoundError(f"No group {group}. See: workbench discover")

    def _set_answers_removed(
        self, ids: Sequence[int], run: int | None, source: str | None, removed: bool
    ) -> int:
        if sum((len(ids) > 0, run is not None, source is not None)) != 1:
            raise WorkbenchError("Say which recognitions: their ids, or --run, or --source.")
        with self.database.writing() as db:
            recognitions.require(db, ids)
            changed = (
                removing.set_removed(db, ids, removed)
                if len(ids)
                else removing.set_all_removed(db, run, source, removed)
            )
            quiet = not len(ids) and removing.set_quiet_removed(db, run, source, removed)
            if not (changed or quiet):
                raise NotFoundError(f"There is nothing there to {'remove' if removed else 'restore'}.")
            touched = follow_reviews(db, {row.train_id for row in changed if row.review})
        if touched:
            self._learn_modes(touched)
        return len(changed)


def _confirm(db: Transaction, id: int) -> tuple[Recognition, set[int]]:
    answer = recognitions.by_id(db, id)
    if answer.verdict != "match":
        raise WorkbenchError(
            f"Recognition {id} is {answer.verdict}, so it names no emitter to confirm. "
            f"Run: workbench recognition correct {id} EMITTER"
        )
    emitter_id = recognitions.emitter_of(db, id)
    if emitters.by_id(db, [emitter_id])[emitter_id].removed:
        raise WorkbenchError(
            f'Emitter "{answer.emitter}" has been removed. Restore it, or correct the answer.'
        )
    return review_one(db, answer, "confirmed", emitter_id, answer.mode)


def review_one(
    db: Transaction, answer: Recognition, review: str, emitter_id: int | None, mode: str | None
) -> tuple[Recognition, set[int]]:
    """Gives also the emitters whose samples changed."""
    assert answer.id is not None
    if answer.standing == "removed":
        raise WorkbenchError(f"Recognition {answer.id} has been removed. Restore it first.")
    own = modes.live_of(db, [emitter_id]) if emitter_id else []
    named = next((each for each in own if each.definition["name"] == mode), None)
    train_id = recognitions.train_of(db, answer.id)
    said = recognitions.reviewed(db, [train_id]).get(train_id)
    if said and (said.review, said.emitter_id, said.mode) == (review, emitter_id, mode or said.mode):
        review_id = said.id  # Said twice, it would have to be taken back twice.
    else:
        (review_id,) = answers.save_reviews(db, [answer.id], review, emitter_id, named.id if named else None)
    standing.settle(db, [train_id])
    if named and named.learned and review == "confirmed":
        mode = None  # The name of an estimate is no label: the next estimate may use it otherwise.
    old = samples.of_trains(db, [train_id]).get(train_id)
    if emitter_id and not old:
        label = Label(train_id, emitter_id, mode, answer.source, answer.train, answer.pulses, review)
        samples.save(db, [label._replace(path=path_of_run(db, answer.run))])
    elif old:
        samples.save(db, [_reviewed(old, review, emitter_id, mode)])
    return recognitions.by_id(db, review_id), set(filter(None, (emitter_id, old and old.emitter_id)))


def _reviewed(label: Label, review: str, emitter_id: int | None, mode: str | None) -> Label:
    """A sample as a review leaves it. One that was added by hand keeps that origin if the review agrees."""
    if emitter_id is None:
        return label._replace(origin=review, removed=True)
    agrees = label.emitter_id == emitter_id and mode in (None, label.mode or mode) and not label.removed
    if label.origin == "added" and agrees:
        return label
    return label._replace(emitter_id=emitter_id, mode=mode, origin=review, removed=False)


def follow_reviews(db: Transaction, train_ids: set[int]) -> set[int]:
    """Make the samples agree with the reviews that now stand. Gives their emitters."""
    reviews, before = recognitions.reviewed(db, train_ids), samples.of_trains(db, train_ids).values()
    from_reviews = [label for label in before if label.origin != "added"]
    after = [
        _reviewed(label, review.review, review.emitter_id, review.mode)
        if (review := reviews.get(label.train_id))
        else label
        for label in (*samples.as_added(db, from_reviews), *set(before).difference(from_reviews))
    ]
    samples.save(db, after)
    return {label.emitter_id for label in (*before, *after)}
