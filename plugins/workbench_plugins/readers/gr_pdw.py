"""The output of GNU Radio's gr-pdw, without its padding, its repeated rows and its false seconds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import polars as pl

from workbench.errors import WorkbenchError
from workbench.pulses import Ints
from workbench.pulses.columns import ROW
from workbench_plugins.readers.arrays import Chunk, slices
from workbench_plugins.readers.hdf5 import datasets

# freq_start is no RF: it lacks a centre.
FIELDS = (
    "toa_course",
    "toa_fine",
    "pulse_width_samps",
    "pulse_power",
)
SECOND_NS = 10**9
ROWS_BUFFERED = 100_000  # The writer flushes whole buffers, so stale rows repeat ones at most this far back.
LONGEST_ORDINARY = 4  # Times the median interval: a stagger's longest, or a few pulses lost.
LONGEST_ORDINARY_NS = SECOND_NS // 10


def read_gr_pdw(path: Path) -> Iterator[Chunk]:
    with h5py.File(path) as file:
        found, rate_hz = datasets(file), float(np.squeeze(file.attrs.get("samp_rate", np.nan)))
        if not rate_hz > 0:
            raise WorkbenchError('it has no "samp_rate" attribute, so its samples cannot be timed.')
        columns = {name: found[name] for name in FIELDS if name in found}
        if "pulse_width" in found:  # Its name in older files.
            columns["pulse_width_samps"] = found["pulse_width"]
        clock = _Clock()
        for rows in slices(min(map(len, columns.values()))):
            if len(pulses := _real_pulses(columns, rows)):
                toa_ns = pulses["toa_course"].cast(pl.Int64) * SECOND_NS
                toa_ns += (pulses["toa_fine"] * (SECOND_NS / rate_hz)).round().cast(pl.Int64)
                yield {"toa_ns": clock.steadied(toa_ns.to_numpy()), **_measurements(pulses, rate_hz)}


def _real_pulses(columns: dict[str, Any], rows: slice) -> pl.DataFrame:
    start = max(rows.start - ROWS_BUFFERED, 0)
    table = pl.DataFrame(
        {name: column[start : rows.stop].astype(np.float64).ravel() for name, column in columns.items()}
    )
    padding = pl.all_horizontal(pl.col(*columns) == 0)
    fresh = pl.struct(*columns).is_first_distinct()
    return table.with_row_index(ROW, start + 1).filter(fresh, ~padding, pl.col(ROW) > rows.start)


def _measurements(pulses: pl.DataFrame, rate_hz: float) -> Chunk:
    chunk = {ROW: pulses[ROW]}
    if "pulse_width_samps" in pulses.columns:
        chunk["pw_us"] = pulses["pulse_width_samps"] * (1e6 / rate_hz)
    if "pulse_power" in pulses.columns:
        chunk["pa_db"] = pulses["pulse_power"]
    return chunk


class _Clock:
    """The whole seconds may step while the sample count runs on. That shows as a second plus one interval."""

    def __init__(self) -> None:
        self._last_ns: int | None = None
        self._gained_ns = 0

    def steadied(self, toa_ns: Ints) -> Ints:
        steps_ns = np.diff(toa_ns, prepend=toa_ns[0] if self._last_ns is None else self._last_ns)
        seconds, rest_ns = np.divmod(steps_ns, SECOND_NS)
        ordinary_ns = min(LONGEST_ORDINARY * np.median(rest_ns), LONGEST_ORDINARY_NS)
        false = (np.abs(seconds) == 1) & (rest_ns <= ordinary_ns)
        gained_ns: Ints = self._gained_ns + np.cumsum(seconds * false) * SECOND_NS
        self._last_ns, self._gained_ns = toa_ns[-1], gained_ns[-1]
        return toa_ns - gained_ns
