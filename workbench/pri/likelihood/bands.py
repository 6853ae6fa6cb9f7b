"""What RF and PW say about a mode.

A radar keeps its carrier and width from pulse to pulse, so a train is one observation of each, not hundreds.
"""

import math

from workbench.compiled import inner
from workbench.pri.likelihood.records import NONE, Record
from workbench.pulses import Floats

# Beyond a band by this fraction, a pulse is not this radar's. Nearer, it only counts against the mode.
RF_MARGIN, PW_MARGIN = 0.02, 0.45
RF_SPAN, PW_SPAN = math.log(10.0), math.log(1000.0)  # Over which radars are spread: 1–10 GHz, 0.1–100 µs.
MARGIN_COST = 15.0  # At the margin's far edge.
FOREIGN_SHARE = 0.6  # Of the explained pulses: if more are beyond the margin, the mode is out.
SAMPLED = 32


@inner
def band_score(
    excerpt: Record, fit: Record, values: Floats, bands: Floats, margin: float, span: float
) -> tuple[float, bool]:
    """The score of one measurement over the explained pulses, and whether it rules the mode out."""
    if len(values) == 0 or len(bands) == 0:
        return 0.0, False
    counted = foreign = hits = 0
    outside, stride = 0.0, fit.hits // SAMPLED + 1
    for pulse in range(excerpt.count):
        value = values[excerpt.row[pulse]]
        if fit.position[pulse] != NONE and value > 0:
            hits -= 1
            if hits < 0:
                distance = min(_distance(value, bands) / margin, 1.0)
                counted, foreign, outside = counted + 1, foreign + (distance == 1), outside + distance
                hits = stride - 1
    if counted == 0:
        return 0.0, False
    if foreign > FOREIGN_SHARE * counted:
        return -MARGIN_COST - max(fit.score, 0.0), True
    width = margin / 10
    for band in range(len(bands)):
        width += math.log(bands[band, 1] / bands[band, 0])
    return max(math.log(span / width), 0.0) - MARGIN_COST * outside / counted, False


@inner
def _distance(value: float, bands: Floats) -> float:
    """How far the value is from the nearest band, as a fraction."""
    ratio = math.inf
    for band in range(len(bands)):
        ratio = min(ratio, max(bands[band, 0] / value, value / bands[band, 1], 1.0))
    return ratio - 1


@inner
def middle_range(excerpt: Record, tally: Record, values: Floats) -> tuple[float, float]:
    """The quartiles of a measurement. Any band that holds more than a quarter of the pulses meets them."""
    ordered, count = tally.total, 0
    for pulse in range(0, excerpt.count if len(values) else 0, excerpt.count // SAMPLED + 1):
        value, place = values[excerpt.row[pulse]], count
        if value > 0:
            while place and ordered[place - 1] > value:
                ordered[place], place = ordered[place - 1], place - 1
            ordered[place], count = value, count + 1
    return (ordered[count // 4], ordered[3 * count // 4]) if count else (0.0, math.inf)
