"""Stored pulses. A train is kept once, however many samples and recognitions point to it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from workbench.pulses import Trains, offsets_of
from workbench.store.bulk import insert_rows, new_ids, rows_with
from workbench.store.tables import trains

MOST_PULSES_KEPT = 5_000_000  # 200 MB with every column. Postgres cannot send back a value over 512 MB.
CHECKSUM_BYTES, ORIGIN_BYTES = 12, 8
VALUE = np.dtype("<f8")


class Packed(NamedTuple):
    """A train as a row: for each pulse its TOA and then its `measurements`, as little-endian float64."""

    digest: bytes
    origin_ns: int
    measurements: str
    pulses: memoryview

    def apart(self, circumstances: str) -> "Packed":
        """The same pulses as another train: one that was heard at another site or time."""
        origin = sha256(self.digest + circumstances.encode()).digest()[:ORIGIN_BYTES]
        return self._replace(digest=self.digest[:CHECKSUM_BYTES] + origin)


class Packer:
    """Packs the trains of one source, and gives each its identity.

    That is its pulses and its place on the receiver's clock. The file's name is no part of it, so a copy is
    the same and a new file under an old name is new.
    """

    def __init__(self) -> None:
        self._seen: Counter[tuple[bytes, int]] = Counter()  # Identical trains in one source each count.

    def pack(self, batch: Trains) -> Iterator[Packed]:
        columns, names = [batch.toa_us, *batch.measurements.values()], ",".join(batch.measurements)
        flat = np.stack(columns, axis=1).astype(VALUE, copy=False).ravel().view(np.uint8).data
        width = len(columns) * VALUE.itemsize
        for (start, stop), origin_ns in zip(
            pairwise(batch.offsets.tolist()), batch.origin_ns.tolist(), strict=True
        ):
            pulses = flat[start * width : min(stop, start + MOST_PULSES_KEPT) * width]
            content = checksum(pulses)
            self._seen[content, origin_ns] += 1
            origin = f"{origin_ns} {names} {self._seen[content, origin_ns]}"
            yield Packed(content + sha256(origin.encode()).digest()[:ORIGIN_BYTES], origin_ns, names, pulses)


def checksum(pulses: bytes | memoryview) -> bytes:
    return sha256(pulses).digest()[:CHECKSUM_BYTES]


def stored_ids(db: Connection, packed: Sequence[Packed]) -> dict[bytes, int]:
    """The ids of those that are stored, by digest."""
    query = select(trains.c.digest, trains.c.id)
    return dict(rows_with(db, query, trains.c.digest, (train.digest for train in packed)))


def save(db: Connection, packed: Sequence[Packed], stored: Mapping[bytes, int] | None = None) -> list[int]:
    """The id of each train. A caller that has their `stored_ids` at hand passes them as `stored`."""
    ids = dict(stored_ids(db, packed) if stored is None else stored)
    fresh = [train for train in packed if train.digest not in ids]
    rows = [(id, *train) for id, train in zip(new_ids(db, trains, len(fresh)), fresh, strict=True)]
    insert_rows(db, trains, ("id", *Packed._fields), rows)
    ids |= {row[1]: row[0] for row in rows}
    return [ids[train.digest] for train in packed]


def load(db: Connection, ids: Iterable[int]) -> Trains:
    """These trains, in this order."""
    wanted = list(ids)
    query = select(*trains.c["id", "measurements", "origin_ns", "pulses"])
    rows = {row[0]: row for row in rows_with(db, query, trains.c.id, wanted)}
    alike = groupby((rows[id] for id in wanted), key=lambda row: row[1])
    batches = [_unpacked(names, *zip(*(row[2:] for row in run), strict=True)) for names, run in alike]
    return batches[0] if len(batches) == 1 else Trains.concat(batches)


def _unpacked(measurements: str, origins_ns: Sequence[int], blobs: Sequence[bytes]) -> Trains:
    names = ["toa_us", *filter(None, measurements.split(","))]
    table = np.frombuffer(bytearray().join(blobs), VALUE).reshape(-1, len(names))
    return Trains(
        **{name: np.ascontiguousarray(column) for name, column in zip(names, table.T, strict=True)},
        offsets=offsets_of([len(blob) // (len(names) * VALUE.itemsize) for blob in blobs]),
        origin_ns=np.array(origins_ns, np.int64),
    )
