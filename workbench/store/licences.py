"""The licence list."""

import math
from collections.abc import Collection, Sequence
from dataclasses import astuple
from functools import cached_property

from sqlalchemy import Connection, delete, select

from workbench.errors import no_such
from workbench.monitoring.licensing import Band, Terms, band_of
from workbench.records import Licence
from workbench.store import emitters, marking, modes
from workbench.store.bulk import in_chunks, insert_rows, new_ids
from workbench.store.tables import licences

NEAR = 0.01  # Of a carrier. A track's terms have the licences that lie about this near to its own.

licence = licences.c


class Register:
    """The terms of many tracks, within one transaction."""

    def __init__(self, db: Connection) -> None:
        self._db, self._bands = db, dict[str, list[Band]]()
        self._near: dict[object, list[Licence]] = {}

    def terms(self, emitter: str | None, carriers: Sequence[Sequence[float]], *stations: str | None) -> Terms:
        """The first of the `stations` is the one that a person has assigned. The others' count too."""
        if emitter and emitter not in self._bands:
            self._bands[emitter] = sorted(set(modes.carriers_of(self._db, [emitter]).get(emitter, ())))
        steps = tuple(math.floor(math.log(carriers[end][end]) / NEAR) for end in (0, -1) if carriers)
        if (key := (steps, stations)) not in self._near:
            low, high = (
                (math.exp((steps[0] - 1) * NEAR), math.exp((steps[1] + 2) * NEAR)) if steps else (0, 0)
            )
            names = {each.name for each, band in self._all if band[0] < high and band[1] > low}.union(
                stations
            )
            self._near[key] = [each for each, _ in self._all if each.name in names]
        return Terms(self._near[key] if self._all else None, self._bands.get(emitter or "", []), stations[0])

    @cached_property
    def _all(self) -> list[tuple[Licence, Band]]:
        return [(each, band_of(each)) for each in every(self._db)]


def every(db: Connection) -> list[Licence]:
    """In order of name."""
    rows = db.execute(select(licences).order_by(licence.name, licence.id)).all()
    heirs = {id: emitters.heir(db, id) for id in {row.emitter_id for row in rows} - {None}}
    types = {id: emitters.named(db, heir, or_removed=True).name for id, heir in heirs.items()}
    return [
        Licence(row.name, row.holder, row.rf_mhz, row.bandwidth_mhz, types.get(row.emitter_id), *row[6:])
        for row in rows
    ]


def names(db: Connection) -> list[str]:
    return list(db.scalars(select(licence.name).distinct().order_by(licence.name)))


def named(db: Connection, name: str) -> str:
    """The name, if a station has it."""
    if db.scalar(select(licence.id).where(licence.name == name.strip()).limit(1)):
        return name.strip()
    raise no_such("station", name, names(db))


def replace(
    db: Connection, old: Collection[str], new: Sequence[Licence], emitter_ids: dict[str, int]
) -> None:
    """The licences of these stations make way for the new ones."""
    for chunk in in_chunks(old):
        db.execute(delete(licences).where(licence.name.in_(chunk)))
    rows = [
        (id, *astuple(each)[:4], emitter_ids.get(each.emitter or ""), *astuple(each)[5:])
        for id, each in zip(new_ids(db, licences, len(new)), new, strict=True)
    ]
    insert_rows(db, licences, licence.keys(), rows)
    if old or new:
        marking.mark_terms(db)
