"""The pulses that one radar, or the clutter, leaves in a receiver, batch by batch.

Each source has its own random numbers and its own batches, so how a recording is cut changes no pulse.
"""

import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from workbench.pri import Mode, bounds
from workbench.pri.choices import (
    ANY_RF_MHZ,
    PAUSE,
    SHORTEST_STEP,
    Clocks,
    Firings,
    UnitGroup,
    any_width_us,
    unit_bandwidth_mhz,
    within,
)
from workbench.pulses import Floats, Ints
from workbench.scenes.radars import Radar, Stint
from workbench.scenes.receiver import Columns, Receiver

PULSES_PER_BATCH = 1 << 15
ANY_PW_US = (0.1, 30.0)
WARMING_S, FADING_S = 150.0, 7.0  # A carrier has settled halfway; a level has swung through a radian.
CLUTTER_ABOVE_THRESHOLD_DB = 3.0  # On average. False pulses are mostly weak.

Transmitter = Callable[[Ints, Ints], Firings]
"""The pulses of the triggers with these numbers, given which of the radar's hops each makes."""


class Batch(NamedTuple):
    """Pulses as the receiver reports them, in no exact order, and the `bandwidth_mhz` that each truly has."""

    pulses: Columns
    until_us: float
    """Every later batch of this source was sent after this time."""


