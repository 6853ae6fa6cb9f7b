"""Merging a library file into the library.

It is a three-way merge, field by field. The base is what the file's author started from: the revision that
an export names, or else what the last import said. Only what the file changes from that base is applied, so a
stale file undoes nothing, and a field that both sides changed is a conflict.
"""

import json
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from workbench.errors import WorkbenchError, no_such
from workbench.intake.library_file import Entry
from workbench.library.differences import definition_of, differences, fields_of, label
from workbench.pri import parse_emitter
from workbench.records import Change, Data
from workbench.store import Transaction, emitters
from workbench.store.emitters import Past, Stored
from workbench.store.revising import Revision

STARTERS = Path(__file__).parents[1] / "starters"
FORCE = "or pass --force to take the file's"
Step = tuple[Change, Revision | None]


def starter_file(name: str) -> Path:
    files = {path.stem: path for path in STARTERS.glob("*.yaml")}
    if name not in files:
        raise no_such("starter library", name, files)
    return files[name]


def revision_mark(definition: Data) -> str:
    """Names a definition by its content, so that it means the same in every copy of a library."""
    return "r" + sha256(json.dumps(definition, sort_keys=True).encode()).hexdigest()[:12]


def plan(db: Transaction, entries: Sequence[Entry], force: bool) -> list[Step]:
    """What importing would do with each entry. Raises on the first conflict."""
    names = [entry.emitter.name for entry in entries]
    ids = emitters.once_named(db, names) | {
        name: found.id for name, found in emitters.live_by_name(db, names).items()
    }
    stored, histories = emitters.by_id(db, ids.values()), emitters.histories(db, ids.values())
    return [
        _merge(entry, stored[ids[name]], histories[ids[name]], force) if name in ids else addition(entry)
        for name, entry in zip(names, entries, strict=True)
    ]


def addition(entry: Entry) -> Step:
    definition = entry.emitter.as_data()
    change = Change(entry.emitter.name, "added", differences(None, definition), 1)
    return change, Revision(None, entry.emitter, definition, "imported")


def _merge(entry: Entry, stored: Stored, history: Sequence[Past], force: bool) -> Step:
    name, offered = entry.emitter.name, entry.emitter.as_data()
    base = None if force else _base(entry, history)
    if stored.removed or stored.name != name:
        return _no_longer_so_named(entry, stored, base)
    current, wanted = fields_of(stored.definition), fields_of(offered)
    start = fields_of(base) if base else current
    edits = {key: value for key, value in wanted.items() if value not in (start.get(key), current.get(key))}
    for key in edits:
        if current.get(key) != start.get(key) or (key[0] and (key[0], "pri") not in current | edits):
            raise WorkbenchError(
                f'Nothing was imported: {label(key)} of emitter "{name}" was changed both in the file and '
                f"in the library. Export again and repeat the edit, {FORCE}."
            )
    kept = [label(key) for key, value in wanted.items() if key not in edits and current.get(key) != value]
    notes = [f"kept the library's later {', '.join(kept)} (--force takes the file's)"] if kept else []
    if not edits:
        return Change(name, "kept" if kept else "unchanged", notes, stored.revision), None
    emitter = parse_emitter(definition_of(current | edits), f'Emitter "{name}"')
    revision = Revision(stored, emitter, emitter.as_data(), "imported", offered)
    return Change(
        name, "changed", differences(stored.definition, revision.definition) + notes, revision.number
    ), revision


def _no_longer_so_named(entry: Entry, stored: Stored, base: Data | None) -> Step:
    name = entry.emitter.name
    if base is None:
        return addition(entry)
    fate = "removed" if stored.removed else f'renamed "{stored.name}"'
    start = fields_of(base)
    if any(start.get(key) != value for key, value in fields_of(entry.emitter.as_data()).items()):
        raise WorkbenchError(
            f'Nothing was imported: emitter "{name}" was changed in the file, but has been {fate} in '
            f"the library. Export again and repeat the edit, {FORCE} as a new emitter."
        )
    return Change(name, "kept", [f"it has since been {fate} (--force adds it again)"], stored.revision), None


def _base(entry: Entry, history: Sequence[Past]) -> Data | None:
    if entry.revision:
        for past in reversed(history):
            if revision_mark(past.definition) == entry.revision:
                return past.definition
    imports = (past.offered or past.definition for past in reversed(history) if past.action == "imported")
    return next(imports, None)
