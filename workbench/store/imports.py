"""What imported files said of each emitter. The next import of a file starts from there."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from workbench.records import Data
from workbench.store.bulk import insert_rows, new_ids, rows_with
from workbench.store.tables import emitter_imports as imports
from workbench.store.tables import emitter_revisions as revisions


class Imported(NamedTuple):
    """One entry of a library file."""

    uid: str | None
    lineage: str | None
    """Both are None unless the entry was exported."""
    definition: Data
    path: str | None
    """None for a starter, and "-" for a pipe."""
    imported_by: str


def of_emitters(db: Connection, ids: Iterable[int]) -> dict[int, list[Imported]]:
    """Newest first."""
    query = select(imports.c.emitter_id, *imports.c[Imported._fields]).order_by(imports.c.id.desc())
    found: dict[int, list[Imported]] = {}
    for id, *fields in rows_with(db, query, imports.c.emitter_id, ids):
        found.setdefault(id, []).append(Imported(*fields))
    return found


def known_as(db: Connection, uids: Iterable[str]) -> dict[str, int]:
    """The emitter that last had each of these uids, or else the one that an entry with it was merged into."""
    wanted, found = set(uids), dict[str, int]()
    for table in (imports, revisions):
        query = select(table.c.uid, table.c.emitter_id).order_by(table.c.id)
        found.update(rows_with(db, query, table.c.uid, wanted))
    return found


def save(db: Connection, entries: Sequence[tuple[int, Imported]], change_id: int | None) -> None:
    """Each entry comes after its emitter's id."""
    ids = new_ids(db, imports, len(entries))
    rows = [(id, emitter_id, *entry) for id, (emitter_id, entry) in zip(ids, entries, strict=True)]
    insert_rows(db, imports, ("id", "emitter_id", *Imported._fields), rows, change_id=change_id)


def forget(db: Connection, change_id: int) -> None:
    """A file whose import was undone is news again."""
    db.execute(delete(imports).where(imports.c.change_id == change_id))
