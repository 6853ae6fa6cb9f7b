"""The columns of a pulse table other than its times: RF, width, level, bearing and waveform."""

from collections.abc import Mapping
from fractions import Fraction

import numpy as np
import polars as pl

from workbench.pri.values import LARGEST
from workbench.pulses import MARKS, PULSE_COLUMNS, Floats
from workbench.tabular.cells import Cells
from workbench.tabular.numerals import Numerals

MEASURED = {name if name in MARKS else name.partition("_")[0]: name for name in PULSE_COLUMNS}
MARK_WORDS = dict.fromkeys(("1", "true", "yes"), 1.0) | dict.fromkeys(("0", "false", "no"), 0.0)
FULL_TURN_DEG = 360
# Receivers write such values as -999 or 65535 for what they did not measure.
BEARINGS_DEG = (-FULL_TURN_DEG, 2 * FULL_TURN_DEG)
NO_LEVEL_DB = (999, 999.9, 999.99, 9999, 99999, 32767, 32768, 65535, np.inf)  # With either sign.
NO_BEARING_DEG = -1  # Likewise, among bearings that run from 0 to 360.


def measured(
    cells: Mapping[str, Cells], scales: Mapping[str, Fraction], numerals: Numerals
) -> dict[str, Floats]:
    """Each measurement that the table has, in the program's units, and NaN where it was not measured."""
    values = {
        key: _scaled(cells[key], scales[key], numerals) for key in (*MEASURED, "offset") if key in scales
    }
    if "offset" in values:
        values["rf"] = np.where(values["rf"] == 0, 0, values["rf"] + values.pop("offset"))
    marks = {key: _marks(cells[key].values) for key in MARKS if key in cells}
    return {MEASURED[key]: _checked(key, column, cells[key]) for key, column in values.items()} | marks


def must_be_degrees(values: pl.Series) -> bool:
    """Whether bearings reach past any angle in radians, and stay within a turn in degrees."""
    text = values.cast(pl.String).str.strip_chars().str.replace(",", ".", literal=True)
    sizes = np.abs(text.cast(pl.Float64, strict=False).to_numpy())
    beyond = sizes[sizes >= 1.1 * FULL_TURN_DEG]
    is_code = len(np.unique(beyond)) == 1 and beyond[0] > BEARINGS_DEG[1]
    return bool((is_code or not len(beyond)) and ((sizes > 4 * np.pi) & (sizes < 1.1 * FULL_TURN_DEG)).any())


def _marks(values: pl.Series) -> Floats:
    words = values.cast(pl.String).str.strip_chars().str.to_lowercase().str.replace(r"[.,]0*$", "")
    return words.replace_strict(MARK_WORDS, default=np.nan, return_dtype=pl.Float64).to_numpy()


def _scaled(cells: Cells, scale: Fraction, numerals: Numerals) -> Floats:
    values = numerals.read(cells).floats.to_numpy()
    with np.errstate(over="ignore"):
        return values if scale == 1 else values * float(scale.numerator) / float(scale.denominator)


def _checked(key: str, values: Floats, cells: Cells) -> Floats:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if key == "pa":
        return (
            values
            if max(-low, high) < min(NO_LEVEL_DB)
            else np.where(np.isin(np.abs(values), NO_LEVEL_DB), np.nan, values)
        )
    if key == "aoa":
        return _bearings(values) if low < 0 or high >= FULL_TURN_DEG else values
    if key in ("bandwidth", "sweep"):
        return _within(values, -LARGEST if key == "sweep" else 1 / LARGEST, LARGEST)
    if max(-low, high) > LARGEST:
        cells.refuse(np.abs(values) > LARGEST, "is too large. Check the unit")
    if low <= 0:
        cells.refuse(values < 0, "is negative. Leave the cell empty if nothing was measured")
        return np.where(values == 0, np.nan, values)  # Receivers write 0 for what they did not measure.
    return values


def _bearings(values: Floats) -> Floats:
    values = _within(values, *BEARINGS_DEG)
    if (values[values < 0] == NO_BEARING_DEG).all() and (values > FULL_TURN_DEG / 2).any():
        values = _within(values, 0, BEARINGS_DEG[1])
    return values % FULL_TURN_DEG


def _within(values: Floats, low: float, high: float) -> Floats:
    return np.where((low <= values) & (values <= high), values, np.nan)
