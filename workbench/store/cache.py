"""Results that can be computed again. Emptying this table loses nothing but time."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from workbench.store.bulk import insert_rows, new_ids
from workbench.store.tables import cache


class Shelf(NamedTuple):
    """Where blocks of one kind are kept. Storing under a new `stamp` discards the family's others."""

    family: str
    stamp: str


def contents(db: Connection, shelf: Shelf) -> list[tuple[int, bytes]]:
    """Each block's id, and its own short account of what it holds."""
    query = select(cache.c.id, cache.c.contents).filter_by(**shelf._asdict()).order_by(cache.c.id)
    return [(id, listing) for id, listing in db.execute(query)]


def block(db: Connection, block_id: int) -> bytes:
    data: bytes = db.execute(select(cache.c.data).where(cache.c.id == block_id)).scalar_one()
    return data


def put(db: Connection, shelf: Shelf, data: bytes, listing: bytes = b"") -> None:
    db.execute(delete(cache).where(cache.c.family == shelf.family, cache.c.stamp != shelf.stamp))
    insert_rows(
        db, cache, ("id", "contents", "data"), [(new_ids(db, cache, 1)[0], listing, data)], **shelf._asdict()
    )