def heard_in_stint(
    radar: Radar, stint: Stint, receiver: Receiver, seed: int, unit: int, place: int
) -> Iterator[Batch]:
    """What the receiver reports of the stint at this `place` of radar number `unit`."""
    rng = np.random.default_rng([seed, 1, unit, place])
    tuning = [seed, 2, unit] if radar.tuning is None else [seed, 3, radar.tuning]
    fire = (_in_groups if stint.mode.group else _singly)(np.random.default_rng(tuning), radar, stint.mode)
    paths = [(0.0, radar.aoa_deg, 0.0), *([radar.reflection] if radar.reflection else []), *receiver.echoes]
    radar, count = radar.during(stint), 0
    for triggers_us in _triggers(rng, stint, seed, unit):
        # A reflection has the carrier and the width of the pulse that it repeats.
        hops = rng.integers(radar.channels * radar.widths, size=len(triggers_us))
        if radar.hop_s:
            hops = (triggers_us / 1e6 // radar.hop_s).astype(np.int64) % (radar.channels * radar.widths)
        fired = fire(count + np.arange(len(hops)), hops)
        count += len(hops)
        sent, heard = _sent(radar, triggers_us, fired), []
        for delay_us, aoa_deg, loss_db in paths:
            arriving = receiver.filtered(sent | {"pa_db": sent["pa_db"] - loss_db})
            rows, level_db = receiver.detects(rng, arriving["pa_db"])
            arriving = {name: column[rows] for name, column in arriving.items()}
            aoa_degs = aoa_deg + radar.drift_deg_per_s * arriving["toa_us"] / 1e6
            arriving |= {"toa_us": arriving["toa_us"] + delay_us, "pa_db": level_db, "aoa_deg": aoa_degs}
            heard.append(receiver.reports(rng, arriving))
        yield Batch(joined(heard), triggers_us[-1])


def _sent(radar: Radar, triggers_us: Floats, fired: Firings) -> Columns:
    """The pulses of some triggers, as they reach the receiver by the direct path."""
    sent_us = triggers_us[:, None] + fired.delay_us
    gain_db = radar.antenna.gain_db(sent_us / 1e6) if radar.antenna else np.zeros(sent_us.shape)
    if radar.control_db is not None:
        gain_db[:, 1:2] = -radar.control_db
    times_s = triggers_us[:, None] / 1e6
    pulses = {
        "toa_us": sent_us,
        "rf_mhz": fired.rf_mhz + radar.warming_mhz / (1 + times_s / WARMING_S),
        "pw_us": fired.pw_us,
        "pa_db": radar.peak_db + gain_db + radar.fading_db * np.sin(times_s / FADING_S + radar.aoa_deg),
        "bandwidth_mhz": fired.bandwidth_mhz,
    }
    return {name: column.ravel() for name, column in pulses.items()}


def clutter(receiver: Receiver, per_s: float, seed: int) -> Iterator[Batch]:
    """False pulses without end: at random times, on any carrier that it hears, and from any bearing."""
    rng, now_us, count = np.random.default_rng([seed, 0]), 0.0, PULSES_PER_BATCH // 8
    while per_s > 0:
        toa_us = now_us + rng.exponential(1e6 / per_s, count).cumsum()
        low_mhz, high_mhz = receiver.band_at(toa_us) if receiver.bands_mhz else ANY_RF_MHZ
        false = {
            "toa_us": toa_us,
            "rf_mhz": rng.uniform(low_mhz, high_mhz, count),
            "pw_us": np.exp(rng.uniform(np.log(ANY_PW_US[0]), np.log(ANY_PW_US[1]), count)),
            "pa_db": receiver.threshold_db + rng.exponential(CLUTTER_ABOVE_THRESHOLD_DB, count),
            "aoa_deg": rng.uniform(0, 360, count),
            "bandwidth_mhz": np.zeros(count),
        }
        now_us = toa_us[-1]
        yield Batch(receiver.reports(rng, false), now_us)


def expected_pulses(radar: Radar, stint: Stint, receiver: Receiver) -> float:
    """About how many pulses of the stint the receiver reports, if it is tuned to them."""
    radar = radar.during(stint)
    gain_db = radar.antenna.pattern_db if radar.antenna else np.zeros(1)
    losses_db = [0.0, *([radar.reflection.loss_db] if radar.reflection else [])]
    share = sum(np.mean(radar.peak_db + gain_db - loss_db > receiver.threshold_db) for loss_db in losses_db)
    return float(sent_pulses(stint) * share * (1 - receiver.missing))


def sent_pulses(stint: Stint) -> float:
    """About how many pulses the radar sends in the stint."""
    burst = np.mean(bounds(stint.mode.burst_pulses or 0))
    interval_us = np.mean(stint.mode.pri.pattern().cycle_us) * (1 + (1.5 * PAUSE / burst if burst else 0))
    return float((stint.stop_s - stint.start_s) * 1e6 / interval_us) * max(len(stint.mode.group), 1)


def joined(parts: list[Columns]) -> Columns:
    """Several sets of the same columns as one."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _singly(rng: np.random.Generator, radar: Radar, mode: Mode) -> Transmitter:
    """Modes with the same bands get the same carriers and widths, as from one transmitter."""
    carriers_mhz = within(rng, mode.rf_bands or [ANY_RF_MHZ], radar.channels)
    widths_us = within(rng, mode.pw_bands or [any_width_us(mode)], radar.widths)
    bandwidth_mhz = unit_bandwidth_mhz(rng, mode)

    def fire(_: Ints, hops: Ints) -> Firings:
        width, channel = np.divmod(hops[:, None], radar.channels)
        none = np.zeros(width.shape)
        return Firings(none, carriers_mhz[channel], widths_us[width], none + bandwidth_mhz)

    return fire


def _in_groups(rng: np.random.Generator, radar: Radar, mode: Mode) -> Transmitter:
    """A group hops between carriers as a whole, and keeps its own widths."""
    tunings = rng.random(radar.channels)
    group = UnitGroup.drawn(rng, mode)
    return lambda triggers, hops: group.fired(triggers, tunings[hops % radar.channels])


def _triggers(rng: np.random.Generator, stint: Stint, seed: int, unit: int) -> Iterator[Floats]:
    """The times at which the radar fires, in batches of whole cycles. It starts anywhere in one.

    A unit has one clock error in all of its modes, and the same timing whenever it returns to a mode.
    """
    mode, pattern = stint.mode, stint.mode.pri.pattern()
    error = np.random.default_rng([seed, 4, unit]).uniform(-1, 1, 1)
    own = np.random.default_rng([seed, 5, unit, zlib.crc32(mode.name.encode())])
    (levels_us,), (repeats,), (burst,), (jitter,) = Clocks.drawn(own, mode, pattern, error)
    cycle_us, start_us, stop_us = levels_us @ repeats, stint.start_s * 1e6, stint.stop_s * 1e6
    cycles = int(min(PULSES_PER_BATCH // repeats.sum(), (stop_us - start_us) / cycle_us)) + 2
    in_turn = np.tile(np.arange(len(levels_us)), cycles)
    now_us, count_sent = start_us - rng.uniform(0, cycle_us), 0
    while now_us < stop_us:
        positions = rng.integers(len(levels_us), size=len(in_turn)) if pattern.random_order else in_turn
        intervals_us = np.repeat(levels_us[positions], repeats[positions])
        if jitter:
            count = len(intervals_us)
            wander = rng.standard_normal(count) if pattern.gaussian else rng.uniform(-1, 1, count)
            intervals_us *= np.maximum(1 + jitter * wander, SHORTEST_STEP)
        if burst:
            firsts = intervals_us[-count_sent % burst :: burst]
            firsts *= 1 + PAUSE * rng.uniform(1, 2, len(firsts))
            count_sent += len(intervals_us)
        sent_us = now_us + intervals_us.cumsum()
        now_us = sent_us[-1]
        if len(due_us := sent_us[slice(*sent_us.searchsorted([start_us, stop_us]))]):
            yield due_us
