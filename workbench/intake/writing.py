"""Writing pulse tables: simulated trains, and a recording with the radar of each pulse."""

import gzip
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, cast

import numpy as np
import polars as pl

from workbench.errors import WorkbenchError
from workbench.intake.clock import EXACT_NS, NS_PER_US
from workbench.intake.destination import replacing, suffix_of
from workbench.intake.files import STANDARD_STREAM, StrPath, is_same_file
from workbench.intake.intercepts import Layout
from workbench.intake.labels import NO_TRAIN
from workbench.intake.reading import AS_STATED
from workbench.intake.recording import radar_name, split
from workbench.intake.sources import raw_table
from workbench.intake.splitting import in_time_order
from workbench.intake.table import PulseTable
from workbench.intake.windows import Modes
from workbench.plugin.registry import Registry
from workbench.pulses import PULSE_COLUMNS, Trains
from workbench.runtime.progress import Progress, unwatched
from workbench.text.spreadsheet import FORMULA_START, GUARDED_START, guarded

SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet")
NUMBER = r"^[-+]?(0|[1-9]\d*)([.,]\d+)?([eE][-+]?\d+)?$"  # As text. No spreadsheet takes one for a formula.
ROWS_PER_WRITE = 250_000
GZIP_LEVEL = 3  # Higher levels take several times as long, and save little on digits.


@dataclass(frozen=True)
class Radar:
    """One radar of a recording. Each measurement is a mean, or None if it was never measured."""

    train: str
    pulses: int
    origin_ns: int
    duration_us: float
    rf_mhz: float | None
    pw_us: float | None
    aoa_deg: float | None


def frame_of(
    trains: Trains,
    names: Sequence[str | None],
    emitters: Sequence[str | None] | None = None,
    modes: Sequence[str | None] | None = None,
) -> pl.DataFrame:
    """A table with a `train` column, and with labels if they are given. Each sequence is by train."""
    owners = np.repeat(np.arange(len(trains)), trains.lengths)
    toa_ns = trains.origin_ns[owners] + np.rint(trains.toa_us * NS_PER_US).astype(np.int64)
    texts = {"train": names, "emitter": emitters, "mode": modes}
    train, *labels = (
        pl.Series(key, text, pl.String)[owners] for key, text in texts.items() if text is not None
    )
    return pl.DataFrame({"train": train, "toa_ns": toa_ns, **trains.measurements}).hstack(labels)


def write_trains(destination: StrPath, trains: Trains, *texts: Sequence[str | None]) -> None:
    """Write `frame_of` these trains, their names and any labels."""
    write_pulses(destination, [frame_of(trains, *texts)])


def split_pulses(
    source: Any,
    registry: Registry,
    layout: Layout = AS_STATED,
    modes: Modes = lambda: (),
    progress: Progress = unwatched,
    tallies: list[pl.DataFrame] | None = None,
) -> Iterator[pl.DataFrame]:
    """Every pulse of a recording in time order, with its other columns and its `train`: empty for clutter.

    `tallies` gathers what `radars_of` needs.
    """
    with (
        raw_table(source, registry, layout, progress) as raw,
        in_time_order(PulseTable(raw, layout, (), progress, keep_others=True)) as recording,
    ):
        for chunk in split(recording, raw.plugins.deinterleaver, modes, progress):
            tally = _tally(chunk)
            if tallies is not None:
                tallies.append(tally)
            names = pl.Series([radar_name(number) for number in tally["train"]], dtype=pl.String)
            train = chunk["train"].replace_strict(tally["train"], names, default=None, return_dtype=pl.String)
            own = ["toa_ns", *(name for name in PULSE_COLUMNS if name in chunk.columns)]
            yield chunk.select(*own, train, pl.exclude(*own, "train"))


def write_split(
    source: Any,
    destination: StrPath,
    registry: Registry,
    layout: Layout = AS_STATED,
    *,
    modes: Modes = lambda: (),
    progress: Progress = unwatched,
) -> list[Radar]:
    """Write `split_pulses`, and give a summary of each radar."""
    if (
        isinstance(source, str | PathLike)
        and destination != STANDARD_STREAM
        and is_same_file(source, destination)
    ):
        raise WorkbenchError(f"{destination} is the recording itself. Write the split to another file.")
    tallies: list[pl.DataFrame] = []
    write_pulses(destination, split_pulses(source, registry, layout, modes, progress, tallies))
    return radars_of(tallies)


