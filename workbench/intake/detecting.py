"""Passing I/Q samples through a detector, so that they become columns of pulses like any table's."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from workbench.errors import WorkbenchError
from workbench.intake.clock import LATEST_NS, nanoseconds
from workbench.intake.excerpts import WHOLE, Excerpt
from workbench.intake.files import naming
from workbench.iq import Capture, Detections, Samples, as_pairs
from workbench.plugin import Detector, SampleReader
from workbench.plugin.pipeline import blaming
from workbench.runtime.progress import Progress

DECIMALS = {
    "pw_us": 4,
    "rf_mhz": 6,
    "pa_db": 2,
    "bandwidth_mhz": 6,
    "sweep_mhz": 6,
}  # Finer than any of them is measured.
BATCH_PULSES = 2000  # A file's pulses are passed on in such batches, and a pipe's as soon as they are known.


class NoPulsesError(WorkbenchError):
    """Unlike an empty table, a capture of a quiet band is no fault of its file."""


@dataclass
class IQSource:
    """A file or a pipe of samples, with the plugins that turn it into pulses."""

    name: str
    path: Path
    reader: SampleReader
    detector: Detector
    has_start: bool = False
    """Whether the user says when it starts."""
    samples_read: int = 0
    seconds_read: float = 0.0

    def named(self) -> AbstractContextManager[None]:
        """Any problem inside is told as this source's."""
        return naming(self.name)

    def captures(self) -> list[Capture]:
        """Each call gives captures whose samples are yet to be read."""
        with blaming(self.reader):
            captures = list(self.reader.captures(self.path))
        if not captures:
            raise WorkbenchError("it holds no samples.")
        if self.has_start and not captures[0].start_is_sure:
            return [replace(each, start_ns=each.start_ns - captures[0].start_ns) for each in captures]
        return captures

    def counts(self, captures: Sequence[Capture]) -> list[int]:
        """The samples in each capture, for a job that reads them twice."""
        if any(capture.count is None for capture in captures):
            raise WorkbenchError("this needs to read the samples twice. Save them to a file first.")
        if not any(counts := [capture.count or 0 for capture in captures]):
            raise WorkbenchError("it holds no samples.")
        return counts

    def samples(self, capture: Capture, *, stored_order: bool = False) -> Iterator[Samples]:
        """In this machine's byte order, or else in the file's."""
        with blaming(self.reader):
            for chunk in map(as_pairs, capture.chunks):
                yield chunk if stored_order else np.ascontiguousarray(chunk, chunk.dtype.newbyteorder("="))

    def pulses(
        self, captures: Sequence[Capture], progress: Progress, excerpt: Excerpt = WHOLE
    ) -> Iterator[tuple[Capture, Detections]]:
        """The pulses of each capture, a batch at a time. A batch may be empty."""
        counts = [capture.count for capture in captures if capture.count is not None]
        before, total = self.samples_read, sum(counts) if len(counts) == len(captures) else None

        def counted(capture: Capture) -> Iterator[Samples]:
            for chunk in self.samples(capture):
                yield chunk
                self.samples_read += len(chunk)
                self.seconds_read += len(chunk) / capture.rate_hz
                progress(f"Finding pulses in {self.name}", self.samples_read - before, total)

        def detect(chunks: Iterator[Samples], rate_hz: float) -> Iterator[Detections]:
            return map(Detections.checked, self.detector.detect(chunks, rate_hz))

        zero_ns = min(capture.start_ns for capture in captures)
        for capture in captures:
            if not (span := excerpt.samples_of(capture, zero_ns)):
                continue
            with blaming(self.detector):
                found = excerpt.pulses(replace(capture, chunks=counted(capture)), span, detect)
                for batch in found if capture.count is None else _in_batches(found):
                    if abs(capture.start_ns) + batch.start.max(initial=0) * 1e9 / capture.rate_hz > LATEST_NS:
                        raise WorkbenchError(
                            "its times lie beyond the year 2116. Check its start and its rate."
                        )
                    yield capture, batch


def pulse_columns(capture: Capture, found: Detections) -> dict[str, Any]:
    """With no centre there is no RF."""
    sample_us = Fraction(10**6) / Fraction(capture.rate_hz)
    measured = {"pw_us": found.width * float(sample_us), "pa_db": found.level_db}
    if capture.center_hz is not None:
        rf_hz = capture.center_hz + found.frequency * capture.rate_hz
        measured = {"rf_mhz": np.abs(rf_hz) / 1e6} | measured
    rate_mhz = capture.rate_hz / 1e6
    measured |= {"bandwidth_mhz": found.bandwidth * rate_mhz, "sweep_mhz": found.sweep * rate_mhz}
    rounded = {name: values.round(DECIMALS[name]) for name, values in measured.items()}
    rounded |= {"clipped": found.clipped, "off_band": found.off_band}
    return {"toa_ns": capture.start_ns + nanoseconds(found.start, sample_us), **rounded}


def _in_batches(parts: Iterable[Detections]) -> Iterator[Detections]:
    waiting: list[Detections] = []
    count = 0
    for part in parts:
        if len(part.start):
            waiting.append(part)
        if (count := count + len(part.start)) >= BATCH_PULSES:
            yield Detections.concat(waiting)
            waiting, count = [], 0
    yield Detections.concat(waiting)
