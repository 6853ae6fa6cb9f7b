"""What a receiver misses, adds, measures and rounds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from workbench.errors import WorkbenchError, no_such
from workbench.pri import Noise
from workbench.pulses import MEASUREMENTS, Floats
from workbench.scenes.radars import Reflection

Columns = dict[str, Floats]
FARTHEST_ERROR = 6.0  # Standard deviations. Errors in time are cut here, so that chunks can be closed.
SKIRT_INSET = 0.06  # Of a band. What leaks in from outside it peaks this far inside its edge.
LONG_PULSE_US, FRAGILE_DB, PIECES = 5.0, 5.0, 3  # A pulse this long, this near the threshold, may break up.


@dataclass(frozen=True)
class Receiver:
    """A receiver that hears all bands at once, one, or several in turn. Errors are standard deviations."""

    measured: tuple[str, ...] = MEASUREMENTS
    """The columns that it reports beside the time."""
    threshold_db: float = -70.0
    """Weaker pulses are not heard."""
    missing: float = 0.05
    """The chance that a pulse above the threshold is lost."""
    spurious: float = 0.02
    """False pulses for each true one, spread evenly over the recording."""
    toa_error_us: float = 0.1
    rf_error_mhz: float = 0.5
    pw_error: float = 0.03
    """A fraction of the width."""
    pa_error_db: float = 0.5
    aoa_error_deg: float = 2.0
    steps: Mapping[str, float] = field(default_factory=dict)
    """What a column is rounded up to, as in `{"toa_us": 0.5, "aoa_deg": 5.625}`."""
    blank: float = 0.0
    """The chance that one measurement of one pulse is missing."""
    weak_errors: float = 0.0
    """How many times its usual errors it adds for a pulse at the threshold. That halves with each 6 dB."""
    broken: float = 0.0
    """The chance that a long pulse near the threshold is reported as pieces."""
    bands_mhz: Sequence[tuple[float, float]] = ()
    """The bands through which it steps, each from its low to its high edge. With none, it hears all."""
    dwell_s: float = 1.0
    """How long it stays on each."""
    echoes: Sequence[Reflection] = ()
    """From the ground around it. They repeat the pulses of every radar."""

    def __post_init__(self) -> None:
        Noise(missing=self.missing, spurious=self.spurious, toa_error_us=self.toa_error_us)  # Checks them.
        for name in (*self.measured, *self.steps.keys() - {"toa_us"}):
            if name not in MEASUREMENTS:
                raise no_such("measurement", name, MEASUREMENTS)
        if not all(step > 0 for step in self.steps.values()):
            raise WorkbenchError("A receiver's steps must be above 0.")
        if not (self.dwell_s > 0 and all(0 < low < high for low, high in self.bands_mhz)):
            raise WorkbenchError("A receiver's dwell must be above 0 s, and each band must ascend.")

    def band_at(self, toa_us: Floats) -> tuple[Floats, Floats]:
        """The edges of the band to which it is tuned at each time."""
        steps = (toa_us / 1e6 // self.dwell_s).astype(np.int64) % len(self.bands_mhz)
        low_mhz, high_mhz = np.array(self.bands_mhz, np.float64)[steps].T
        return low_mhz, high_mhz

    def filtered(self, pulses: Columns) -> Columns:
        """What its filter lets in. Off tune, that is a pulse's skirt: weak, at the band's edge, and short."""
        if not self.bands_mhz:
            return pulses
        low_mhz, high_mhz = self.band_at(pulses["toa_us"])
        off_mhz = np.abs(pulses["rf_mhz"] - pulses["rf_mhz"].clip(low_mhz, high_mhz))
        lobes, margin_mhz = off_mhz * pulses["pw_us"], SKIRT_INSET * (high_mhz - low_mhz) * (off_mhz > 0)
        loss_db = 20 * np.log10((1 + np.pi * lobes.clip(max=off_mhz)) * (1 + (off_mhz > 0) + off_mhz / 10))
        return pulses | {
            "rf_mhz": pulses["rf_mhz"].clip(low_mhz + margin_mhz, high_mhz - margin_mhz),
            "pw_us": np.where(lobes > 1, 1 / (high_mhz - low_mhz), pulses["pw_us"]),
            "pa_db": pulses["pa_db"] - loss_db,
        }

    def detects(self, rng: np.random.Generator, level_db: Floats) -> tuple[np.ndarray, Floats]:
        """The rows of the pulses that it hears, and the level that it reads for each."""
        rows = np.flatnonzero(level_db > self.threshold_db - FARTHEST_ERROR * self.pa_error_db)
        read_db = rng.normal(level_db[rows], self.pa_error_db)
        heard = (read_db > self.threshold_db) & (rng.random(len(rows)) >= self.missing)
        return rows[heard], read_db[heard]

    def reports(self, rng: np.random.Generator, pulses: Columns) -> Columns:
        """The pulses that it heard, with its errors, its rounding and its blanks."""
        pulses = self._broken_up(rng, pulses) if self.broken else pulses
        weakness = 10 ** (np.minimum(self.threshold_db - pulses["pa_db"], 0) / 20)
        toa, rf, pw, aoa = rng.standard_normal((4, len(weakness))) * (1 + self.weak_errors * weakness)
        read = {
            "toa_us": pulses["toa_us"] + self.toa_error_us * toa.clip(-FARTHEST_ERROR, FARTHEST_ERROR),
            "rf_mhz": np.abs(pulses["rf_mhz"] + self.rf_error_mhz * rf),
            "pw_us": pulses["pw_us"] * np.exp(self.pw_error * pw),
            "pa_db": pulses["pa_db"],
            "aoa_deg": pulses["aoa_deg"] + self.aoa_error_deg * aoa,
        }
        read |= {name: np.ceil(read[name] / step) * step for name, step in self.steps.items()}
        read["aoa_deg"] %= 360
        if self.blank:
            for name in MEASUREMENTS:
                read[name][rng.random(len(toa)) < self.blank] = np.nan
        reported = ("toa_us", *(name for name in MEASUREMENTS if name in self.measured))
        return {name: read[name] for name in reported} | {"bandwidth_mhz": pulses["bandwidth_mhz"]}

    def _broken_up(self, rng: np.random.Generator, pulses: Columns) -> Columns:
        fragile = (pulses["pw_us"] > LONG_PULSE_US) & (pulses["pa_db"] < self.threshold_db + FRAGILE_DB)
        pieces = np.where(fragile & (rng.random(len(fragile)) < self.broken), PIECES, 1)
        pulses = {name: np.repeat(column, pieces) for name, column in pulses.items()}
        places = np.arange(pieces.sum()) - np.repeat(pieces.cumsum() - pieces, pieces)
        pieces = np.repeat(pieces, pieces)
        room_us, shares = (
            pulses["pw_us"] / pieces,
            np.where(pieces > 1, rng.uniform(0.1, 0.9, len(pieces)), 1),
        )
        return pulses | {"toa_us": pulses["toa_us"] + places * room_us, "pw_us": room_us * shares}
