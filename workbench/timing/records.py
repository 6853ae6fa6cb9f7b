"""The records that the kernels work in.

A record reaches a kernel as one pointer, and holds its arrays in place, so scoring a train allocates nothing.
"""

import threading
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from workbench.pri.kinds import LONGEST_CYCLE

Record: TypeAlias = Any
Records: TypeAlias = NDArray[Any]
Scratch: TypeAlias = Any
"""A SCRATCH record."""

NONE = -1
ROOM = LONGEST_CYCLE  # Triggers, levels or bins. Every list of them has this much room.
LONGEST_LINK = 32  # Intervals between two triggers that are heard. After more, the phase is forgotten.
KINDS = 4  # Of pulse in one group, by width.
GAP_BINS = 48 * 8  # Eight an octave, from a fraction of a nanosecond to most of a day.
WORD, WORDS = 64, 8  # Triggers whose neighbours are the bits of one integer, and such words in an excerpt.
CELLS = 48 * 128  # Of the logarithmic axis on which neighbours lie.


def layout(floats: str, ints: str, **arrays: tuple[Any, Any]) -> np.dtype[np.void]:
    """A record type from the names of its numbers, and the type and shape of its arrays.

    A spare integer takes the place of any padding. At each call of a kernel, NumPy would spell out the
    padding of every record in an array, byte by byte, which takes a millisecond for the scratch.
    """
    fields: list[Any] = [(name, np.float64) for name in floats.split()]
    fields += [(name, np.int32) for name in ints.split() + ["spare"] * (len(ints.split()) % 2)]
    return np.dtype(fields + [(name, *array) for name, array in arrays.items()], align=True)


SURVEY = layout(  # What a train's pulses show with no model.
    "typical_us "  # The usual gap between triggers.
    "step_us "  # Of the receiver's clock, or 0 if it is too fine to matter.
    "group_us group_size",  # A trigger's pulses lie within this time of its first, and are this many.
    "kinds",
    width_us=(np.float64, KINDS),  # Of each kind of pulse whose place in the group is known,
    delay_us=(np.float64, KINDS),  # and how long after the first kind it comes.
    gaps=(np.float64, (3, GAP_BINS)),  # Running totals by size: count, time, and count between unlike widths.
)

TRIGGERS = layout(  # Those that are scored: all of a train's, or an excerpt.
    "gap_us "  # Their mean gap, silences aside.
    "step_us group_us "
    "baseline",  # What random pulses would earn by lying on the receiver's clock.
    "count",
    toa_us=(np.float64, ROOM),
    sparse_us=(np.float64, ROOM),  # 1 / the rate of random pulses here. It exceeds `gap_us` after a silence.
    row=(np.int64, ROOM),  # Of the trigger's first pulse,
    size=(np.int32, ROOM),  # and how many pulses it has.
)

LEVEL = layout(  # One interval of a cycle, sent some number of times in a row.
    "low_us high_us "  # As stated.
    "value_us own_var "  # As fitted, within the tolerance. `own_var` is 0 unless this level alone varies.
    "heard_us heard_var "  # As measured, wherever that is, with the variance of that measurement.
    "count total squares strays stray_total stray_squares",  # Sums of the errors of its links.
    "fewest most position",  # In the cycle, of its last interval.
)

LINK = layout(  # From one trigger of a radar to the next that was heard.
    "span_us "  # What the cycle puts between them.
    "odds",  # Of this link, against its end being a random pulse.
    "before "  # The link that comes before it, while following.
    "start end steps "
    "start_level level "  # Of the interval that ends at each trigger.
    "left",  # How many more intervals of `level` are due, or NONE if that is not known.
)

FIT = layout(  # A cycle, and how it explains the triggers.
    "slack least_jitter most_jitter most_error finest "  # What may be fitted, as standard deviations.
    "mean_us pace_us shortest_us level_var "  # The pace is the interval to which noise is scaled.
    "jitter error_var heard fading slipping clutter "  # The noise as fitted. The last four are shares.
    "clock clock_var jitter_var jitter_var_error link_var likeness certainty "  # As measured.
    "least_gain "  # For each trigger, in its worst pass.
    "score cost fade_cost",  # The score is net of the other two: for fitted values, and for long losses.
    "size intervals random_order gaussian look converged tried links hits",
    level=(LEVEL, ROOM),
    link=(LINK, ROOM),
)

TOKEN = layout(  # One hypothesis of when the next trigger is due.
    "due_us var reach_us flat_us span_us weight "
    "owed",  # A factor on its weight that is put off until it hears a trigger, so that it stays in the beam.
    "level fewest_left most_left steps start start_level link extended",
)

NEIGHBOURS = layout(
    "per_us",  # With `cells`, this places the axis of distances.
    "cells",
    built=(np.int64, WORDS),
    later=(np.int64, (WORDS, CELLS)),
    earlier=(np.int64, (WORDS, CELLS)),
)

PEAK = layout("evidence lag width pairs", "")  # A lag at which pulses recur. It and its width are in bins.

SCRATCH = layout(  # What one thread works in.
    "",
    "",
    survey=(SURVEY, ()),
    triggers=(TRIGGERS, ()),
    neighbours=(NEIGHBOURS, ()),
    peak=(PEAK, (1,)),
    chance=(np.float64, (2, LONGEST_LINK + 2)),  # That a link spans so many intervals, and at least so many.
    values=(np.float64, (3, ROOM)),  # Room for any list of numbers,
    running=(np.int64, ROOM + 1),  # and for any histogram.
    every=(np.int64, ROOM),  # 0, 1, 2…
    tokens=(TOKEN, 2 * ROOM),
    born=(TOKEN, ROOM),
    links=(LINK, 8 * ROOM),
    fits=(FIT, 4),
)

_threads = threading.local()


def own_scratch() -> Scratch:
    """This thread's. Whatever is wanted from it must be copied before the next kernel runs."""
    if not hasattr(_threads, "scratch"):
        _threads.scratch = np.zeros(1, SCRATCH)[0]
        _threads.scratch["every"] = np.arange(ROOM)
    return _threads.scratch
