"""A simulated scene as a radio would record it."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from pydantic import ValidationError

from workbench.errors import Advice, Option, WorkbenchError, invalid, leave_out
from workbench.intake import sigmf
from workbench.intake.destination import suffix_of
from workbench.intake.files import STANDARD_STREAM, StrPath
from workbench.iq import Capture, Detections, Samples
from workbench.iq.formats import SIGMF_META
from workbench.iq.synthesis import Sent, sampled
from workbench.plugin import SampleReader
from workbench.runtime.progress import Progress
from workbench.scenes import CLUTTER, Receiver, Scene

log = logging.getLogger(__name__)

NOISE_DB = -75.0  # The weakest radar that is drawn stands 17 dB over it.
FAULTLESS = Receiver(
    threshold_db=NOISE_DB - 20,
    missing=0,
    spurious=0,
    toa_error_us=0,
    rf_error_mhz=0,
    pw_error=0,
    pa_error_db=0,
)
"""Its errors come from the noise, once the pulses are detected."""
PASSBAND = 0.8  # Of the rate.
FIRST_GROUPS = 4  # Enough to show the carriers of offsets that alternate.
MOST_SAMPLES = 25 * 10**9  # 100 GB.


@dataclass(frozen=True, repr=False)
class SimulatedIQ:
    """Its samples are made when they are asked for, and are the same each time."""

    scene: Scene
    rate_hz: float
    center_hz: float
    progress: Progress

    @property
    def count(self) -> int:
        return max(round(self.scene.seconds * self.rate_hz), 1)

    def chunks(self) -> Iterator[Samples]:
        """Rows of 16-bit I and Q."""
        done = 0
        for chunk in sampled((sent for sent, _ in self._heard()), self.count, NOISE_DB, self.scene.seed):
            self.progress("Simulating", done := done + len(chunk), self.count)
            yield chunk

    def write(self, path: StrPath, *, labels: bool = True) -> None:
        """As a `.sigmf-meta` file and its data. The labels are annotations that name each pulse's emitter."""
        if path == STANDARD_STREAM:
            raise WorkbenchError(f"I/Q is written as two files. Give a name that ends in {SIGMF_META}.")
        suffix_of(path, [SIGMF_META])
        capture = Capture((), self.rate_hz, self.center_hz, self.scene.start_ns, self.count)
        heard = self._heard() if labels else ()
        marks = (sigmf.annotations_of(capture, 0, sent.pulses, names) for sent, names in heard)
        sigmf.write_data(path, self.chunks())
        sigmf.write_metadata(path, np.dtype("<i2"), [capture], marks, {"description": "Simulated radars."})

    def _heard(self) -> Iterator[tuple[Sent, pl.Series]]:
        """The pulses within the radio's band, and the emitter of each."""
        names = pl.Series([*(radar.emitter for radar in self.scene.radars), "clutter"])
        for chunk in self.scene.chunks():
            pulses, per_us = chunk.pulses, self.rate_hz / 1e6
            start = (pulses.toa_us + (pulses.origin_ns - self.scene.start_ns) / 1000) * per_us
            frequency = (pulses.measured("rf_mhz") - self.center_hz / 1e6) / per_us
            columns = np.array(
                [start, pulses.measured("pw_us") * per_us, pulses.measured("pa_db"), frequency]
            )
            inside = np.abs(frequency) < 0.5
            sent = Sent(Detections(*columns[:, inside]), chunk.bandwidth_mhz[inside] / per_us)
            yield sent, names[chunk.radars[inside]]

    def __repr__(self) -> str:
        return f"<SimulatedIQ of {self.count:,} samples around {self.center_hz / 1e6:g} MHz>"


def tuned_to(scene: Scene, rate: float | str, center: float | str | None, progress: Progress) -> SimulatedIQ:
    """With no centre, the band is the one that holds the most radars."""
    try:
        radio = SampleReader.model_validate({"rate": rate, "center": center})
    except ValidationError as error:
        raise invalid("The radio", error) from None
    assert radio.rate
    if scene.seconds * radio.rate > MOST_SAMPLES:
        raise WorkbenchError(f"Simulate up to {MOST_SAMPLES / radio.rate:,.0f} s at this rate.")
    if not {"rf_mhz", "pw_us", "pa_db"} <= {*scene.receiver.measured}:
        raise WorkbenchError("I/Q has no columns to choose.", leave_out("--measured"))
    carriers_hz = _carriers_hz(scene)
    every_hz = [hz for own in carriers_hz.values() for hz in own]
    if not (center_hz := radio.center or (every_hz and _fullest_band(every_hz, radio.rate))):
        raise WorkbenchError(
            "No radar sends a pulse in that time.", Advice("Simulate more %s.", Option("--seconds"))
        )
    unheard = [
        f"{scene.radars[unit].emitter} ({hz / 1e6:.0f} MHz)"
        for unit, own in carriers_hz.items()
        for hz in own
        if abs(hz - center_hz) >= radio.rate / 2
    ]
    if unheard:
        log.warning(
            "Outside the radio's band, which %s and %s set: %s.",
            Option("--center"),
            Option("--rate"),
            ", ".join(unheard),
        )
    return SimulatedIQ(scene, radio.rate, center_hz, progress)


def _carriers_hz(scene: Scene) -> dict[int, list[float]]:
    """Those of each radar's first pulse or, if it sends groups, of its first groups."""
    carriers: dict[int, list[float]] = {}
    for chunk in scene.chunks():
        senders, rf_mhz = chunk.radars, chunk.pulses.measured("rf_mhz")
        for unit in sorted(set(np.unique(senders).tolist()) - {CLUTTER, *carriers}):
            count = max(len(stint.mode.group) for stint in scene.radars[unit].stints) * FIRST_GROUPS or 1
            carriers[unit] = (np.unique(rf_mhz[senders == unit][:count]) * 1e6).tolist()
    return carriers


def _fullest_band(carriers_hz: list[float], rate_hz: float) -> float:
    """Its centre. A lone carrier is kept off it, as users keep theirs off the radio's DC offset."""
    carriers = np.sort(carriers_hz)
    stops = carriers.searchsorted(carriers + PASSBAND * rate_hz)
    first = int((stops - np.arange(len(carriers))).argmax())
    low, high = carriers[first], carriers[stops[first] - 1]
    return float(max(round(min((low + high) / 2, max(low - rate_hz / 10, high - PASSBAND * rate_hz / 2))), 1))
