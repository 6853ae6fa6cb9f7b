"""Gathering numbered pulses, which come in any order, into batches of whole trains."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from workbench.intake.clock import LATEST_NS, NS_PER_US, from_own_start
from workbench.intake.intercepts import Intercepts
from workbench.intake.labels import NO_TRAIN
from workbench.intake.sorting import Sorter, in_order
from workbench.pulses import MEASUREMENTS, Floats, Ints, Trains, offsets_of

MOST_PULSES_KEPT = 100_000  # Of one train, from its start. More would not change what it is called.
ORDER = ("train", "toa_ns")


class Gathering:
    """Counts every pulse of each train, and keeps the earliest. Trains are numbered from 0, with no gaps."""

    def __init__(self, sorter: Sorter) -> None:
        """`sorter` sorts by ORDER."""
        self._sorter = sorter
        self._pulses = np.empty(0, np.int64)
        self._last_ns = np.empty(0, np.int64)
        self._enough_by_ns = np.empty(0, np.int64)  # No pulse after this can be among a train's earliest.

    def __len__(self) -> int:
        return len(self._pulses)

    def add(self, chunk: pl.DataFrame) -> None:
        if (chunk["train"] == NO_TRAIN).any():
            chunk = chunk.remove(pl.col("train") == NO_TRAIN)
        if not len(chunk):
            return
        chunk = in_order(chunk, *ORDER)
        trains, offsets = _runs(chunk)
        toa_ns, lengths = chunk["toa_ns"].to_numpy(), np.diff(offsets)
        self._make_room(trains[-1] + 1)
        self._pulses[trains] += lengths
        self._last_ns[trains] = np.maximum(self._last_ns[trains], toa_ns[offsets[1:] - 1])
        if len(full := trains[self._pulses[trains] > MOST_PULSES_KEPT]):
            chunk = chunk.filter(toa_ns <= np.repeat(self._enough_by_ns[trains], lengths))
            chunk, _ = _earliest(chunk, _runs(chunk)[1])
            self._enough_by_ns[full] = np.minimum(self._enough_by_ns[full], self._last_ns[full])
        self._sorter.add(chunk)

    def intercepts(
        self,
        source: str,
        names: Sequence[str],
        emitters: Sequence[str | None] = (),
        modes: Sequence[str | None] = (),
        recording: str | None = None,
    ) -> Iterator[Intercepts]:
        """The trains in order of their numbers. Each sequence has an item for each number."""
        for whole in self._sorter:
            numbers, offsets = _runs(whole)
            batch, offsets = _earliest(whole, offsets)
            these, unlabelled = slice(numbers[0], numbers[-1] + 1), [None] * len(numbers)
            toa_us, origin_ns = from_own_start(batch["toa_ns"].to_numpy(), offsets)
            yield Intercepts(
                source,
                Trains(toa_us, **measurements_of(batch), offsets=offsets, origin_ns=origin_ns),
                names[these],
                emitters[these] or unlabelled,
                modes[these] or unlabelled,
                self._pulses[these],
                (self._last_ns[these] - origin_ns) / NS_PER_US,
                recording,
            )

    def _make_room(self, count: int) -> None:
        if (more := count - len(self)) > 0:
            self._pulses = np.pad(self._pulses, (0, more))
            self._last_ns = np.pad(self._last_ns, (0, more), constant_values=-LATEST_NS)
            self._enough_by_ns = np.pad(self._enough_by_ns, (0, more), constant_values=LATEST_NS)


def measurements_of(pulses: pl.DataFrame) -> dict[str, Floats]:
    """Writable arrays, because Numba would compile each kernel a second time for read-only ones."""
    return {name: pulses[name].to_numpy(writable=True) for name in MEASUREMENTS if name in pulses.columns}


def _runs(pulses: pl.DataFrame) -> tuple[Ints, Ints]:
    """The trains among sorted pulses, and their offsets."""
    trains = pulses["train"].to_numpy()
    starts = np.flatnonzero(np.append(len(trains) > 0, trains[1:] != trains[:-1]))
    return trains[starts], np.append(starts, len(trains))


def _earliest(pulses: pl.DataFrame, offsets: Ints) -> tuple[pl.DataFrame, Ints]:
    """Sorted pulses with no more than MOST_PULSES_KEPT of each train, and their new offsets."""
    lengths = np.diff(offsets)
    if lengths.max(initial=0) <= MOST_PULSES_KEPT:
        return pulses, offsets
    places = np.arange(len(pulses)) - np.repeat(offsets[:-1], lengths)
    return pulses.filter(places < MOST_PULSES_KEPT), offsets_of(np.minimum(lengths, MOST_PULSES_KEPT))
