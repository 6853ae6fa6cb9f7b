"""Seeded pulse trains from a mode, as a receiver would hear them."""

from collections.abc import Sequence

import numpy as np

from workbench.compiled import kernel
from workbench.pri.choices import PAUSE, SHORTEST_STEP, Clocks, UnitGroup, within
from workbench.pri.emitter import Mode
from workbench.pri.noise import Noise
from workbench.pri.values import MOST_BANDS
from workbench.pulses import Flags, Floats, Ints, Trains, offsets_of

RF_ERROR_MHZ = 1.0  # Below 1 GHz, it is a thousandth of the carrier.
PW_ERROR = 0.03  # A fraction of the width.
CLUTTER_RF_SPREAD = 0.03  # Clutter that was sorted into a train lies near the radar, within this fraction,
CLUTTER_PW_SPREAD = 1.0  # and within this natural log of its width.


def simulate(mode: Mode, count: int = 1, noise: Noise | None = None, seed: int | Sequence[int] = 0) -> Trains:
    """`count` trains of one mode. Each starts anywhere in the cycle, and draws its own noise and ranges."""
    rng, ranges, pattern = np.random.default_rng(seed), (noise or Noise()).ranges(), mode.pri.pattern()
    fewest, most = ranges.pop("pulses")
    lengths = rng.integers(int(fewest), int(most), count, endpoint=True)
    missing, spurious, error_us = (rng.uniform(low, high, count) for low, high in ranges.values())
    heard = np.maximum(np.rint(lengths / (1 + spurious)), 1).astype(np.int64)
    clocks, size = Clocks.drawn(rng, mode, pattern, rng.uniform(-1, 1, count)), max(len(mode.group), 1)
    true_us, numbers = _emit(rng, *clocks, pattern.gaussian, pattern.random_order, size, heard, missing)
    if mode.group:
        delay_us, sent_mhz, sent_pw_us = _in_groups(rng, mode, numbers, heard)
        true_us += delay_us
    true_us += rng.standard_normal(len(true_us)) * np.repeat(error_us, heard)
    toa_us, genuine, places = _add_clutter(rng, true_us, heard, lengths, clocks.levels_us.mean(axis=1))
    if mode.group:  # A false pulse resembles one of the true ones.
        like = offsets_of(heard)[:-1].repeat(lengths) + places % heard.repeat(lengths)

    rf_mhz = pw_us = None
    if mode.rf_bands:
        rf_mhz = sent_mhz[like] if mode.group else within(rng, mode.rf_bands, count).repeat(lengths)
        error_mhz = np.minimum(RF_ERROR_MHZ, rf_mhz / 1000)
        rf_mhz += np.where(genuine, error_mhz, CLUTTER_RF_SPREAD * rf_mhz) * _errors(rng, genuine)
    if mode.pw_bands:
        pw_us = sent_pw_us[like] if mode.group else within(rng, mode.pw_bands, count).repeat(lengths)
        pw_us *= np.exp(np.where(genuine, PW_ERROR, CLUTTER_PW_SPREAD) * _errors(rng, genuine))
    origin_ns = np.zeros(count, np.int64)
    return Trains(toa_us, rf_mhz=rf_mhz, pw_us=pw_us, offsets=offsets_of(lengths), origin_ns=origin_ns)


