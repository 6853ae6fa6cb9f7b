"""Storing labelled trains as samples."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from workbench.errors import Advice, Pass, WorkbenchError, leave_out
from workbench.intake.intercepts import Intercepts
from workbench.library.keywords import checked_name
from workbench.pri import Emitter
from workbench.pulses import Trains, offsets_of
from workbench.records import Change, SamplesAdded
from workbench.store import Transaction, emitters, revising, samples, trains
from workbench.store.samples import Label
from workbench.store.trains import Packed, Packer

FEWEST_PULSES = 2  # Fewer have no interval.


class Labelled(NamedTuple):
    packed: Packed
    emitter: str
    mode: str | None
    source: str
    train: str
    pulses: int
    bare: Packed | None = None
    """Without its columns that hold nothing, if it has any. So it was before a table gave it those."""


def with_labels(
    batches: Iterable[Intercepts], emitters: Iterable[Any] | None, modes: Iterable[Any] | None = None
) -> list[Intercepts]:
    """The batches with these labels, one for each train, in place of their own. None or NaN is no label."""
    found = list(batches)
    offsets = offsets_of([len(batch.trains) for batch in found]).tolist()
    for field, labels in (("emitters", emitters), ("modes", modes)):
        if labels is not None:
            texts = [None if label is None or label != label else str(label) for label in labels]
            if len(texts) != offsets[-1]:
                raise WorkbenchError(
                    f"There are {len(texts):,} labels for {offsets[-1]:,} trains. Give one each."
                )
            own: list[dict[str, Any]] = [{field: texts[start:stop]} for start, stop in pairwise(offsets)]
            found = [replace(batch, **changes) for batch, changes in zip(found, own, strict=True)]
    return found


def labelled_trains(batches: Iterable[Intercepts], emitter: str | None, mode: str | None) -> list[Labelled]:
    """The trains with their labels: the file's own where it has them, or else the one given."""
    packer, bare_packer, found = Packer(), Packer(), []
    for batch in batches:
        rows = zip(
            packer.pack(batch.trains),
            batch.names,
            batch.pulses.tolist(),
            batch.emitters,
            batch.modes,
            _bare(batch.trains, bare_packer),
            strict=True,
        )
        for packed, train, pulses, its_emitter, its_mode, bare in rows:
            where = f'{batch.source}: train "{train}"'
            if not (label := its_emitter or emitter):
                raise WorkbenchError(
                    f"{where} has no label.",
                    Advice("Fill its emitter column%s.", Advice(", or %s", Pass("--emitter", "NAME"))),
                )
            if emitter and label.strip() != emitter.strip():
                raise WorkbenchError(
                    f'{where} is labelled "{label}", not "{emitter}".',
                    leave_out("--emitter"),
                )
            if pulses < FEWEST_PULSES:
                raise WorkbenchError(f"{where} has fewer than {FEWEST_PULSES} pulses, so it teaches nothing.")
            if mode and its_mode and its_mode.strip() != mode.strip():
                raise WorkbenchError(
                    f'{where} has the mode "{its_mode}", not "{mode}".',
                    leave_out("--mode"),
                )
            said = its_mode or mode
            names = (
                checked_name(label, f"the emitter of {where}"),
                said and checked_name(said, f"the mode of {where}"),
            )
            found.append(Labelled(packed, *names, batch.source, train, pulses, bare))
    return found


def _bare(batch: Trains, packer: Packer) -> list[Packed | None]:
    bare: list[Packed | None] = [None] * len(batch)
    if any(np.isnan(column).any() for column in batch.measurements.values()):
        for index, train in enumerate(batch):
            empty: dict[str, Any] = {
                name: None for name, own in train.measurements.items() if np.isnan(own).all()
            }
            if empty:
                (bare[index],) = packer.pack(Trains.of([replace(train, **empty)]))
    return bare


def store(db: Transaction, found: Sequence[Labelled], relabel: bool, path: str | None) -> SamplesAdded:
    ids, registered = _emitter_ids(db, [each.emitter for each in found])
    known = trains.stored_ids(db, [each.bare for each in found if each.bare])
    packed = [each.bare if each.bare and each.bare.digest in known else each.packed for each in found]
    train_ids = trains.save(db, packed)
    labels = [
        Label(id, ids[each.emitter], *each[2:-1], "added", path=path)
        for id, each in zip(train_ids, found, strict=True)
    ]
    earlier = {id: old for id, old in samples.of_trains(db, train_ids).items() if not old.removed}
    moved = [new for new in labels if earlier.get(new.train_id, new).emitter_id != new.emitter_id]
    if moved and not relabel:
        name = emitters.names(db)[earlier[moved[0].train_id].emitter_id]
        raise WorkbenchError(
            f'{moved[0].source}: train "{moved[0].train}" is already a sample of "{name}", '
            "so nothing was added.",
            Advice("%s if the new labels are the right ones.", Pass("--relabel")),
        )
    fresh = [new for new in labels if new.train_id not in earlier]
    samples.save(db, fresh + moved)
    return SamplesAdded(len(fresh), len(moved), len(earlier) - len(moved), registered)


def _emitter_ids(db: Transaction, labels: Iterable[str]) -> tuple[dict[str, int], list[Change]]:
    names = list(dict.fromkeys(labels))
    ids = {name: stored.id for name, stored in emitters.live_by_name(db, names).items()}
    new = [Emitter(name=name) for name in names if name not in ids]
    for name in emitters.removed_among(db, (each.name for each in new)):
        raise WorkbenchError(
            f'Emitter "{name}" has been removed, so nothing was added. Restore it, or register a new one.'
        )
    new_ids = revising.save(db, [revising.Revision(None, each, each.as_data(), "added") for each in new])
    ids |= zip((each.name for each in new), new_ids, strict=True)
    return ids, [Change(each.name, "added", revision=1) for each in new]
