"""KiwiSDR's WAV: many short chunks of samples, each after a chunk with its GPS time."""

import struct
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from workbench.pulses import Ints

STAMP = struct.Struct("<BBII")
WEEK_NS = 7 * 86_400 * 10**9
GPS_ZERO_NS = (315_964_800 - 18) * 10**9  # In Unix time, with the leap seconds up to 2017.
FARTHEST_NS = 60 * 10**9  # From the time in the file's name, which a computer's clock gave.


class Run(NamedTuple):
    """Chunks with no sample lost between them."""

    chunks: slice
    start_ns: int


def timed(
    stamps: Sequence[bytes], counts: Sequence[int], rate_hz: float, named_ns: int
) -> tuple[float, list[Run]]:
    """The true rate, which is not quite that in the header, and the runs. Stamps are 0 with no GPS fix."""
    fields = [STAMP.unpack(stamp.ljust(STAMP.size, b"\0")[: STAMP.size])[2:] for stamp in stamps]
    times_ns = np.array([seconds * 10**9 + ns for seconds, ns in fields], np.int64)
    known, firsts = np.flatnonzero(times_ns), np.cumsum([0, *counts])
    steps_ns, samples = np.diff(times_ns[known]) % WEEK_NS, np.diff(firsts[known])
    unbroken = np.abs(steps_ns * rate_hz / 1e9 - samples) < np.take(counts, known[:-1]) / 2
    if not unbroken.any():
        return rate_hz, [Run(slice(None), named_ns)]
    rate_hz = float(samples[unbroken].sum() / steps_ns[unbroken].sum() * 1e9)
    sure = known[:-1][unbroken]  # A stamp is trusted if the next one follows from it.
    zeros_ns = times_ns[sure] - np.rint(firsts[sure] * 1e9 / rate_hz).astype(np.int64)
    lost_ns = _within_half_a_week(zeros_ns - zeros_ns[0])
    late_ns = int(_within_half_a_week(GPS_ZERO_NS + zeros_ns[0] - named_ns))
    zero_ns = named_ns + (late_ns if named_ns and abs(late_ns) < FARTHEST_NS else 0)
    breaks = np.flatnonzero(np.abs(np.diff(lost_ns)) > max(counts) / 2 * 1e9 / rate_hz) + 1
    return rate_hz, [
        Run(slice(first, stop), zero_ns + int(lost) + round(firsts[first] * 1e9 / rate_hz))
        for (first, stop), lost in zip(
            pairwise([0, *sure[breaks], len(counts)]), [0, *lost_ns[breaks]], strict=True
        )
    ]


def _within_half_a_week(times_ns: Ints) -> Ints:
    return (times_ns + WEEK_NS // 2) % WEEK_NS - WEEK_NS // 2
