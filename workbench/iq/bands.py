"""A part of a capture's band, as a capture of its own at a lower rate."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.iq.samples import Capture, Samples, as_complex, as_pairs

SKIRT = 0.1  # Of a band's width, on either side. A steeper filter rings for longer.
REAL_SKIRT = 0.01  # Of the rate, next to 0 Hz and to half of the rate.
SKIRT_BINS = 128  # So the filter's response dies away well within the overlap of two transforms.
SHORTEST_TRANSFORM = 1 << 16


class Passband(NamedTuple):
    """Some bins of a transform. Transforms overlap by a quarter, and an eighth is dropped at each end."""

    size: int
    middle: int
    gains: NDArray[np.float32]
    """In the order of a transform's bins, from `middle` up and round."""

    @property
    def share(self) -> float:
        """The new rate over the old."""
        return len(self.gains) / self.size

    @property
    def shift(self) -> float:
        """The new centre, in cycles a sample from the old."""
        return self.middle / self.size


def passband(low: float, high: float, skirt: float | None = None) -> Passband:
    """Flat from `low` to `high`, which are in cycles a sample from the centre."""
    skirt = skirt or SKIRT * (high - low)
    size = max(1 << math.ceil(math.log2(SKIRT_BINS / skirt)), SHORTEST_TRANSFORM)
    step = 1 << max(int(math.log2((high - low) * size)) - 5, 3)  # Such lengths are quick to transform.
    count = min(math.ceil(round((high - low + 2 * skirt) * size, 6) / step) * step, size)
    middle = 4 * round((low + high) / 2 * size / 4)  # The phase then runs on from each transform to the next.
    frequencies = (middle + np.fft.fftfreq(count, 1 / count)) / size
    beyond = (np.maximum(low - frequencies, frequencies - high) / skirt).clip(0, 1)
    return Passband(size, middle, (np.cos(np.pi / 2 * beyond) ** 2).astype(np.float32))


def narrowed(capture: Capture, band: Passband) -> Capture:
    """Levels and times stay as they were."""
    return replace(
        capture,
        chunks=_filtered(capture.chunks, band),
        rate_hz=capture.rate_hz * band.share,
        center_hz=None if capture.center_hz is None else capture.center_hz + band.shift * capture.rate_hz,
        count=None if capture.count is None else int(capture.count * band.share),
    )


def from_real(capture: Capture) -> Capture:
    """I/Q at half the rate, from rows of one number. Their centre is what 0 Hz stands for."""
    band = passband(REAL_SKIRT, 0.5 - REAL_SKIRT, REAL_SKIRT)
    paired = (np.repeat(chunk, 2, axis=1) for chunk in capture.chunks)  # That makes them √2 as large.
    gains = band.gains * np.float32(math.sqrt(2))
    return narrowed(
        replace(capture, chunks=paired, center_hz=capture.center_hz or 0.0), band._replace(gains=gains)
    )


def _filtered(chunks: Iterable[NDArray[Any]], band: Passband) -> Iterator[Samples]:
    from scipy import fft

    size, count = band.size, len(band.gains)
    bins = (band.middle + np.fft.fftfreq(count, 1 / count).astype(int)) % size
    gains, hop = band.gains * np.float32(band.share), size * 3 // 4

    def passed(samples: NDArray[np.complex64], blocks: int) -> Samples:
        windows = np.lib.stride_tricks.sliding_window_view(samples, size)[: blocks * hop : hop]
        narrow = fft.ifft(fft.fft(windows)[:, bins] * gains, overwrite_x=True)
        return as_pairs(narrow[:, count // 8 : -count // 8].ravel())

    waiting, held = [np.zeros(size // 8, np.complex64)], size // 8
    for chunk in map(as_pairs, chunks):
        waiting.append(np.nan_to_num(as_complex(chunk), copy=False, posinf=0, neginf=0))
        held += len(chunk)
        if held >= size:
            samples, blocks = np.concatenate(waiting), (held - size) // hop + 1
            yield passed(samples, blocks)
            waiting, held = [samples[blocks * hop :]], held - blocks * hop
        elif not len(chunk):  # A live source has paused.
            yield np.empty((0, 2), np.float32)
    if left := int((held - size // 8) * band.share):
        yield passed(np.concatenate([*waiting, np.zeros(2 * size, np.complex64)]), 2)[:left]
