"""A table's time column, be it numbers, clock ticks, timestamps or intervals, as nanoseconds."""

from fractions import Fraction

import numpy as np
import polars as pl

from workbench.intake.cells import Cells
from workbench.intake.clock import EXACT_NS, LATEST_NS, NS_PER_US, nanoseconds
from workbench.intake.numerals import Numbers
from workbench.pulses import Ints

CLOCK_TIME = r"\d:\d\d|\d{8}T\d{6}"
ISO_BASIC = r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)"
ISO_YEAR = r"^(19|20)\d\d-"
CELLS_SAMPLED = 9
DECIMAL_PLACES = 12
OUT_OF_RANGE = "is too far from zero to be a time. Check the unit"
NO_TIME = "is not a time of arrival, which every pulse needs"


def is_stamped(values: pl.Series) -> bool:
    """Whether a column holds dates or times of day, which need no unit."""
    if values.dtype != pl.String:
        return values.dtype.is_temporal()
    stamps = values.drop_nulls().head(CELLS_SAMPLED).str.contains(CLOCK_TIME)
    return 2 * stamps.sum() > len(stamps)


def stamps_ns(cells: Cells, dates: Cells | None) -> Ints:
    """ISO timestamps, or times of day on any ISO `dates`. With no time zone, they are in UTC."""
    stamps = _parsed_stamps(cells.values) if cells.values.dtype == pl.String else cells.values
    cells.refuse(stamps.is_null(), "is not an ISO time such as 2026-12-01T02:14:07.000250Z")
    if stamps.dtype == pl.Time and dates:
        days = dates.values.cast(pl.String).str.strip_chars().str.head(len("2026-12-01"))
        if days.str.contains(ISO_YEAR).any():
            midnights = _parsed_stamps(days + "T00:00:00")
            dates.refuse(midnights.is_null(), "is not an ISO date such as 2026-12-01")
            return (midnights.to_physical() + stamps.to_physical()).to_numpy()
    if stamps.dtype == pl.Date:
        raise cells.fault(0, "is a date with no time of day")
    unit_ns = {"ms": 10**6, "us": 1000, "ns": 1}[getattr(stamps.dtype, "time_unit", "ns")]
    counts = stamps.to_physical()
    cells.refuse(counts.abs() > LATEST_NS // unit_ns, "is not between the years 1824 and 2115")
    return (counts * unit_ns).to_numpy()


def counts_ns(numbers: Numbers, unit_us: Fraction, cells: Cells) -> Ints:
    """Times that count some unit, with every digit that they were given."""
    floats = numbers.floats.to_numpy()
    unit_ns = float(unit_us * NS_PER_US)
    reach = max(-floats.min(), floats.max())
    if not reach * max(unit_ns, 1 / 2) < LATEST_NS:
        cells.refuse(~np.isfinite(floats), NO_TIME)
        cells.refuse(np.abs(floats) * max(unit_ns, 1 / 2) >= LATEST_NS, OUT_OF_RANGE)
    if reach * unit_ns < EXACT_NS or numbers.exact.dtype.is_float():
        return nanoseconds(floats, unit_us)
    if numbers.exact.dtype.is_integer():
        return nanoseconds(numbers.exact.cast(pl.Int64).to_numpy(), unit_us)
    exact = numbers.exact.cast(pl.Decimal(38, DECIMAL_PLACES)).to_physical()
    one = pl.Series([10**DECIMAL_PLACES], dtype=pl.Int128)
    wholes, parts = (part.cast(pl.Int64).to_numpy() for part in (exact // one, exact % one))
    return nanoseconds(wholes, unit_us, parts / 10**DECIMAL_PLACES)


def _parsed_stamps(text: pl.Series) -> pl.Series:
    text = text.str.strip_chars().str.replace(",", ".", literal=True)
    if text.head(CELLS_SAMPLED).str.contains(ISO_BASIC).any():
        text = text.str.replace(ISO_BASIC, "${1}-${2}-${3}T${4}:${5}:${6}")
    if not text.head(CELLS_SAMPLED).str.contains(r"^\d{4}").any():
        return text.str.to_time("%H:%M:%S%.f", strict=False)
    # Polars would wrap a year that nanoseconds cannot hold.
    text = text.set(~text.str.contains(ISO_YEAR).fill_null(False), None)
    zoned = text.str.replace(r"^(.{10})[ t]", "${1}T").str.replace(
        r"(\.\d+|:\d\d:\d\d) ?(Z|z|UTC|GMT)?$", "${1}Z"
    )
    return zoned.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="ns", time_zone="UTC", strict=False)


class Stopwatch:
    """Adds up each train's intervals into arrival times, across chunks.

    An interval is the time since the pulse before. A train that opens with one thus has a pulse more than it
    has rows. Its first row may instead be empty or 0; and so may its last be empty, if each looks ahead.
    """

    def __init__(self) -> None:
        self._trains = pl.DataFrame(schema={"train": pl.Int64, "elapsed": pl.Float64, "ended": pl.Boolean})

    def arrivals(self, pulses: pl.DataFrame, intervals_us: pl.Series, cells: Cells) -> pl.DataFrame:
        """The pulses with their `toa_ns`."""
        cells.refuse(
            (intervals_us < 0) | intervals_us.is_infinite(), "is not an interval, which cannot be negative"
        )
        step = pl.col("step")
        rows = pulses.with_columns(step=intervals_us.fill_nan(None) * NS_PER_US)
        rows = rows.join(self._trains, "train", "left", maintain_order="left").with_columns(
            opens=pl.col("train").is_first_distinct() & pl.col("elapsed").is_null(),
            elapsed=pl.col("elapsed").fill_null(0) + step.fill_null(0).cum_sum().over("train"),
        )
        rows = rows.with_columns(ends=step.is_null() & ~pl.col("opens") & (pl.col("train") >= 0))
        early = rows.select(pl.col("ends") & ~pl.col("train").is_last_distinct() | pl.col("ended"))
        cells.refuse(early.to_series(), "leaves a gap in the intervals, so later times are unknown")
        cells.refuse(rows["elapsed"] >= LATEST_NS, OUT_OF_RANGE)
        latest = rows.select("train", "elapsed", ended="ends")
        self._trains = pl.concat([self._trains, latest]).unique("train", keep="last")
        openers = rows.filter("opens", step > 0).select("train", toa_ns=pl.lit(0, pl.Int64))
        timed = rows.remove("ends").select(*pulses.columns, toa_ns=pl.col("elapsed").round().cast(pl.Int64))
        return pl.concat([timed.clear(), openers, timed], how="diagonal")
