"""What the samples that each pulse has kept show: its bandwidth, and whether it clipped."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from workbench.compiled import kernel
from workbench_plugins.detector.signal import (
    BANDWIDTH,
    CLIPPED,
    FREQUENCY,
    KEPT_FROM,
    KEPT_UNTIL,
    NOISE,
    POWER,
    SWEEP,
    Singles,
    Table,
    vectorised,
)

Rows = NDArray[np.intp]
Spectra = NDArray[np.complex64]

OUTSIDE = 0.005  # The share of a pulse's power that lies beyond each end of its band.
RAIL = 0.02  # Of full scale. A converter's last value may lie this far from it.
BIN_NATS = 5.0  # A bin counts if it stands this far over the noise, besides the logarithm of their number.


def measure_bandwidths(pulses: Table, kept: Spectra) -> None:
    """Pulses of about one length are transformed together."""
    octaves = np.ceil(np.log2(1.1 * (pulses[:, KEPT_UNTIL] - pulses[:, KEPT_FROM]) + 8)).astype(np.intp)
    for octave in np.flatnonzero(np.bincount(octaves)):
        rows = np.flatnonzero(octaves == octave)
        _measure(pulses, rows, fft.fft(_padded(pulses, rows, kept, 1 << int(octave)), overwrite_x=True))
    pulses[:, BANDWIDTH] = np.fmax(pulses[:, BANDWIDTH], 0.99 * np.abs(pulses[:, SWEEP]))
    pulses[pulses[:, BANDWIDTH] == 0, BANDWIDTH] = np.nan


@kernel
def _padded(pulses: Table, rows: Rows, kept: Spectra, size: int) -> Spectra:
    padded = np.zeros((len(rows), size), np.complex64)
    for place in range(len(rows)):
        samples, out = (
            kept[int(pulses[rows[place], KEPT_FROM]) : int(pulses[rows[place], KEPT_UNTIL])],
            padded[place],
        )
        for n in range(len(samples)):
            out[n] = samples[n]
    return padded


@kernel
def _measure(pulses: Table, rows: Rows, spectra: Spectra) -> None:
    """The spectrum is a circle, which is cut opposite the carrier. Skirts under the noise are left out."""
    size = spectra.shape[1]
    powers, nats = np.empty(size, np.float32), BIN_NATS + np.log(size)
    for place in range(len(rows)):
        pulse, spectrum = pulses[rows[place]], spectra[place]
        noise = np.float32(pulse[NOISE] * (pulse[KEPT_UNTIL] - pulse[KEPT_FROM]))
        total = _fill_excess(spectrum, noise, np.float32(nats * noise), powers)
        cut, inside = int((pulse[FREQUENCY] + 1.5) * size), float(size)
        for step in (1, -1):
            n, left = cut + (step > 0), OUTSIDE * total
            while total > 0 and powers[n & (size - 1)] <= left:
                n, left, inside = n + step, left - powers[n & (size - 1)], inside - 1
            inside -= left / powers[n & (size - 1)]
        pulse[BANDWIDTH] = inside / size


@vectorised
def _fill_excess(spectrum: Spectra, noise: np.float32, least: np.float32, powers: Singles) -> float:
    total = np.float32(0)
    for n in range(len(powers)):
        power = spectrum[n].real * spectrum[n].real + spectrum[n].imag * spectrum[n].imag
        powers[n] = excess = power - noise if power > least else np.float32(0)
        total += excess
    return float(total)


@kernel
def mark_clipped(pulses: Table, kept: Spectra, full_scale: float, offset: complex) -> None:
    """A pulse clipped if I or Q stops at full scale. Floats that pass it have a scale of their own."""
    for pulse in pulses:
        peak = 0.0
        if np.sqrt(pulse[POWER]) + abs(offset) > full_scale / 4:
            for sample in kept[int(pulse[KEPT_FROM]) : int(pulse[KEPT_UNTIL])]:
                peak = max(peak, abs(sample.real + offset.real), abs(sample.imag + offset.imag))
        pulse[CLIPPED] = abs(peak / full_scale - 1) < RAIL
