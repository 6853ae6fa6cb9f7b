"""What a simulated radar makes of the choices that its mode leaves open, in trains and in recordings."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from workbench.pri.emitter import PW_SPREAD, Mode
from workbench.pri.pattern import Pattern
from workbench.pri.values import bands_of, bounds
from workbench.pulses import Floats, Ints

SHORTEST_STEP = 0.01  # Of the nominal interval: the tail of a Gaussian jitter must not turn time back.
PAUSE = 20.0  # Intervals. Bursts lie this far apart, or up to twice as far.
ANY_RF_MHZ = (1000.0, 10_000.0)  # For clutter, and for a mode that states no RF.
ANY_DUTY = (0.0005, 0.01)  # A mode that states no PW sends for this share of its shortest interval.
ANY_JITTER = (0.0, 0.5)  # A unit of any timing lies anywhere from regular to nearly random.
SPACING = 2.0  # A pulse with no stated delay starts this many widths after the one before it.
OFFSET_DRAWS = 32  # Attempts at offsets that fit among the mode's carriers.

Bands = list[tuple[float, float]]


class Clocks(NamedTuple):
    """The timing of some units in one mode: a row for each unit, and a column for each position."""

    levels_us: Floats
    repeats: Ints
    bursts: Ints
    """The triggers in a burst. 0 for a unit that never pauses."""
    jitters: Floats

    @classmethod
    def drawn(cls, rng: np.random.Generator, mode: Mode, pattern: Pattern, errors: Floats) -> Self:
        """A unit for each clock error, which runs from -1 to 1 across the tolerance of the mode's pattern."""
        count, positions = len(errors), np.array(pattern.positions, np.float64)
        levels_us = rng.uniform(positions[:, 0], positions[:, 1], (count, len(positions)))
        fewest, most = positions[:, 2:].T.astype(np.int64)
        repeats = rng.integers(fewest, most, levels_us.shape, endpoint=True)
        bursts = np.zeros(count, np.int64)
        if mode.burst_pulses:
            shortest, longest = map(int, bounds(mode.burst_pulses))
            bursts = rng.integers(shortest, longest, count, endpoint=True)
        low, high = ANY_JITTER if pattern.any_timing else (pattern.least_jitter, pattern.jitter)
        jitters = rng.uniform(low, high, count) if low < high else np.full(count, high)
        return cls(levels_us * (1 + pattern.tolerance * errors[:, None]), repeats, bursts, jitters)


def within(rng: np.random.Generator, bands: Bands, count: int) -> Floats:
    """Carriers or widths, each from any one of the bands."""
    which, where = rng.random((2, count))
    low, high = np.array(bands)[(which * len(bands)).astype(np.int64)].T
    return np.asarray(low + where * (high - low))


def unit_bandwidth_mhz(rng: np.random.Generator, mode: Mode) -> float:
    """0 if the mode states none."""
    return one_of(rng, bands_of(mode.bandwidth_mhz)) if mode.bandwidth_mhz else 0.0


def any_width_us(mode: Mode) -> tuple[float, float]:
    """The band of widths for a mode that states none."""
    shortest_us = min(position.low_us + position.high_us for position in mode.pri.pattern().positions) / 2
    return ANY_DUTY[0] * shortest_us, ANY_DUTY[1] * shortest_us


class Firings(NamedTuple):
    """The pulses of some triggers: a row for each trigger, and a column for each pulse of the group."""

    delay_us: Floats
    rf_mhz: Floats
    pw_us: Floats
    bandwidth_mhz: Floats


