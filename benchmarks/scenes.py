"""Recordings in which several radars of a random library are interleaved, with the truth beside them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from workbench.pri import Mode, Noise
from workbench.pri.simulation import simulate
from workbench.pulses import Floats, Ints, Train

CLUTTER = -1
MEASURED = ("rf_mhz", "pw_us", "aoa_deg")


@dataclass(frozen=True)
class Setting:
    """What is on the air, and how well it is received. Shares are of the radars."""

    radars: int = 12
    seconds: float = 2.0
    measured: tuple[str, ...] = MEASURED
    twins: float = 0.25
    """A second unit of a type: the same channels and width, from nearly the same bearing."""
    hopping: float = 0.5
    agile: float = 0.0
    """Any carrier in the band, and two widths."""
    scanning: float = 0.4
    turn_deg_per_s: float = 0.0
    """The fastest that a bearing moves."""
    missing: float = 0.15
    clutter: float = 0.05
    """False pulses for each true one."""
    errors: tuple[float, float, float, float] = (0.5, 1.0, 0.03, 2.0)
    """Standard deviations: TOA in µs, RF in MHz, PW as a fraction, bearing in degrees."""
    steps: tuple[float, float, float, float] | None = None
    """What the receiver rounds to: µs, MHz, µs, degrees."""
    blank: float = 0.0
    """The chance that one measurement of one pulse is missing."""


SETTINGS = {
    "standard": Setting(),
    "no bearing": Setting(measured=("rf_mhz", "pw_us")),
    "bearing only": Setting(radars=6, measured=("aoa_deg",)),
    "toa only": Setting(radars=4, measured=(), twins=0),
    "coarse": Setting(errors=(1.0, 3.0, 0.06, 4.0), steps=(2.0, 5.0, 0.1, 5.625), blank=0.05, clutter=0.2),
    "crowded": Setting(
        radars=60, seconds=5, twins=0.1, agile=0.25, turn_deg_per_s=3, errors=(0.1, 0.3, 0.01, 1.0)
    ),
}


class Scene(NamedTuple):
    recording: Train
    radars: Ints
    """For each pulse, the radar that sent it, or CLUTTER."""
    types: list[int]
    """For each radar, the index of its mode."""


class _Unit(NamedTuple):
    type: int
    channels_mhz: Floats
    widths_us: Floats
    bearing_deg: float


def random_scene(modes: Sequence[Mode], setting: Setting, seed: int = 0) -> Scene:
    """A recording of radars drawn from modes that state their RF and PW."""
    rng = np.random.default_rng(seed)
    units = list(_units(rng, modes, setting))
    parts = [_heard(rng, modes[unit.type], unit, setting) for unit in units]
    parts.append(_clutter(rng, round(setting.clutter * sum(part.shape[1] for part in parts)), setting))
    radars = np.repeat([*range(len(units)), CLUTTER], [part.shape[1] for part in parts])
    columns = np.concatenate(parts, axis=1)
    if setting.steps:
        steps = np.array(setting.steps)[:, None]
        columns = np.ceil(columns / steps) * steps
    columns[3] %= 360
    columns[1:][rng.random(columns[1:].shape) < setting.blank] = np.nan
    order = columns[0].argsort(kind="stable")
    toa_us, *measurements = columns.take(order, axis=1)
    kept = {
        name: column for name, column in zip(MEASURED, measurements, strict=True) if name in setting.measured
    }
    return Scene(Train(toa_us - toa_us[0], **kept), radars[order], [unit.type for unit in units])


def table_of(recording: Train) -> pl.DataFrame:
    return pl.DataFrame({"toa_us": recording.toa_us, **recording.measurements})


def chunks_of(recording: Train, pulses: int) -> Iterator[Train]:
    """The recording as a deinterleaver is given it: each chunk on a clock of its own."""
    for first in range(0, len(recording), pulses):
        chunk = recording.part(slice(first, first + pulses))
        origin_ns = round(chunk.toa_us[0] * 1000)
        yield replace(chunk, toa_us=chunk.toa_us - origin_ns / 1000, origin_ns=origin_ns)


def _units(rng: np.random.Generator, modes: Sequence[Mode], setting: Setting) -> Iterator[_Unit]:
    sites_deg = rng.uniform(0, 360, 2 + setting.radars // 4)  # Radars stand together on masts and ships.
    clocked: list[_Unit] = []  # Timing cannot part two jittered units, so only the others have twins.
    for _ in range(setting.radars):
        if clocked and rng.random() < setting.twins:
            original = clocked[rng.integers(len(clocked))]
            yield original._replace(bearing_deg=original.bearing_deg + rng.uniform(-4, 4))
            continue
        index, style = int(rng.integers(len(modes))), rng.random()
        agile, hopping = style < setting.agile, style < setting.agile + setting.hopping
        channels_mhz = rng.uniform(
            *modes[index].rf_bands[0], 4096 if agile else rng.integers(2, 9) if hopping else 1
        )
        widths_us = rng.uniform(*modes[index].pw_bands[0], 2 if agile else 1)
        yield (unit := _Unit(index, channels_mhz, widths_us, rng.choice(sites_deg)))
        if not modes[index].pri.jitter:
            clocked.append(unit)


def _heard(rng: np.random.Generator, mode: Mode, unit: _Unit, setting: Setting) -> Floats:
    """Rows of TOA, RF, PW and bearing."""
    span_us, cycle_us = setting.seconds * 1e6, mode.pri.pattern().cycle_us
    noise = Noise(pulses=int(span_us / np.mean(cycle_us)) + len(cycle_us) + 9, missing=setting.missing)
    toa_us = simulate(Mode(pri=mode.pri), 1, noise, int(rng.integers(2**32))).toa_us
    toa_us += rng.uniform(0, cycle_us[0])
    toa_us = toa_us[toa_us < span_us]
    if rng.random() < setting.scanning:
        turn_us = rng.uniform(3e5, 7e5)
        toa_us = toa_us[(toa_us + rng.uniform(0, turn_us)) % turn_us < turn_us / 4]
    toa_error, rf_error, pw_error, bearing_error = rng.normal(0, setting.errors, (len(toa_us), 4)).T
    turned_deg = setting.turn_deg_per_s * rng.uniform(-1, 1) * toa_us / 1e6
    return np.array(
        [
            toa_us + toa_error,
            rng.choice(unit.channels_mhz, len(toa_us)) + rf_error,
            rng.choice(unit.widths_us, len(toa_us)) * np.exp(pw_error),
            unit.bearing_deg + turned_deg + bearing_error,
        ]
    )


def _clutter(rng: np.random.Generator, count: int, setting: Setting) -> Floats:
    toa_us, rf_mhz, log_pw, bearing_deg = rng.uniform(
        [0, 1000, np.log(0.1), 0], [setting.seconds * 1e6, 10_000, np.log(30), 360], (count, 4)
    ).T
    return np.array([toa_us, rf_mhz, np.exp(log_pw), bearing_deg])
