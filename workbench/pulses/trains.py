"""One train, and a batch of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from workbench.pulses.ragged import Floats, Ints, offsets_of, rows_of

MEASUREMENTS = ("rf_mhz", "pw_us", "pa_db", "aoa_deg")
MARKS = ("clipped", "off_band")
WAVEFORM = ("bandwidth_mhz", "sweep_mhz", *MARKS)
"""What a pulse's samples show besides. Few pulse tables have these."""
PULSE_COLUMNS = (*MEASUREMENTS, *WAVEFORM)
CLUTTER = -1
"""Where pulses are numbered by their radar or their train, the number of those that belong to none."""


@dataclass(frozen=True, eq=False)
class _Columns:
    toa_us: Floats
    """Ascending within a train, and counted from the train's first pulse."""
    rf_mhz: Floats | None = None
    """Like all below: None if never measured, and NaN for a pulse that lacks it."""
    pw_us: Floats | None = None
    pa_db: Floats | None = None
    aoa_deg: Floats | None = None
    bandwidth_mhz: Floats | None = None
    """The band that holds 99% of the pulse's power."""
    sweep_mhz: Floats | None = None
    """By how much its frequency rises from its start to its end. It is 0 for a plain pulse."""
    clipped: Floats | None = None
    """1 if it reached the radio's full scale, so that it reads too weak, and else 0."""
    off_band: Floats | None = None
    """1 if it ran off the edge of the radio's band, so that only a part of it was measured, and else 0."""

    @property
    def measurements(self) -> dict[str, Floats]:
        """The optional columns that are present, by name."""
        return {name: column for name in PULSE_COLUMNS if (column := getattr(self, name)) is not None}

    def measured(self, name: str) -> Floats:
        """An optional column, as all NaN where it is absent."""
        column: Floats | None = getattr(self, name)
        return np.full(len(self.toa_us), np.nan) if column is None else column

    def _at(self, rows: slice | Ints) -> dict[str, Floats]:
        return {name: column[rows] for name, column in {"toa_us": self.toa_us, **self.measurements}.items()}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Train(_Columns):
    """Pulses believed to come from one radar, with some missing and some spurious."""

    origin_ns: int = 0
    """When the first pulse arrived on the receiver's clock. A Unix time would not fit float64 µs."""

    def part(self, rows: slice | Ints) -> "Train":
        """Some of the pulses. Their times still count from this train's start."""
        return Train(**self._at(rows), origin_ns=self.origin_ns)

    def __len__(self) -> int:
        return len(self.toa_us)

    def __repr__(self) -> str:
        return f"<Train of {len(self):,} pulses: {', '.join(['toa_us', *self.measurements])}>"


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Trains(_Columns):
    """Many trains as flat columns, so that one compiled call handles them all."""

    offsets: Ints
    """Train i is rows `offsets[i]` to `offsets[i + 1]`. A train may be empty."""
    origin_ns: Ints

    @classmethod
    def of(cls, trains: Iterable[Train]) -> Self:
        """Single trains as one batch."""
        parts = list(trains)
        origins = np.array([train.origin_ns for train in parts], np.int64)
        return cls(**_joined(parts), offsets=offsets_of([len(train) for train in parts]), origin_ns=origins)

    @classmethod
    def from_toas(cls, toas_us: Iterable[ArrayLike]) -> Self:
        """One train for each array of finite arrival times, in any order and from any origin."""
        return cls.of(_from_own_start(np.sort(np.asarray(toa_us))) for toa_us in toas_us)

    @classmethod
    def concat(cls, batches: Sequence[Self]) -> Self:
        """Several batches as one."""
        if len(batches) < 2:
            return batches[0] if batches else cls.of([])
        offsets = offsets_of(np.concatenate([batch.lengths for batch in batches]))
        origins = np.concatenate([batch.origin_ns for batch in batches])
        return cls(**_joined(batches), offsets=offsets, origin_ns=origins)

    @property
    def lengths(self) -> Ints:
        """The number of pulses in each train."""
        return np.diff(self.offsets)

    @property
    def duration_us(self) -> Floats:
        """When each train's last pulse came, or 0 if it has none."""
        last_us, heard = np.zeros(len(self)), self.lengths > 0
        last_us[heard] = self.toa_us[self.offsets[1:][heard] - 1]
        return last_us

    def take(self, chosen: ArrayLike) -> "Trains":
        """The chosen trains (indices or a mask), in the order given."""
        rows, offsets = rows_of(self.offsets, chosen)
        origins = self.origin_ns[np.asarray(chosen)] if len(offsets) > 1 else self.origin_ns[:0]
        return Trains(**self._at(rows), offsets=offsets, origin_ns=origins)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        columns = ", ".join(["toa_us", *self.measurements])
        return f"<Trains: {len(self):,}, with {len(self.toa_us):,} pulses: {columns}>"

    def __getitem__(self, index: int) -> Train:
        index = range(len(self))[index]
        rows = slice(self.offsets[index], self.offsets[index + 1])
        return Train(**self._at(rows), origin_ns=int(self.origin_ns[index]))

    def __iter__(self) -> Iterator[Train]:
        return (self[index] for index in range(len(self)))


def _from_own_start(toa_us: Floats | Ints) -> Train:
    start_us = toa_us[0] if len(toa_us) else 0
    origin_ns = int(start_us) * 1000 + round(start_us % 1 * 1000)
    return Train((toa_us - start_us).astype(np.float64), origin_ns=origin_ns)


def _joined(parts: Sequence[_Columns]) -> dict[str, Floats]:
    present = [name for name in PULSE_COLUMNS if any(getattr(part, name) is not None for part in parts)]
    return {
        name: np.concatenate([np.empty(0), *(part.measured(name) for part in parts)])
        for name in ("toa_us", *present)
    }
