"""Registering and changing emitters. Where a name is `str | int`, the emitter's id serves too."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

from workbench.errors import (
    Advice,
    Command,
    FieldError,
    NotFoundError,
    Option,
    Pass,
    WorkbenchError,
    leave_out,
    see,
)
from workbench.library import undoing
from workbench.library.changing import changing
from workbench.library.emitters import history
from workbench.library.workspace import Workspace
from workbench.records import Change, Data
from workbench.store import emitters, journal
from workbench.store.emitters import Stored

if TYPE_CHECKING:
    from workbench.pri import Mode
    from workbench.pri.typed import ModeFields


def add_emitter(
    workspace: Workspace,
    name: str,
    mode: str | Mode = "main",
    *,
    description: str | None = None,
    tags: Iterable[str] | None = None,
    source: str | None = None,
    attributes: Mapping[str, str] | None = None,
    only_new: bool = False,
    **fields: Unpack[ModeFields],
) -> Change:
    """Register an emitter, or another mode of one: `add_emitter("x", pri=[100, 300], rf=2800)`.

    Several PRFs with as many widths are a mode each. With `only_new`, a name that is taken is an error.
    """
    from workbench.library.emitters import editing, warning
    from workbench.pri.typed import typed_mode, typed_modes

    where, about = f'Emitter "{name}"', _about(description, tags, source)
    new = (
        typed_modes(mode, fields, where)
        if isinstance(mode, str)
        else [typed_mode(mode.name, fields, mode, where)]
    )
    with changing(workspace) as db:
        revision = editing.addition(db, name, new, about, attributes, only_new=only_new)
        others = warning.neighbours_of(db, [revision])
        change = editing.store(db, revision)
    warning.warn_of([revision], others)
    return change


def edit_emitter(
    workspace: Workspace,
    name: str,
    mode: str | None = None,
    *,
    description: str | None = None,
    tags: Iterable[str] | None = None,
    source: str | None = None,
    attributes: Mapping[str, str] | None = None,
    rename_mode: str | None = None,
    revision: int | None = None,
    **fields: Unpack[ModeFields],
) -> Change:
    """Change only what is given. With `revision`, refuse if anyone has changed the emitter since.

    `attributes` are set beside those that it has, and an empty one is deleted.
    """
    from workbench.library.emitters import editing
    from workbench.pri.typed import side_by_side, typed_mode

    def edited(before: Stored) -> Data:
        definition = editing.with_attributes(before.definition, attributes) | _about(
            description, tags, source
        )
        if not (fields or rename_mode):
            return definition
        old = editing.mode_named(before, mode)
        if side_by_side({"kind": old.pri.kind, **fields}):
            raise WorkbenchError(
                "On a data sheet, such values are separate modes.",
                Advice("Add them with `%s`, or %s.", Command("emitter add"), Pass("--kind", "staggered")),
            )
        new = typed_mode(rename_mode or old.name, fields, old, f'Emitter "{name}"')
        return definition | {
            "modes": [new if each["name"] == old.name else each for each in definition["modes"]]
        }

    if mode and not (fields or rename_mode):
        raise WorkbenchError(
            "A description, tag, source or attribute is the whole emitter's.",
            leave_out("--mode"),
        )
    return _revise(workspace, name, edited, "edited", revision)


def replace_emitter(workspace: Workspace, name: str | int, definition: Data, *, revision: int) -> Change:
    """Put a whole new definition in place of the one that was read at `revision`."""
    from workbench.library.emitters.editing import without_stale_rates

    return _revise(
        workspace, name, lambda before: without_stale_rates(definition, before), "edited", revision
    )


def rename_emitter(workspace: Workspace, old: str, new: str) -> Change:
    """Its samples and recognitions follow it."""
    return _revise(workspace, old, lambda before: before.definition | {"name": new}, "renamed")


def merge_emitters(workspace: Workspace, name: str | int, other: str | int) -> Change:
    """Say that two emitters are one. The first gains the other's modes, samples and answers."""
    from workbench.library.emitters import editing

    with changing(workspace) as db:
        return editing.absorb(db, emitters.named(db, name), emitters.named(db, other))


