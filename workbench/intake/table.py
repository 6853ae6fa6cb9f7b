"""The step that all readers share: raw columns become checked pulses in the program's own units."""

import logging
from collections.abc import Collection, Iterator
from fractions import Fraction

import numpy as np
import polars as pl

from workbench.errors import WorkbenchError
from workbench.intake.cells import Cells
from workbench.intake.files import naming
from workbench.intake.intercepts import Layout
from workbench.intake.labels import Roster
from workbench.intake.mapping import Column, map_columns, unit_advice
from workbench.intake.numerals import Numerals
from workbench.intake.sources import RawChunk, RawTable, series_of
from workbench.intake.times import Stopwatch, counts_ns, is_stamped, stamps_ns
from workbench.pri.values import LARGEST
from workbench.progress import Progress
from workbench.pulses import MEASUREMENTS, Floats
from workbench.pulses.columns import QUANTITIES, ROW

log = logging.getLogger(__name__)

MEASURED = {name.partition("_")[0]: name for name in MEASUREMENTS}
DISPENSABLE = ("pa", "aoa")  # Recognition needs neither, so one with no unit need not stop it.
FULL_TURN_DEG = 360


class PulseTable:
    """One pass over a table. Each chunk has `toa_ns`, the measurements, and each pulse's `train` number."""

    def __init__(self, raw: RawTable, layout: Layout, marks: Collection[str], progress: Progress) -> None:
        """`marks` are the text columns to heed, of "train", "emitter" and "mode"."""
        self.roster = Roster()
        self._raw, self._layout, self._marks, self._progress = raw, layout, marks, progress
        self._columns: dict[str, Column] = {}
        self._numerals, self._stopwatch = Numerals(), Stopwatch()

    @property
    def marked(self) -> bool:
        """Whether the table marks out its own trains. Known once the first chunk has come."""
        return "train" in self._columns or "emitter" in self._columns

    def __iter__(self) -> Iterator[pl.DataFrame]:
        rows = pulses = 0
        with naming(self._raw.name):
            for chunk in self._raw.chunks():
                if not self._columns:
                    names = [name for name in chunk if name != ROW]
                    self._columns = map_columns(names, self._layout, [*MEASURED, "date", *self._marks])
                frame = self._framed(chunk, self._raw.first_row + rows)
                rows += len(frame)
                if cells := self._filled_cells(frame):
                    if not pulses:
                        self._settle_units(cells)
                    pulses += len(converted := self._converted(cells))
                    self._progress(f"Reading {self._raw.name}", pulses, None)
                    yield converted
            if not pulses:
                raise WorkbenchError("it holds no pulses.")

    def _framed(self, chunk: RawChunk, first_row: int) -> pl.DataFrame:
        timing = next(iter(self._columns.values())).name
        count = len(chunk.get(timing, ()))
        columns = {
            ROW: series_of(ROW, chunk[ROW]) if ROW in chunk else np.arange(first_row, first_row + count)
        }
        for name, _ in self._columns.values():
            columns[name] = values = series_of(name, chunk.get(name, pl.repeat(None, count, eager=True)))
            if len(values) != count or values.dtype.is_nested() or values.dtype == pl.Object:
                raise WorkbenchError(f'column "{name}" must have one plain value for each of "{timing}".')
        return pl.DataFrame(columns).cast({pl.Categorical: pl.String, pl.Binary: pl.String})

    def _filled_cells(self, frame: pl.DataFrame) -> dict[str, Cells]:
        """The columns by quantity, without blank rows. Nothing if every row is blank."""
        timing, *others = (
            _is_blank(frame[name]) for name in dict.fromkeys(c.name for c in self._columns.values())
        )
        if frame.select(timing.any()).item():
            frame = frame.remove(timing, *others)
        return {key: Cells(frame[name], frame[ROW]) for key, (name, _) in self._columns.items() if len(frame)}

    def _settle_units(self, cells: dict[str, Cells]) -> None:
        unstated = {
            key: column
            for key, column in self._columns.items()
            if QUANTITIES[key].dimension
            and not column.scale
            and not (key == "toa" and is_stamped(cells[key].values))
        }
        if needed := {key: column for key, column in unstated.items() if key not in DISPENSABLE}:
            raise WorkbenchError(unit_advice(needed))
        for key, column in unstated.items():
            if key == "aoa" and _must_be_degrees(cells[key].values):
                self._columns[key] = Column(column.name, Fraction(1))
            else:
                log.warning("%s: left out, because %s", self._raw.name, unit_advice({key: column}))
                del self._columns[key]

    def _converted(self, cells: dict[str, Cells]) -> pl.DataFrame:
        scales = {key: column.scale for key, column in self._columns.items() if column.scale}
        self._numerals.learn(cells[key].values for key in scales)
        measured = {
            MEASURED[key]: self._measured(key, cells[key], scales[key]) for key in MEASURED if key in scales
        }
        trains = (
            self.roster.enrol(cells)
            if self.marked
            else np.zeros(len(next(iter(cells.values())).rows), np.int64)
        )
        pulses = pl.DataFrame({"train": trains, **measured})
        if "pri" in scales:
            intervals_us = self._numerals.read(cells["pri"]).floats * float(scales["pri"])
            return self._stopwatch.arrivals(pulses, intervals_us, cells["pri"])
        toa = cells["toa"]
        if "toa" not in scales or is_stamped(toa.values):
            return pulses.with_columns(toa_ns=stamps_ns(toa, cells.get("date")))
        return pulses.with_columns(toa_ns=counts_ns(self._numerals.read(toa), scales["toa"], toa))

    def _measured(self, key: str, cells: Cells, scale: Fraction) -> Floats:
        """NaN where it was not measured."""
        values = self._numerals.read(cells).floats.to_numpy()
        if scale != 1:
            with np.errstate(over="ignore"):
                values = values * float(scale.numerator) / float(scale.denominator)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if key == "pa":
            return np.where(np.isinf(values), np.nan, values)  # No power at all is minus infinity in dB.
        if max(-low, high) > LARGEST:
            cells.refuse(np.abs(values) > LARGEST, "is too large. Check the unit")
        if key == "aoa":
            return values % FULL_TURN_DEG if low < 0 or high >= FULL_TURN_DEG else values
        if low <= 0:
            cells.refuse(values < 0, "is negative. Leave the cell empty if nothing was measured")
            return np.where(values == 0, np.nan, values)  # Receivers write 0 for what they did not measure.
        return values


def _is_blank(values: pl.Series) -> pl.Expr:
    cell = pl.lit(values)
    if values.dtype == pl.String:
        return cell.str.strip_chars().fill_null("") == ""
    return cell.is_null() | cell.is_nan() if values.dtype.is_float() else cell.is_null()


def _must_be_degrees(values: pl.Series) -> bool:
    """Whether bearings reach past any angle in radians, and stay within a turn in degrees."""
    text = values.cast(pl.String).str.strip_chars().str.replace(",", ".", literal=True)
    reach = np.fmax.reduce(np.abs(text.cast(pl.Float64, strict=False).to_numpy()))
    return bool(4 * np.pi < reach < 1.1 * FULL_TURN_DEG)
