"""The records that the kernels work in.

A record reaches a kernel as one pointer, and holds its arrays in place, so scoring a train allocates nothing.
"""

from enum import IntEnum
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from workbench.pri.kinds import LONGEST_CYCLE

Record: TypeAlias = Any
Records: TypeAlias = NDArray[Any]

MOST_PULSES = 512  # Of one train. More would cost time and change no answer.
WORD = 64  # Pulses whose neighbours are looked up at once, as the bits of one integer.
WORDS = MOST_PULSES // WORD
CELLS = 3072  # Of the logarithmic interval axis: 24 octaves.
REACH = 3  # A pulse is supported by its neighbours up to this many intervals away.
BINS = 4096
MOST_LINKS = 65_536
MOST_HOPS = LONGEST_CYCLE + 256
MOST_GUESSES = 6
CANDIDATES = 5
NONE = -1


class Misfit(IntEnum):
    """Why a mode is not the source of a train, however well it scores."""

    NONE = 0
    OUT_OF_BAND = 1
    PARTIAL = 2
    SPARSE = 3
    SLIPS = 4
    UNEVEN = 5
    EXTRA_PULSES = 6
    OTHER_LEVELS = 7
    TOO_REGULAR = 8
    OTHER_JITTER = 9


def layout(floats: str, ints: str, **arrays: tuple[type, Any]) -> np.dtype[np.void]:
    """A record type from the names of its numbers, and the type and shape of its arrays."""
    fields: list[Any] = [(name, np.float64) for name in floats.split()]
    fields += [(name, np.int64) for name in ints.split()]
    return np.dtype(fields + [(name, *array) for name, array in arrays.items()], align=True)


EXCERPT = layout(
    "rate live_us",  # Pulses per µs of live time, which leaves out the gaps in which the receiver was blind.
    "count",
    toa_us=(np.float64, MOST_PULSES),
    heard_us=(np.float64, MOST_PULSES),  # Live time at each pulse.
    row=(np.int64, MOST_PULSES),  # In the train.
    stretch=(np.int64, MOST_PULSES),  # Rises by one at each blind gap.
)

PAIRS = layout(
    "",
    "counted",
    within=(np.int32, CELLS),
    built=(np.int64, WORDS),
    later=(np.int64, (WORDS, CELLS)),
    earlier=(np.int64, (WORDS, CELLS)),
)

CYCLE = layout(  # One mode, with a value chosen from each of its ranges.
    "mean_us deviation slack",
    "levels size gaussian",
    level_us=(np.float64, LONGEST_CYCLE),
    repeats=(np.int64, LONGEST_CYCLE),
    interval_us=(np.float64, LONGEST_CYCLE),  # Like the three below, for each of `size` positions.
    level=(np.int64, LONGEST_CYCLE),
    start_us=(np.float64, LONGEST_CYCLE),
    windows=(np.uint16, (LONGEST_CYCLE, REACH, 2)),
)

TRAIL = layout(  # The pulses that one attempt at tracking picked up, between the pulses `first` and `stop`.
    "gain density clock clock_var",
    "count misses first stop",
    pulse=(np.int64, MOST_PULSES),
    position=(np.int64, MOST_PULSES),
    slot=(np.int64, MOST_PULSES),
    nominal_us=(np.float64, MOST_PULSES),
)

FIT = layout(  # How one mode explains the excerpt.
    "score gain density explained missing error_var walk_var clock clock_var start_clock start_var",
    "hits misses segments slips links bridging",
    segment=(np.int16, MOST_PULSES),  # From 1 for each unbroken run of tracking, clutter included; else 0.
    position=(np.int16, MOST_PULSES),  # In the cycle, of the interval that the pulse starts; or NONE.
    slot=(np.int32, MOST_PULSES),  # Counts pulses sent, within a segment.
    nominal_us=(np.float64, MOST_PULSES),  # When the mode's own clock sent it, within a segment.
    link_from=(np.int16, MOST_PULSES),  # A link joins two successive explained pulses.
    link_to=(np.int16, MOST_PULSES),
    link_error_us=(np.float64, MOST_PULSES),
)

CHAIN = layout(  # Every way in which a renewal mode could lead from one pulse to another.
    "mean_us share",
    "hops",
    hop_us=(np.float64, MOST_HOPS),  # A hop is one way to span `hop_slots` intervals.
    hop_flat_us=(np.float64, MOST_HOPS),
    hop_spread_us=(np.float64, MOST_HOPS),
    hop_chance=(np.float64, MOST_HOPS),
    hop_slots=(np.int64, MOST_HOPS),
    hop_cursor=(np.int64, MOST_HOPS),
    link_stop=(np.int64, MOST_PULSES),  # The end of the links that arrive at each pulse.
    link_from=(np.uint16, MOST_LINKS),
    link_hop=(np.uint16, MOST_LINKS),
    link_slots=(np.uint16, MOST_LINKS),
    link_density=(np.float64, MOST_LINKS),
    weight=(np.float64, 16),  # By the intervals that a link spans.
    forward=(np.float64, MOST_PULSES),
    best_link=(np.int64, MOST_PULSES),
)

TALLY = layout(
    "",
    "",
    count=(np.float64, BINS + 1),
    total=(np.float64, BINS + 1),
    peak_us=(np.float64, MOST_GUESSES),
    guess_us=(np.float64, MOST_GUESSES),
)

LEADER = layout("first_look mean_us error_us", "")  # What the search remembers of the best mode so far.

FINDING = layout(
    "score timing_score rf_score pw_score explained missing toa_error_us clock",
    "mode misfit",
)


class Scratch(NamedTuple):
    """What one thread works in."""

    excerpt: Record
    pairs: Record
    cycle: Record
    trail: Record
    chain: Record
    tally: Record
    leader: Record
    fits: Records
    """The fit of the mode in hand, and a spare in which to try for a better one."""


def new_scratch() -> Scratch:
    records = (np.zeros(1, kind)[0] for kind in (EXCERPT, PAIRS, CYCLE, TRAIL, CHAIN, TALLY, LEADER))
    return Scratch._make([*records, np.zeros(2, FIT)])