def _tally(chunk: pl.DataFrame) -> pl.DataFrame:
    """Sums for each radar, which add up over chunks."""
    rf, pw, aoa = (
        pl.col(name).fill_nan(None) if name in chunk.columns else pl.lit(None, pl.Float64)
        for name in ("rf_mhz", "pw_us", "aoa_deg")
    )
    terms = {"rf": rf, "pw": pw, "east": aoa.radians().sin(), "north": aoa.radians().cos()}
    return (
        chunk.remove(pl.col("train") == NO_TRAIN)
        .select("train", "toa_ns", **terms)
        .group_by("train")
        .agg(
            pl.col(*terms).sum(),
            pl.col(*terms).count().name.suffix("_count"),
            pulses=pl.len().cast(pl.Int64),
            first=pl.col("toa_ns").min(),
            last=pl.col("toa_ns").max(),
        )
    )


def radars_of(tallies: list[pl.DataFrame]) -> list[Radar]:
    """A summary of each radar."""
    sums = (
        pl.concat(tallies)
        .group_by("train")
        .agg(pl.exclude("first", "last").sum(), pl.min("first"), pl.max("last"))
    )
    rf, pw, east, north = (pl.col(term) / pl.col(f"{term}_count") for term in ("rf", "pw", "east", "north"))
    aoa = (pl.arctan2(east, north).degrees() + 360) % 360
    rows = sums.sort("train").select("train", "pulses", "first", "last", rf, pw, aoa).fill_nan(None)
    return [
        Radar(radar_name(number), pulses, first_ns, (last_ns - first_ns) / NS_PER_US, *means)
        for number, pulses, first_ns, last_ns, *means in rows.iter_rows()
    ]


def write_pulses(destination: StrPath, chunks: Iterable[pl.DataFrame]) -> None:
    """Write frames that have a `toa_ns` column as one table, in which it becomes `toa_us`."""
    suffix = suffix_of(destination, SUFFIXES)
    separator = "\t" if suffix.startswith(".tsv") else ","
    with replacing(destination) as file:
        if suffix == ".parquet":
            _write_parquet(file, chunks)
        elif suffix.endswith(".gz"):
            with gzip.GzipFile("", "wb", GZIP_LEVEL, file, mtime=0) as packed:
                _write_text(cast(IO[bytes], packed), chunks, separator)
        else:
            _write_text(file, chunks, separator)


def as_one_frame(chunks: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The table that `write_pulses` would write. Other columns that hold only numbers are numeric."""
    table = pl.concat(chunks, how="diagonal_relaxed")
    for column in table.select(pl.col(pl.String).exclude("train", "emitter", "mode", "^true_.*$")):
        if column.count() and column.str.contains(NUMBER).all():
            casts = (column.cast(kind, strict=False) for kind in (pl.Int64, pl.Float64))
            table = table.with_columns(
                next((each for each in casts if each.count() == column.count()), column)
            )
    return _in_microseconds(table.lazy(), (table["toa_ns"].abs() >= EXACT_NS).any()).collect()


def _write_text(file: IO[bytes], chunks: Iterable[pl.DataFrame], separator: str) -> None:
    for place, chunk in enumerate(chunks):
        text = pl.col(pl.String)
        cells = (
            pl.when(text.str.contains(NUMBER)).then(text).otherwise(text.str.replace(FORMULA_START, "'${1}"))
        )
        table = _in_microseconds(chunk.lazy().with_columns(cells), exact=True).rename(guarded).collect()
        for start in range(0, max(len(table), 1), ROWS_PER_WRITE):
            lines = table.slice(start, ROWS_PER_WRITE).write_csv(
                separator=separator, include_header=not place + start
            )
            file.write(lines.encode())
        file.flush()  # The next chunk of a live source may be long in coming.


def _write_parquet(file: IO[bytes], chunks: Iterable[pl.DataFrame]) -> None:
    with TemporaryDirectory(prefix="workbench-") as folder:
        parts, exact = [], False
        for place, chunk in enumerate(chunks):
            # Names go unguarded, but for one that reading would take for guarded.
            names = pl.col(pl.String).str.replace(GUARDED_START, "'${0}")
            chunk.with_columns(names).write_ipc(path := Path(folder, str(place)))
            parts.append(path)
            exact |= (chunk["toa_ns"].abs() >= EXACT_NS).any()
        scans = [pl.scan_ipc(part, glob=False) for part in parts]
        _in_microseconds(pl.concat(scans, how="vertical_relaxed"), exact).sink_parquet(file)


def _in_microseconds(pulses: pl.LazyFrame, exact: bool) -> pl.LazyFrame:
    """With `toa_us` as decimals if it must be `exact`, and with nulls for what was not measured."""
    toa_ns = pl.col("toa_ns").cast(pl.Decimal(38, 3) if exact else pl.Float64)
    return pulses.with_columns(toa_ns / NS_PER_US).rename({"toa_ns": "toa_us"}).fill_nan(None)
