"""Writing emitters. Every change is a new revision, and nothing earlier is altered."""

from collections.abc import Collection, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, select, update

from workbench.pri import Emitter, GroupPulse, Mode
from workbench.pri.values import bands_of
from workbench.records import Data
from workbench.store import marking
from workbench.store.bulk import in_chunks, insert_rows, new_ids, rows_with, user
from workbench.store.emitters import Stored
from workbench.store.imports import known_as
from workbench.store.lineage import digest, lineage_of
from workbench.store.tables import emitter_revisions, emitter_tags, emitters, mode_bands, modes, tracks
from workbench.text.times import now

REMOVAL = ("reason", "successor_id", "moved")


class Revision(NamedTuple):
    """One change to one emitter."""

    before: Stored | None
    emitter: Emitter
    definition: Data
    """`emitter.as_data()`, which callers have at hand."""
    action: str
    uid: str | None = None
    lineage: str | None = None
    """Like `uid`, it follows from the revision before, unless a file or an undoing gives it."""
    reason: str | None = None
    successor_id: int | None = None
    moved: Data | None = None
    learned: Collection[str] = ()
    """The names of modes that were estimated from another emitter's samples, which it now has."""

    @property
    def number(self) -> int:
        return self.before.revision + 1 if self.before else 1


def save(db: Connection, revisions: Sequence[Revision], path: str | None = None) -> list[int]:
    """Store revisions of distinct emitters, which the file at `path` made. Gives their ids."""
    if not revisions:
        return []
    fresh = iter(new_ids(db, emitters, len(revisions)))
    ids = [revision.before.id if revision.before else next(fresh) for revision in revisions]
    changes = list(zip(new_ids(db, emitter_revisions, len(ids)), ids, revisions, strict=True))
    _save_emitters(db, dict(zip(ids, revisions, strict=True)))
    insert_rows(
        db,
        emitter_revisions,
        ("id", "emitter_id", "revision", "name", "action", "definition", "uid", "lineage", *REMOVAL),
        [
            (
                at,
                id,
                new.number,
                new.emitter.name,
                new.action,
                new.definition,
                uid,
                _lineage(new),
                *attrgetter(*REMOVAL)(new),
            )
            for (at, id, new), uid in zip(changes, _uids(db, revisions), strict=True)
        ],
        changed_at=now(),
        changed_by=user(),
        path=path,
    )
    _save_modes(db, changes)
    for chunk in in_chunks(ids):
        marking.mark_terms(db, tracks.c.emitter_id.in_(chunk))
    return ids


def _lineage(new: Revision) -> str:
    return new.lineage or lineage_of(
        new.definition, [new.before.lineage] if new.before else [], is_edit=bool(new.before)
    )


def _uids(db: Connection, revisions: Sequence[Revision]) -> Iterator[str]:
    """A new emitter's is a hash of its definition, so that libraries that import one file agree on it."""
    given = [new.uid or (new.before.uid if new.before else None) for new in revisions]
    hashes = [None if uid else digest(new.definition)[:12] for uid, new in zip(given, revisions, strict=True)]
    taken = {*given, *known_as(db, (f"u{each}" for each in hashes if each))}
    for uid, content in zip(given, hashes, strict=True):
        while not uid and f"u{content}" in taken:  # A removed or renamed emitter began in the same way.
            taken.update(known_as(db, [f"u{(content := digest(content)[:12])}"]))
        yield uid or f"u{content}"


def _save_emitters(db: Connection, revisions: dict[int, Revision]) -> None:
    columns = ("name", "revision", "removed", "words")
    rows = {
        id: (new.emitter.name, new.number, new.action == "removed", _words(new.emitter))
        for id, new in revisions.items()
    }
    known = [id for id, new in revisions.items() if new.before]
    for chunk in in_chunks(known):  # Their names may pass from one to another.
        db.execute(update(emitters).where(emitters.c.id.in_(chunk)).values(removed=True))
        db.execute(delete(emitter_tags).where(emitter_tags.c.emitter_id.in_(chunk)))
    if known:
        changes = [{"which": id, **dict(zip(columns, rows.pop(id), strict=True))} for id in known]
        db.execute(update(emitters).where(emitters.c.id == bindparam("which")), changes)
    insert_rows(db, emitters, ("id", *columns), [(id, *row) for id, row in rows.items()])
    tags = {(id, tag.casefold()) for id, new in revisions.items() for tag in new.emitter.tags}
    insert_rows(db, emitter_tags, ("emitter_id", "tag"), sorted(tags))


def _save_modes(db: Connection, changes: list[tuple[int, int, Revision]]) -> None:
    """A mode that did not change keeps its row, and so its cached features."""
    earlier: dict[int, list[Any]] = {}
    for row in rows_with(db, select(modes), modes.c.emitter_id, (id for _, id, new in changes if new.before)):
        earlier.setdefault(row.emitter_id, []).append(row)
    retired, added = [], []
    for at, id, new in changes:
        wanted = [] if new.action == "removed" else new.definition["modes"]
        past = earlier.get(id, [])
        live = [row for row in past if row.retired_in is None]
        retired += [{"which": row.id, "retired_in": at} for row in live if row.definition not in wanted]
        for mode, definition in zip(new.emitter.modes, wanted, strict=False):
            if not any(row.definition == definition for row in live):
                learned = (
                    new.action == "learned"
                    or mode.name in new.learned
                    or any(row.learned for row in past if row.definition == definition)
                )
                added.append((mode, (id, mode.name, mode.pri.kind, definition, learned, at)))
    if retired:
        db.execute(update(modes).where(modes.c.id == bindparam("which")), retired)
    numbered = list(zip(new_ids(db, modes, len(added)), added, strict=True))
    columns = ("id", "emitter_id", "name", "kind", "definition", "learned", "added_in")
    insert_rows(db, modes, columns, [(id, *row) for id, (_, row) in numbered])
    bands = [(id, *band) for id, (mode, _) in numbered for band in _bands(mode)]
    insert_rows(db, mode_bands, ("mode_id", "quantity", "low", "high"), bands)


def _bands(mode: Mode) -> Iterator[tuple[str, float, float]]:
    stating: list[Mode | GroupPulse] = [mode, *mode.group]
    for quantity, bands in (
        ("pri_us", mode.pri.bands()),
        ("rf_mhz", mode.rf_bands),
        ("pw_us", mode.pw_bands),
        ("bandwidth_mhz", [band for each in stating for band in bands_of(each.bandwidth_mhz)]),
        ("scan_s", mode.scan_bands),
        ("group_pulses", [(len(mode.group), len(mode.group))] if mode.group else []),
        ("delay_us", [band for pulse in mode.group for band in pulse.delay_bands]),
        ("offset_mhz", [band for pulse in mode.group for band in pulse.offset_bands]),
    ):
        for low, high in bands:
            yield quantity, low, high


def _words(emitter: Emitter) -> str:
    of_modes = (text for mode in emitter.modes for text in (mode.name, mode.description))
    about = (emitter.description, emitter.source, *emitter.tags, *emitter.attributes.values())
    return "\n".join((emitter.name, *about, *of_modes)).casefold()
