"""Pulses as the samples that a radio would record: the reverse of a detector."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from workbench.iq.samples import Detections, Samples
from workbench.pulses import Floats

CHUNK = 1 << 20
EDGE = 2.0  # Samples that an edge takes behind a radio's filter. A narrower pulse loses height.
FULL_SCALE = 2**15


class Sent(NamedTuple):
    """Pulses in order of arrival."""

    pulses: Detections
    sweep: Floats | float = 0.0
    """By how many cycles a sample each one's frequency rises, evenly from its start to its end."""


def sampled(sent: Iterable[Sent], count: int, noise_db: float, seed: int) -> Iterator[Samples]:
    """`count` 16-bit samples of white noise with these pulses."""
    rng, batches = np.random.default_rng([seed, 7]), iter(sent)
    due = np.empty((0, 6))  # A row for each pulse: its four columns, its sweep and its phase.
    for first in range(0, count, CHUNK):
        stop = min(first + CHUNK, count)
        while (not len(due) or due[-1, 0] < stop + EDGE) and (batch := next(batches, None)):
            phases = rng.random(len(batch.pulses.start))
            due = np.vstack(
                [due, np.column_stack(np.broadcast_arrays(*batch.pulses[:4], batch.sweep, phases))]
            )
        signal = rng.standard_normal(2 * (stop - first), np.float32).view(np.complex64)
        signal *= np.float32(10 ** (noise_db / 20) / np.sqrt(2))
        for start, width, level_db, frequency, sweep, phase in due[: due[:, 0].searchsorted(stop + EDGE)]:
            rows = np.arange(max(int(start - EDGE), first), min(int(start + width + EDGE) + 1, stop))
            into = rows - start
            amplitude = 10 ** (level_db / 20) * (_step(into) - _step(into - width))
            rise = sweep * (into / width - 0.5)
            amplitude *= (
                np.abs(frequency + rise) <= 0.5
            )  # The radio's filter stops what sweeps out of its band.
            cycles = phase + (frequency + (rise - sweep / 2) / 2) * into  # The integral of the frequency.
            signal[rows - first] += amplitude * np.exp(2j * np.pi * cycles)
        due = due[due[:, 0] + due[:, 1] + EDGE >= stop]
        counts = np.rint(signal.view(np.float32) * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1)
        yield counts.astype("<i2").reshape(-1, 2)


def _step(samples: Samples) -> Samples:
    return 0.5 + 0.5 * np.sin(np.pi * np.clip(samples / EDGE, -0.5, 0.5))
