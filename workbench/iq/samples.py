"""What a reader of I/Q gives, and what a detector makes of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from workbench.pulses import Floats

Samples = NDArray[Any]
"""A row of I and Q for each sample, in the file's own type: converting them all would halve the speed."""
UNMEASURED: Floats = np.array(np.nan)


@dataclass(frozen=True)
class Capture:
    """An unbroken run of samples at one tuning."""

    chunks: Iterable[NDArray[Any]]
    """Complex arrays, or rows of I and Q. They are read once, and only when asked for."""
    rate_hz: float
    center_hz: float | None = None
    start_ns: int = 0
    """When the first sample was taken: Unix time if that is known, and else from the recording's start."""
    count: int | None = None
    """How many samples it has, if that is known."""
    start_is_sure: bool = True
    """False if the file's clock may have kept local time. A start that the user gives then replaces it."""


class Detections(NamedTuple):
    """Pulses in order of arrival. A pulse starts and ends at half its amplitude."""

    start: Floats
    """In samples from the capture's first, with their fraction."""
    width: Floats
    """In samples."""
    level_db: Floats
    """Relative to full scale."""
    frequency: Floats
    """Of the pulse's middle, in cycles a sample from the centre: −0.5 to 0.5."""
    bandwidth: Floats = UNMEASURED
    """The band that holds 99% of its power, in cycles a sample. Like those below, it may be left out."""
    sweep: Floats = UNMEASURED
    """By how many cycles a sample its frequency rises from its start to its end."""
    clipped: Floats = UNMEASURED
    """1 if it reached full scale, and else 0."""
    off_band: Floats = UNMEASURED
    """1 if it ran off the edge of the radio's band, and else 0."""

    @classmethod
    def concat(cls, parts: Iterable["Detections"]) -> Self:
        """Several as one."""
        return cls(*np.concatenate([np.empty((len(cls._fields), 0)), *map(cls._filled, parts)], axis=1))

    def _filled(self) -> "Detections":
        return Detections(
            *(np.full(len(self.start), np.nan) if each is UNMEASURED else each for each in self)
        )

    def checked(self) -> "Detections":
        """As arrays of floats, if they keep the contract."""
        columns = Detections(*(np.asarray(column, np.float64) for column in self._filled()))
        if any(column.shape != (len(columns.start),) for column in columns):
            raise ValueError("its columns must be flat and equally long")
        if not (np.isfinite(columns.start).all() and (columns.width > 0).all()):
            raise ValueError("each pulse needs a start, and a width above zero")
        return columns


def zero_and_full_scale(dtype: np.dtype[Any]) -> tuple[float, float]:
    """The stored value that means zero, and how far from it full scale lies."""
    if dtype.kind == "f":
        return 0.0, 1.0
    full_scale = 2.0 ** (8 * dtype.itemsize - 1)
    return (full_scale - 0.5 if dtype.kind == "u" else 0.0), full_scale


def as_complex(samples: Samples) -> NDArray[np.complex64]:
    """Complex numbers, with full scale at 1."""
    zero, full_scale = zero_and_full_scale(samples.dtype)
    return np.ascontiguousarray((samples - zero) / full_scale, np.float32).view(np.complex64)[:, 0]


def as_pairs(chunk: NDArray[Any]) -> Samples:
    """Complex numbers, or rows of I and Q, as rows of I and Q."""
    chunk = np.ascontiguousarray(chunk)
    if chunk.dtype.kind == "c" and chunk.ndim == 1:
        return chunk.view(chunk.real.dtype).reshape(-1, 2)
    if chunk.dtype.kind not in "iuf" or chunk.shape[1:] != (2,):
        raise ValueError("samples must be complex, or rows of I and Q")
    return chunk
