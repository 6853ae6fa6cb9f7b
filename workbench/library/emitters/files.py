"""Importing and exporting library files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from workbench.errors import Advice, Command, Message, Option, WorkbenchError, leave_out
from workbench.library.changing import changing
from workbench.library.keywords import Place
from workbench.library.workspace import Workspace
from workbench.records import Change
from workbench.runtime.collector import collection_paused
from workbench.runtime.paths import origin_of
from workbench.store import emitters

if TYPE_CHECKING:
    pass


def import_emitters(
    workspace: Workspace,
    path: Place | None = None,
    *,
    starter: str | None = None,
    dry_run: bool = False,
    force: bool = False,
    keep_mine: bool = False,
    sync: bool = False,
    decimal: str | None = None,
) -> list[Change]:
    """Merge in a JSON, YAML or CSV file, all or nothing. What both sides changed is a `ConflictError`.

    `keep_mine` settles conflicts for the library. `force` takes every value that the file has.
    With `sync` the library becomes what the file says, and emitters that the file lacks are removed.
    """
    from workbench.intake.libraries.file import read_emitters
    from workbench.library.emitters import importing, warning
    from workbench.library.emitters.starting_points import PIPE

    if (path is None) == (starter is None):
        raise WorkbenchError(
            Message("Give either a file or a starter library, as in: %s", Option("--starter", "civil"))
        )
    if keep_mine and (force or sync):
        raise WorkbenchError("Either the library's values win or the file's.", leave_out("--keep-mine"))
    policy: importing.Policy = "sync" if sync else "force" if force else "keep_mine" if keep_mine else "merge"
    with collection_paused():
        entries = read_emitters(importing.starter_file(str(starter)) if path is None else path, decimal)
        origin = None if starter else origin_of(path) or PIPE
        if dry_run and not workspace.database.exists():
            steps, others = [importing.addition(entry) for entry in entries], warning.Neighbours()
        else:
            with workspace.database.reading() if dry_run else changing(workspace) as db:
                steps = importing.plan(db, entries, origin, policy)
                others = warning.neighbours_of(db, importing.revisions_of(steps))
                if not dry_run:
                    importing.save(db, steps, origin)
    undo = Advice(
        "If it means another radar, take the import back with: %s", Command("workbench emitter undo")
    )
    warning.tell(
        Message(
            'The file replaces values of "%s" that did not come from it (%s). %s',
            step.change.emitter,
            "; ".join(step.overruled),
            undo,
        )
        for step in steps
        if step.overruled
    )
    warning.warn_of(importing.revisions_of(steps), others, among_themselves=not starter)
    return [step.change for step in steps]


def export_emitters(workspace: Workspace, path: Place) -> int:
    """Write every emitter to a JSON, YAML or CSV file. Gives how many there are."""
    from workbench.intake.libraries.file import Entry, write_emitters
    from workbench.pri import parse_emitter

    with workspace.database.reading() as db:
        live = emitters.all_live(db)
    write_emitters(path, [Entry(parse_emitter(each.definition), each.lineage, each.uid) for each in live])
    return len(live)
