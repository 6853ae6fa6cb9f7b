"""Samples as `Library.samples` gives them: records to list, and pulses to take away."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from workbench.library.pulse_rows import LabelledTrains, PulseRows
from workbench.records import Sample
from workbench.store import Database, samples
from workbench.store.bulk import in_chunks
from workbench.store.samples import SampleFilter

if TYPE_CHECKING:
    import polars as pl


class StoredSamples(PulseRows, Iterator[Sample]):
    """An iterator over the records. As a table, each sample is a train that is named by its id."""

    def __init__(self, database: Database, wanted: SampleFilter, limit: int | None) -> None:
        self._database, self._wanted, self._limit = database, wanted, limit
        self._unread = _records(database, wanted, limit)

    def __next__(self) -> Sample:
        return next(self._unread)

    def load(self) -> LabelledTrains:
        """Their pulses and labels, in memory."""
        return self._loaded(self._every())

    def frames(self, labels: bool = True) -> Iterator[pl.DataFrame]:
        """A chunk at a time. All have the same columns, so the pulses are read twice."""
        import polars as pl

        from workbench.pulses import PULSE_COLUMNS

        chunks = list(in_chunks(self._every())) or [[]]
        present = {name for each in chunks for name in self._loaded(each).trains.measurements}
        for chunk in chunks:
            (frame,) = self._loaded(chunk).frames(labels)
            absent = {name: pl.lit(None, pl.Float64) for name in present - {*frame.columns}}
            order = ["train", "toa_ns", *(name for name in PULSE_COLUMNS if name in present)]
            yield frame.with_columns(**absent).select(*order, pl.exclude(order))

    def __repr__(self) -> str:
        return "<StoredSamples>"

    def _every(self) -> list[Sample]:
        return list(_records(self._database, self._wanted, self._limit))

    def _loaded(self, records: Sequence[Sample]) -> LabelledTrains:
        from workbench.store import trains

        with self._database.reading() as db:
            pulses = trains.load(
                db, [each.train_id for each in samples.by_id(db, [each.id for each in records])]
            )
        names = [f"sample-{each.id}" for each in records]
        return LabelledTrains(
            pulses, names, [each.emitter for each in records], [each.mode for each in records]
        )


def _records(database: Database, wanted: SampleFilter, limit: int | None) -> Iterator[Sample]:
    with database.reading() as db:
        yield from samples.find(db, wanted, limit)
