"""Impulsive noise: the clicks of motors, ignition and power supplies.

One click looks like a radar's pulse that is too brief for the radio. But a radar's next pulse is much
like it, and the next click is not.
"""

import numpy as np
from numpy.typing import NDArray

from workbench_plugins.detector.signal import END, FREQUENCY, NOISE, POWER, START, Table

BRIEF = 6.0  # Samples. A click is no longer than this behind a radio's filter.
LOUDEST = 100.0  # Times the noise. A pulse that stands higher is reported, whatever it is.
NEIGHBOURS = 8  # Brief pulses on either side that may be of the same radar.
SAME_LEVEL, SAME_CARRIER = 2.0, 0.06  # As a ratio of powers, and in cycles a sample.
USUALLY_ALIKE, SURELY_ALIKE = (
    3,
    6,
)  # Of those neighbours. Most clicks have fewer than the one, and few the other.


def are_clicks(pulses: Table) -> NDArray[np.bool_]:
    """Of pulses in order of arrival. Where most brief ones have their like, none is taken for a click."""
    widths = pulses[:, END] - pulses[:, START]
    brief = np.flatnonzero(widths < 2 * BRIEF)  # Noise makes a pulse read wider or narrower.
    if not (widths < BRIEF).any():
        return widths < BRIEF
    level, frequency, alike = np.log(pulses[brief, POWER]), pulses[brief, FREQUENCY], np.zeros(len(brief))
    for step in range(1, NEIGHBOURS + 1):
        same = np.abs(level[step:] - level[:-step]) < np.log(SAME_LEVEL)
        same &= np.abs((frequency[step:] - frequency[:-step] + 0.5) % 1 - 0.5) < SAME_CARRIER
        alike[step:] += same
        alike[:-step] += same
    clicks = np.zeros(len(pulses), bool)
    if np.median(alike) < USUALLY_ALIKE:
        is_faint = pulses[brief, POWER] < LOUDEST * pulses[brief, NOISE]
        clicks[brief] = (alike < SURELY_ALIKE) & (widths[brief] < BRIEF) & is_faint
    return clicks