def remove_emitter(
    workspace: Workspace,
    name: str | int,
    mode: str | None = None,
    *,
    reason: str | None = None,
    successor: str | None = None,
) -> Change:
    """Retire an emitter, or one of its modes. Its samples and recognitions stay.

    A `reason`, and the emitter that takes its place, are kept with it.
    """
    from workbench.library.emitters import editing

    if mode is not None and (reason or successor):
        raise WorkbenchError("A reason or a successor is the whole emitter's.", leave_out("--mode"))
    with changing(workspace) as db:
        before = emitters.named(db, name)
        if mode is not None:
            gone = editing.mode_named(before, mode).name
            kept = [each for each in before.definition["modes"] if each["name"] != gone]
            return editing.revise(db, before, before.definition | {"modes": kept}, "edited")
        successor_id = emitters.named(db, successor).id if successor else None
        if successor_id == before.id:
            raise FieldError("An emitter cannot be its own successor.", field="successor")
        revision = editing.revision_of(before, before.definition, "removed")
        return editing.store(
            db, revision._replace(reason=editing.checked_reason(reason), successor_id=successor_id)
        )


def restore_emitter(workspace: Workspace, name: str | int, revision: int | None = None) -> Change:
    """Go back to an earlier revision. By default, undo the latest change, which may be a removal."""
    from workbench.library.emitters import editing

    with changing(workspace) as db:
        before = emitters.named(db, name, or_removed=True)
        if revision is None and not before.removed and emitters.removed_among(db, [before.name]):
            raise WorkbenchError(
                f'Both a live and a removed emitter are named "{name}".',
                "To bring the removed one back, rename the live one first.",
                Advice("To undo a change to the live one, give %s.", Option("--revision")),
            )
        pasts = {past.revision: past for past in emitters.histories(db, [before.id])[before.id]}
        latest = pasts[before.revision].change_id
        if (revision is None or before.removed) and latest and emitters.moved_by(db, latest):
            undone = undoing.undo(db, latest)  # A merge goes whole, so that samples and answers return.
            return next(change for change in undone if change.emitter == before.name)
        if revision is None and before.revision == 1:
            raise WorkbenchError(f'Emitter "{name}" has never been changed. To undo adding it, remove it.')
        if (past := pasts.get(before.revision - 1 if revision is None else revision)) is None:
            raise NotFoundError(
                f'Emitter "{name}" has no revision {revision}.', see("workbench emitter history")
            )
        return editing.revise(
            db, before, past.definition, "removed" if past.action == "removed" else "restored"
        )


def undo_emitter_change(
    workspace: Workspace, name: str | int | None = None, revision: int | None = None
) -> list[Change]:
    """Take back the change that made this revision, unless a later one stands.

    With no revision, it is the latest change that still stands: to this emitter, or with no name to any.
    An import, a merge or a `register_track` goes whole.
    """
    with changing(workspace) as db:
        emitter = None if name is None else emitters.named(db, name, or_removed=True)
        if revision is not None:
            if emitter is None:
                raise WorkbenchError("A revision is one emitter's. Give its name too.")
            return undoing.undo(db, history.change_of(db, emitter, revision))
        if (change_id := journal.latest_in_force(db, "emitter", emitter.id if emitter else None)) is None:
            raise NotFoundError("No change to the emitters is left to undo.")
        return undoing.undo(db, change_id)


def _revise(
    workspace: Workspace,
    name: str | int,
    edited: Callable[[Stored], Data],
    action: str,
    seen: int | None = None,
) -> Change:
    from workbench.library.emitters import editing, warning

    with changing(workspace) as db:
        before = emitters.named(db, name)
        history.require_revision(db, before, seen)
        revision = editing.revision_of(before, edited(before), action)
        others = warning.neighbours_of(db, [revision])
        change = editing.store(db, revision)
    warning.warn_of([revision], others)
    return change


def _about(description: str | None, tags: Iterable[str] | None, source: str | None) -> dict[str, Any]:
    listed = tags if tags is None or isinstance(tags, str) else list(tags)
    given = {"description": description, "tags": listed, "source": source}
    return {field: value for field, value in given.items() if value is not None}