@kernel
def _emit(
    rng: np.random.Generator,
    levels_us: Floats,
    repeats: Ints,
    bursts: Ints,
    jitters: Floats,
    gaussian: bool,
    random_order: bool,
    group_size: int,
    heard: Ints,
    missing: Floats,
) -> tuple[Floats, Ints]:
    """Of each pulse that its train's receiver did not miss: its trigger's time, and its number as sent."""
    toa_us, row, size = np.empty(heard.sum()), 0, levels_us.shape[1]
    numbers = np.empty(len(toa_us), np.int64)
    for train in range(len(heard)):
        position, left = _anywhere_in_cycle(rng, repeats[train])
        now_us, stop, sent, jitter = 0.0, row + heard[train], 0, jitters[train]
        burst_left = bursts[train]
        while row < stop:
            for member in range(group_size):
                if row < stop and rng.random() >= missing[train]:
                    toa_us[row], numbers[row] = now_us, sent * group_size + member
                    row += 1
            wander = 0.0 if jitter == 0 else rng.standard_normal() if gaussian else 2 * rng.random() - 1
            now_us += levels_us[train, position] * max(1 + jitter * wander, SHORTEST_STEP)
            left, burst_left, sent = left - 1, burst_left - 1, sent + 1
            if burst_left == 0:
                now_us += levels_us[train, position] * PAUSE * (1 + rng.random())
                burst_left = bursts[train]
            if left == 0:
                position = (
                    int(rng.random() * size) if random_order else (position + 1) * (position + 1 < size)
                )
                left = repeats[train, position]
    return toa_us, numbers


@kernel
def _anywhere_in_cycle(rng: np.random.Generator, repeats: Ints) -> tuple[int, int]:
    """A position, and how many of its intervals are still to come."""
    position, step = 0, int(rng.random() * repeats.sum())
    while step >= repeats[position]:
        step -= repeats[position]
        position += 1
    return position, repeats[position] - step


def _in_groups(rng: np.random.Generator, mode: Mode, numbers: Ints, heard: Ints) -> Floats:
    """The delay, the carrier and the width of the pulses with these numbers. Each train is its own unit."""
    sent = []
    for own in np.split(numbers, np.cumsum(heard)[:-1]):
        triggers, members = np.divmod(own, len(mode.group))
        # The first trigger may fall anywhere among the turns of the alternatives.
        triggers += rng.integers(MOST_BANDS)
        fired = UnitGroup.drawn(rng, mode).fired(triggers, np.full(len(own), rng.random()))
        rows = np.arange(len(own))
        sent.append([each[rows, members] for each in (fired.delay_us, fired.rf_mhz, fired.pw_us)])
    return np.concatenate(sent, axis=1)


def _add_clutter(
    rng: np.random.Generator, true_us: Floats, heard: Ints, lengths: Ints, margin_us: Floats
) -> tuple[Floats, Flags, Ints]:
    """All arrival times in order, which are genuine, and each one's place in its train before sorting.

    Clutter overhangs a train at both ends.
    """
    offsets, extra, places = offsets_of(heard), lengths - heard, np.arange(lengths.max(initial=0))
    lows_us, highs_us = true_us[offsets[:-1]] - margin_us, true_us[offsets[1:] - 1] + margin_us
    is_true, is_pulse = places < heard[:, None], places < lengths[:, None]
    mixed_us = np.full(is_pulse.shape, np.inf)  # A row for each train.
    mixed_us[is_true] = true_us
    mixed_us[is_pulse & ~is_true] = lows_us.repeat(extra) + (highs_us - lows_us).repeat(extra) * rng.random(
        extra.sum()
    )
    # Most of each row is in order already, and the stable sort makes use of that.
    order = mixed_us.argsort(kind="stable")[is_pulse]
    toa_us = mixed_us.take(order + (np.arange(len(lengths)) * len(places)).repeat(lengths))
    toa_us -= toa_us[offsets_of(lengths)[:-1]].repeat(lengths)
    return toa_us, order < heard.repeat(lengths), order


def _errors(rng: np.random.Generator, genuine: Flags) -> Floats:
    """Standard normal for the radar's own pulses, and uniform within ±1 for the false ones."""
    errors, count = np.empty(len(genuine)), np.count_nonzero(genuine)
    errors[np.flatnonzero(genuine)] = rng.standard_normal(count)
    errors[np.flatnonzero(~genuine)] = rng.uniform(-1, 1, len(genuine) - count)
    return errors