class UnitGroup(NamedTuple):
    """One unit's group. For each pulse, a field has one value from each of its alternatives."""

    delays_us: list[Floats]
    offsets_mhz: list[Floats]
    widths_us: list[Floats]
    bandwidths_mhz: list[Floats]
    rf_bands: Bands
    steady_bands: Bands
    """Where the first pulse may stay, with every offset leading into `rf_bands`. If nowhere, it moves as the
    offsets take their turns, as on a radar that swaps its two carriers."""

    @classmethod
    def drawn(cls, rng: np.random.Generator, mode: Mode) -> Self:
        """The group of a mode that has one."""
        rf_bands = mode.rf_bands or [ANY_RF_MHZ]
        width_us = one_of(rng, bands_of(mode.pw_us, PW_SPREAD) or [_any_width_in_group_us(mode)])
        bandwidth_mhz = unit_bandwidth_mhz(rng, mode)
        offsets_mhz = _offsets(rng, mode, rf_bands)
        return cls(
            [_each(rng, pulse.delay_bands, np.nan) for pulse in mode.group],
            offsets_mhz,
            [_each(rng, pulse.pw_bands, width_us) for pulse in mode.group],
            [_each(rng, bands_of(pulse.bandwidth_mhz), bandwidth_mhz) for pulse in mode.group],
            rf_bands,
            _room(rf_bands, np.concatenate(offsets_mhz)),
        )

    def fired(self, triggers: Ints, tunings: Floats) -> Firings:
        """The pulses of the triggers with these numbers, each tuned from 0 to 1 across the carriers."""
        delay_us, offset_mhz, pw_us, bandwidth_mhz = (
            np.column_stack([values[triggers % len(values)] for values in field])
            for field in (self.delays_us, self.offsets_mhz, self.widths_us, self.bandwidths_mhz)
        )
        delay_us[:, 0] = 0
        for pulse in range(1, delay_us.shape[1]):
            following_us = delay_us[:, pulse - 1] + SPACING * pw_us[:, pulse - 1]
            delay_us[:, pulse] = np.where(np.isnan(delay_us[:, pulse]), following_us, delay_us[:, pulse])
        rf_mhz = self._first_carriers(offset_mhz, tunings)[:, None] + offset_mhz
        return Firings(delay_us, rf_mhz, pw_us, bandwidth_mhz)

    def _first_carriers(self, offset_mhz: Floats, tunings: Floats) -> Floats:
        if self.steady_bands:
            return _across(self.steady_bands, tunings)
        carriers_mhz = np.empty(len(tunings))
        for offsets in np.unique(offset_mhz, axis=0):
            rows = (offset_mhz == offsets).all(axis=1)
            carriers_mhz[rows] = _across(_room(self.rf_bands, offsets) or self.rf_bands, tunings[rows])
        return carriers_mhz


def one_of(rng: np.random.Generator, bands: Bands) -> float:
    """A value from any one of the bands."""
    return float(rng.uniform(*bands[rng.integers(len(bands))]))


def _any_width_in_group_us(mode: Mode) -> tuple[float, float]:
    """Short enough to end before the next pulse starts."""
    starts_us = sorted({0, *(low for pulse in mode.group for low, _ in pulse.delay_bands)})
    room_us = np.diff(np.array(starts_us, np.float64)).min(initial=np.inf) / SPACING
    shortest_us, longest_us = any_width_us(mode)
    return min(shortest_us, room_us), min(longest_us, room_us)


def _each(rng: np.random.Generator, bands: Bands, otherwise: float) -> Floats:
    return np.array([rng.uniform(*band) for band in bands] or [otherwise])


def _offsets(rng: np.random.Generator, mode: Mode, rf_bands: Bands) -> list[Floats]:
    for _ in range(OFFSET_DRAWS):
        offsets_mhz = [_each(rng, pulse.offset_bands, 0.0) for pulse in mode.group]
        if all(_room(rf_bands, [offset]) for offset in set(np.concatenate(offsets_mhz))):
            break
    return offsets_mhz


def _room(rf_bands: Bands, offsets_mhz: Floats | Sequence[float]) -> Bands:
    """The carriers within these bands from which each of the offsets leads into them too."""
    room = bands = _united(rf_bands)
    for offset in set(offsets_mhz) - {0}:
        shared = ((max(a, c - offset), min(b, d - offset)) for a, b in room for c, d in bands)
        room = [(low, high) for low, high in shared if low <= high]
    return room


def _united(bands: Bands) -> Bands:
    united: Bands = []
    for low, high in sorted(bands):
        if united and low <= united[-1][1]:
            united[-1] = united[-1][0], max(united[-1][1], high)
        else:
            united.append((low, high))
    return united


def _across(bands: Bands, places: Floats) -> Floats:
    """The values at these places from 0 to 1, of which each band has an equal share."""
    which, where = np.divmod(places * len(bands), 1)
    low, high = np.array(bands)[which.astype(np.int64)].T
    return np.asarray(low + where * (high - low))
