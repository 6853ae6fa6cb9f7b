"""The listening that I/Q states by itself: the span, centre and rate of each capture."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.iq import Capture
from workbench.pulses.listening import Listening, listening_of, merged


class CaptureLog:
    """Notes a source's captures on their way to the detector."""

    def __init__(self) -> None:
        self._counted: list[tuple[Capture, list[int]]] = []

    def noting(self, captures: Sequence[Capture]) -> list[Capture]:
        """The same captures. One from a pipe counts its samples as they are read."""
        self._counted = [(each, [each.count or 0]) for each in captures]
        return [
            replace(each, chunks=_counting(each, count)) if each.count is None else each
            for each, count in self._counted
        ]

    def listening(self) -> Listening | None:
        """So far. None for a source that is not I/Q."""
        rows = [(*_span_s(each, count), *_band_mhz(each)) for each, (count,) in self._counted if count]
        return merged(listening_of(*np.transpose(rows))) if rows else None


def _counting(capture: Capture, count: list[int]) -> Iterator[NDArray[Any]]:
    for chunk in capture.chunks:
        count[0] += len(chunk)
        yield chunk


def _span_s(capture: Capture, samples: int) -> tuple[float, float]:
    return capture.start_ns / 1e9, capture.start_ns / 1e9 + samples / capture.rate_hz


def _band_mhz(capture: Capture) -> tuple[float, float]:
    if capture.center_hz is None:
        return 0.0, np.inf
    center_hz, half_hz = abs(capture.center_hz), capture.rate_hz / 2
    return max(center_hz - half_hz, 0) / 1e6, (center_hz + half_hz) / 1e6
