"""One physical radar: what it sends and when, where it stands, and how its antenna turns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle
from typing import NamedTuple

import numpy as np

from workbench.errors import WorkbenchError
from workbench.pri import Mode
from workbench.pulses import Floats

STEPS_PER_TURN = 36_000  # The pattern is tabulated at a hundredth of a degree: a fiftieth of a narrow beam.
SIDELOBE_FALL_DB = 15.0  # For each tenfold angle, as for a tapered aperture.
WOBBLE_S = (2.0, 9.0)  # A swing at anchor, and a gust, last a few times these.
ELEVATING_S = 1.0  # Between the turns of a volume scan.
DEEPEST_NULL = 0.03  # Of a sidelobe's amplitude. Scattering fills the nulls of a real antenna.


@dataclass(frozen=True)
class Antenna:
    """An antenna that turns, or sweeps a sector to and fro."""

    scan_s: float
    """The time of one turn, or of one sweep there and back."""
    beam_deg: float = 2.0
    """The main lobe's width at half power."""
    sidelobe_db: float = -28.0
    """The nearest sidelobes' peak, against the main lobe's."""
    facing_s: float = 0.0
    """A moment at which it points at the receiver."""
    sector_deg: tuple[float, float] | None = None
    """How far it sweeps on either side of the receiver. None for a full turn."""
    wobble_deg: float = 0.0
    """How far wind, or a swinging hull, moves it from where it is due."""

    def __post_init__(self) -> None:
        if not (0 < self.scan_s < math.inf and 0 < self.beam_deg <= 360):
            raise WorkbenchError("An antenna needs a turn of more than 0 s, and a beam of up to 360°.")

    @cached_property
    def pattern_db(self) -> Floats:
        """The gain through one turn, from the moment of facing: a Gaussian main lobe over fading ripples."""
        degrees = np.arange(STEPS_PER_TURN) * (360 / STEPS_PER_TURN)
        beams = np.minimum(degrees, 360 - degrees) / self.beam_deg
        envelope_db = self.sidelobe_db - SIDELOBE_FALL_DB * np.log10(np.maximum(beams / 2, 1))
        ripple_db = 20 * np.log10(np.maximum(np.abs(np.cos(np.pi * beams)), DEEPEST_NULL))
        return np.asarray(np.maximum(-12 * beams**2, envelope_db + ripple_db))

    def gain_db(self, times_s: Floats) -> Floats:
        """The gain towards the receiver at each time, against the main lobe's peak."""
        turns = (times_s - self.facing_s) / self.scan_s
        if self.sector_deg:
            before, span = self.sector_deg[0] / 360, sum(self.sector_deg) / 360
            turns = span - np.abs((2 * span * turns + before) % (2 * span) - span) - before
        if self.wobble_deg:
            turns += self.wobble_deg / 720 * sum(np.sin(times_s / each + self.facing_s) for each in WOBBLE_S)
        return self.pattern_db[np.rint(turns * STEPS_PER_TURN).astype(np.int64) % STEPS_PER_TURN]


class Stint(NamedTuple):
    """A stretch of time in one mode. Between its stints, a radar is off the air."""

    mode: Mode
    start_s: float = 0.0
    stop_s: float = math.inf
    antenna: Antenna | None = None
    """In place of the radar's, as for one elevation of a volume scan."""
    loss_db: float = 0.0
    """By which the radar is weaker than usual, as when its beam is raised."""


def volume_scan(
    cuts: Sequence[tuple[Mode, float, float]], start_s: float, stop_s: float, beam_deg: float = 1.0
) -> list[Stint]:
    """A weather radar's turns, again and again. Each cut is a mode, a time for one turn, and a loss in dB."""
    stints: list[Stint] = []
    for mode, turn_s, loss_db in cycle(cuts):
        if start_s >= stop_s:
            break
        antenna = Antenna(turn_s, beam_deg, facing_s=start_s + 0.4 * turn_s)
        stints.append(Stint(mode, start_s, min(start_s + turn_s, stop_s), antenna, loss_db))
        start_s += turn_s + ELEVATING_S
    return stints


class Reflection(NamedTuple):
    """A second path to the receiver, by way of a building or a hill."""

    delay_us: float
    aoa_deg: float
    loss_db: float = 10.0


@dataclass(frozen=True)
class Radar:
    """One unit of a type. Where a mode gives a range or a tolerance, the unit holds one value throughout."""

    emitter: str
    """Its type."""
    stints: Sequence[Stint]
    aoa_deg: float = 0.0
    peak_db: float = -40.0
    """Its level at the receiver, in the middle of the main lobe."""
    antenna: Antenna | None = None
    """None for one that stands still, and is always heard at `peak_db`."""
    channels: int = 1
    """The carriers between which it hops from pulse to pulse."""
    widths: int = 1
    """The pulse widths between which it hops, likewise. A mode with a group keeps that group's widths."""
    drift_deg_per_s: float = 0.0
    """How fast its bearing moves."""
    reflection: Reflection | None = None
    tuning: int | None = None
    """Radars of one type with the same number here have the same carriers and widths, but not one clock."""
    hop_s: float = 0.0
    """How long it keeps each carrier, if not for one pulse only."""
    warming_mhz: float = 0.0
    """How far above its carrier it starts, as a cold magnetron does."""
    fading_db: float = 0.0
    """How far its level swings, over tens of seconds."""
    control_db: float | None = None
    """If set, a group's second pulse leaves by an antenna that does not turn, so far below the peak."""

    def during(self, stint: Stint) -> "Radar":
        """With the antenna and the level that it has in this stint."""
        return replace(self, antenna=stint.antenna or self.antenna, peak_db=self.peak_db - stint.loss_db)
