"""Continuous carriers and a DC offset that drifts: finding them, and following them from cell to cell."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from workbench_plugins.detector.signal import (
    BLOCK,
    CELL,
    Complexes,
    Singles,
    Table,
    aligned,
    quantile,
)

MOST_CARRIERS = 6
LEAST_CARRIER = 0.02  # Of the noise's power. A weaker carrier changes nothing.
LINE_CONTRAST = 8  # A carrier's bin stands this far over the bins nearby.
FILLED = 1.3  # Times their energy. The fades of a continuous signal gain less.
MOST_FILLED = 0.25  # The share of the probes in which that shows, if a line is no carrier.
WINDOW = np.hanning(CELL + 1)[:-1].astype(np.float32)


def carriers_in(probes: Complexes) -> list[float]:
    """The frequencies of the lines that are in most of the probes."""
    if probes.shape[1] < CELL:
        return []
    spectra = fft.fft(probes * WINDOW)
    powers = np.sort(spectra.real**2 + spectra.imag**2, axis=0)
    steady = powers[len(powers) // 4 : len(powers) // 2 + 1].mean(axis=0)
    if steady.max() < LINE_CONTRAST * quantile(steady, 0.1):
        return []
    usual = ndimage.median_filter(np.r_[steady[-8:], steady, steady[:8]], 17)[8:-8]
    lines = (steady > LINE_CONTRAST * usual) & (steady > LEAST_CARRIER * np.minimum(steady, 3 * usual).sum())
    lines &= steady >= ndimage.maximum_filter1d(steady, 5, mode="wrap")
    strongest = sorted(np.flatnonzero(lines), key=lambda line: -steady[line])[:MOST_CARRIERS]
    frequencies = []
    for line in strongest:
        below, peak, above = np.sqrt(steady[[line - 1, line, (line + 1) % CELL]])
        place = line + 2 * (above - below) / (below + 2 * peak + above)  # Exact for a Hann window.
        frequencies.append((place / CELL + 0.5) % 1 - 0.5)
    return [each for each in frequencies if abs(each) > 0.3 / CELL and not _is_pulsed(probes, each)]


def _is_pulsed(probes: Complexes, frequency: float) -> bool:
    """A dense train makes a line too. Taking that line out would fill the gaps between its pulses."""
    cos, sin = tones_of(np.array([frequency]))[0, :, :CELL]
    blocks = (probes * (cos - 1j * sin)).reshape(len(probes), -1, 2 * BLOCK)
    means, floats = blocks @ np.full(2 * BLOCK, 0.5 / BLOCK, np.complex64), blocks.view(np.float32)
    line, whole = means.mean(axis=1, keepdims=True), np.einsum("ijk,ijk->ij", floats, floats) / (2 * BLOCK)
    left = whole - np.abs(means) ** 2 + np.abs(means - line) ** 2
    low, low_left = (np.sort(each)[:, each.shape[1] // 10] for each in (whole, left))
    return bool((low_left > FILLED * low).mean() >= MOST_FILLED)


def tones_of(frequencies: Table) -> Singles:
    """Cosines and sines, with their phase at zero in the middle of a cell."""
    turns = np.outer(frequencies, np.arange(2 * CELL) - (CELL - 1) / 2)
    angles = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
    tones = aligned(2 * angles.size).reshape(len(angles), 2, -1)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1, out=tones)


def tracks_of(
    frequencies: Table, amplitudes: Complexes, levels: Table, is_clear: NDArray[np.bool_]
) -> NDArray[np.complex64]:
    """Each tone's amplitude in each cell, from the clear ones in which it could be measured.

    It is carried on under any long pulse. That of DC, which comes first, is 0 unless it drifts.
    """
    clear, hidden, tracks = (
        np.flatnonzero(is_clear),
        np.flatnonzero(~is_clear),
        amplitudes.astype(np.complex64),
    )
    pairs = clear[:-1][np.diff(clear) == 1]
    for frequency, track in zip(frequencies, tracks.T, strict=True):
        turns = np.angle(np.vdot(track[pairs], track[pairs + 1])) / (2 * np.pi) if frequency else 0
        turns = turns if len(pairs) else frequency * CELL  # From one cell to the next.
        places = clear.searchsorted(hidden)
        before, after = clear[np.maximum(places - 1, 0)], clear[np.minimum(places, len(clear) - 1)]
        early, late = (
            track[cells] * np.exp(2j * np.pi * turns * (hidden - cells)) for cells in (before, after)
        )
        track[hidden] = early + (late - early) * (hidden - before) / np.maximum(after - before, 1)
    dc = tracks[clear, 0]
    if (
        len(clear) > 3
        and (np.abs(dc[2:] + dc[1:-1] + dc[:-2]) ** 2 / levels[clear[1:-1]]).max() < 9 * 2 * LEAST_CARRIER
    ):
        tracks[:, 0] = 0
    return tracks
