"""Pulse arrays. Units are µs, MHz, dB and degrees throughout."""

from workbench.pulses.ragged import Floats, Ints, offsets_of, rows_of
from workbench.pulses.trains import MARKS, MEASUREMENTS, PULSE_COLUMNS, WAVEFORM, Train, Trains

__all__ = [
    "MARKS",
    "MEASUREMENTS",
    "PULSE_COLUMNS",
    "WAVEFORM",
    "Floats",
    "Ints",
    "Train",
    "Trains",
    "offsets_of",
    "rows_of",
]
