"""Pulse arrays. Units are µs, MHz, dB and degrees throughout."""

from workbench.pulses.ragged import Floats, Ints, offsets_of, rows_of
from workbench.pulses.trains import MEASUREMENTS, Train, Trains

__all__ = ["MEASUREMENTS", "Floats", "Ints", "Train", "Trains", "offsets_of", "rows_of"]
