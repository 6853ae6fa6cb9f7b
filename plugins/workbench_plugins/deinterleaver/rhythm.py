"""Whether pulses are more than clutter. A transmitter rests after each pulse, whatever its kind of PRI."""

from functools import cache
from typing import TypeVar

import numpy as np

from workbench.pulses import Floats, Ints, Train
from workbench.timing.survey import survey_of

Values = TypeVar("Values", Floats, Ints)

PROOF = 12.0  # A log likelihood ratio that clutter does not reach, though several rests are tried.
SAMPLE = 2048  # Pulses enough to settle that.
PASS_GAPS = 3.0  # Random pulses have a quarter of their gaps under the mean divided by this.
IN_PASSES = 0.7  # With this share of such gaps, most runs of pulses span a silence between short passes.


def usual_gap_us(toa_us: Floats) -> float:
    """The mean interval where pulses are heard, which silences do not lengthen."""
    run = min(8, len(toa_us) - 1)
    spans_us = thinned(toa_us[run:] - toa_us[:-run], SAMPLE)
    spans_us.partition(middle := len(spans_us) // 2)
    gap_us, middle_us = float(spans_us[middle]) / run, toa_us[max(len(toa_us) // 2 - 256, 0) :][:512]
    short_gaps = np.count_nonzero(middle_us[1:] - middle_us[:-1] < gap_us / PASS_GAPS)
    if short_gaps > IN_PASSES * len(middle_us):
        return min(gap_us, float(survey_of(Train(middle_us))["typical_us"]))
    return gap_us


def rhythm(toa_us: Floats) -> float:
    """The log likelihood ratio that pulses are followed by a rest, as in a radar and not in clutter."""
    if len(toa_us) < 2:
        return 0.0
    rests_us = usual_gap_us(toa_us) * 0.2 * 1.5 ** np.arange(8)
    ends_us = thinned(toa_us, 4 * SAMPLE) + np.concatenate([[0], rests_us, 3 * rests_us])[:, None]
    reached = np.searchsorted(toa_us, ends_us, "right").sum(axis=1)
    near, total = np.split(reached[1:] - reached[0] + 1e-9, 2)
    share = np.minimum(near / total, 1 / 3)  # Of the followers within three rests: in clutter, a third.
    return float((near * np.log(3 * share) + (total - near) * np.log(1.5 * (1 - share))).max())


def thinned(values: Values, most: int) -> Values:
    """At most that many values, in order. The step is uneven, so that it favours no position of a stagger."""
    if len(values) <= most:
        return values
    return values[(_uneven_places(most) * len(values)).astype(np.int64)]


@cache
def _uneven_places(count: int) -> Floats:
    places = np.arange(count)
    return np.asarray((places + places**2 * 0.6180339887 % 1) / count)
