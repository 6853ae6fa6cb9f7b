"""A library's modes as a few plain arrays."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from workbench.pri.emitter import Mode
from workbench.pri.kinds import Pri
from workbench.pri.values import bands_of, bounds
from workbench.pulses import Floats, Ints, offsets_of
from workbench.timing.records import Records, layout

FEWEST_FIGURES, MOST_FIGURES = 3, 6  # To which a level is taken to have been typed: 1000 may be 1004.
COUNT_TOLERANCE = 0.03  # A dwell that ends with the antenna's next degree is a few pulses longer or shorter.

RF, PW, SCAN, BANDWIDTH = range(FIELDS := 4)
"""The fields of a mode that have bands."""
WIDTH, DELAY, OFFSET = range(3)
"""Those of a pulse in a group."""

TRAITS = ("least_jitter", "most_jitter", "slack", "gaussian", "random_order", "any_timing", "burst")
MODE = layout(
    "least_jitter most_jitter "  # As standard deviations.
    "slack "  # How far a level may lie from its stated value: the tolerance, and its rounding.
    "low_us high_us shortest_us "  # The bounds of the mean interval, and the shortest level.
    "group_us",  # The longest delay in its group.
    "label first_level stop_level gaussian random_order any_timing burst "
    "ranged",  # Whether a level is a range.
)


class Catalogue(NamedTuple):
    labels: Ints
    """For each mode, its emitter."""
    traits: Floats
    """A row of TRAITS for each mode. `burst` is its most pulses, or 0."""
    levels: Floats
    """A row for each level of each mode: its lowest and highest µs, and its fewest and most in a row."""
    level_offsets: Ints
    bands: Floats
    """A row for each band: its lowest and highest value. Each mode has a run for each of its FIELDS."""
    band_offsets: Ints
    groups: Floats
    """A row for each band of each pulse in a group: the pulse, the field, and its two ends."""
    group_offsets: Ints

    def bands_of(self, mode: int, field: int) -> Floats:
        return self.bands[slice(*self.band_offsets[FIELDS * mode + field :][:2])]

    def states(self, field: int) -> Records:
        """Marks the modes that give this field."""
        return np.diff(self.band_offsets)[field::FIELDS] > 0


def catalogue_of(modes: Sequence[Mode], labels: Ints | None = None) -> Catalogue:
    """Without `labels`, each mode is an emitter of its own."""
    patterns = [mode.pri.pattern() for mode in modes]
    positions = [pattern.positions for pattern in patterns]
    levels = _rows(positions, 4)
    levels[:, 2:] += np.floor(COUNT_TOLERANCE * levels[:, 2:]) * (-1, 1)
    facts = [
        (each.least_jitter, each.jitter, each.tolerance, each.gaussian, each.random_order, each.any_timing)
        for each in patterns
    ]
    traits = np.column_stack([_rows([facts], 6), [bounds(mode.burst_pulses or 0)[1] for mode in modes]])
    traits[:, :2] /= np.where(traits[:, 3:4], 1, np.sqrt(3))
    traits[:, 2] += _rounding([mode.pri for mode in modes])
    bands = [
        each for mode in modes for each in (mode.rf_bands, mode.pw_bands, mode.scan_bands, _bandwidths(mode))
    ]
    groups = [list(_group_rows(mode)) for mode in modes]
    return Catalogue(
        np.arange(len(modes)) if labels is None else np.array(labels, np.int64),
        traits,
        *_ragged(positions, levels),
        *_ragged(bands, _rows(bands, 2)),
        *_ragged(groups, _rows(groups, 4)),
    )


def mode_records(catalogue: Catalogue) -> Records:
    """A MODE record for each mode."""
    modes, starts = np.zeros(len(catalogue.traits), MODE), catalogue.level_offsets[:-1]
    modes["label"], modes["first_level"], modes["stop_level"] = (
        catalogue.labels,
        starts,
        catalogue.level_offsets[1:],
    )
    for name, column in zip(TRAITS, catalogue.traits.T, strict=True):
        modes[name] = column
    low_us, high_us, fewest, most = catalogue.levels.T
    intervals = np.add.reduceat(fewest + most, starts)
    modes["low_us"] = np.add.reduceat(low_us * (fewest + most), starts) / intervals
    modes["high_us"] = np.add.reduceat(high_us * (fewest + most), starts) / intervals
    modes["shortest_us"] = np.minimum.reduceat(low_us, starts)
    modes["ranged"] = np.logical_or.reduceat(low_us < high_us, starts)
    modes["random_order"] &= np.diff(catalogue.level_offsets) > 1
    owners, (_, fields, _, highs) = (
        np.arange(len(modes)).repeat(np.diff(catalogue.group_offsets)),
        catalogue.groups.T,
    )
    np.maximum.at(modes["group_us"], owners, highs * (fields == DELAY))
    return modes


def _bandwidths(mode: Mode) -> list[tuple[float, float]]:
    stated = (mode.bandwidth_mhz, *(pulse.bandwidth_mhz for pulse in mode.group))
    return [band for each in stated for band in bands_of(each)]


def _group_rows(mode: Mode) -> Iterator[tuple[float, ...]]:
    for place, pulse in enumerate(mode.group):
        delays, offsets = (pulse.delay_bands, pulse.offset_bands) if place else ([(0.0, 0.0)],) * 2
        for field, bands in ((WIDTH, pulse.pw_bands), (DELAY, delays), (OFFSET, offsets)):
            yield from ((place, field, *band) for band in bands)


def _rows(groups: Sequence[Sequence[Sequence[float]]], width: int) -> Floats:
    return np.fromiter(chain.from_iterable(chain.from_iterable(groups)), np.float64).reshape(-1, width)


def _ragged(groups: Sequence[Sequence[object]], rows: Floats) -> tuple[Floats, Ints]:
    return rows, offsets_of([len(each) for each in groups])


def _rounding(models: Sequence[Pri]) -> Floats:
    """How far, as a fraction, each model's intervals may have been rounded when they were typed."""
    typed = [_typed_us(model) for model in models]
    offsets = offsets_of([len(values) for values in typed])
    values_us = np.fromiter(chain.from_iterable(typed), np.float64)
    leading = values_us / 10 ** np.floor(np.log10(values_us))
    rounding = np.zeros(len(models))
    for figures in range(MOST_FIGURES, FEWEST_FIGURES - 1, -1):
        digits = leading * 10 ** (figures - 1)
        whole = np.logical_and.reduceat(np.abs(digits - np.rint(digits)) < 1e-6, offsets[:-1])
        rounding[whole] = 0.5 / np.minimum.reduceat(digits, offsets[:-1])[whole]
    return rounding


def _typed_us(model: Pri) -> list[float]:
    """The intervals that are written as single numbers. If there are none, one that shows no rounding."""
    fields = [value for name, value in vars(model).items() if name.endswith("_us")]
    values = fields[0] if isinstance(fields[0], tuple) else fields
    return [value for value in values if isinstance(value, float)] or [np.pi]
