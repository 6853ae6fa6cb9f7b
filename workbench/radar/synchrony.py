"""How two sets of pulses fall against each other.

The pulses of one trigger, and their echoes, follow each other by steady delays. Apart from those, one
transmitter rests between its pulses, whereas the pulses of two fall as close together as chance allows.
"""

import math

import numpy as np

from workbench.compiled import inner, kernel
from workbench.pulses import Floats, Ints
from workbench.radar.state import State, States
from workbench.timing.peaks import VALUE, nearest_row, spread_row
from workbench.timing.records import LONGEST_LINK
from workbench.timing.survey import LONGEST_GROUP_US, UNLIKE_GROUP

SAMPLE, REFERENCES = 1024, 32  # Pulses that are looked at, and those with whose delays theirs are compared.
LOCKED = 3  # Of the references, for a delay within a group.
STEADY_US, STEADY = 0.4, 0.003  # Two delays are one within this time, plus this share of the rest.
LONGEST_GAP = 256  # In rests. A longer silence says nothing: a beam or a receiver looked away.
WIDE, NEAR = (
    0.8,
    0.2,
)  # Shares of the rest. Carriers that are used in turn are nearer to each other than that.
COLLIDING = 3.0  # On the scale of `_spared`, a log likelihood ratio of 10 for two radars.
FASTEST_CUT_S = 8.0  # No volume scan comes back to a mode sooner than this.
CLOSE_US = 40.0  # Most pairs and echoes lie within this.
AROUND = 4  # Usual gaps on each side of a pulse, over which the density of the others is taken.
OTHERS_SHARE = 0.72  # Of the collisions, that remain when three or four radars share their carriers.
STRAY_SHARE = 0.08  # Of the collisions that chance would give, which clutter leaves even within one radar.


@kernel
def add_synchrony(
    found: States, toa_us: Floats, offsets: Ints, states: States, smalls: Ints, larges: Ints
) -> None:
    """Fill in the comparisons OF_PULSES for each pair of sets. All times are on one clock."""
    work = np.empty((3, SAMPLE))
    for pair in range(len(found)):
        small, large = smalls[pair], larges[pair]
        few_us, many_us = (
            toa_us[offsets[small] : offsets[small + 1]],
            toa_us[offsets[large] : offsets[large + 1]],
        )
        count = _place(few_us, many_us, work[0], work[1])
        if states[large]["rest_us"] > 0:
            _weigh(work[0, :count], work[1], work[2], states[small], states[large], found[pair])
            if not found[pair]["hopped"] <= 0:  # Otherwise nothing weighs it.
                found[pair]["half_rest"] = _partly_spared(few_us, many_us, states[small], states[large])


@inner
def _place(few_us: Floats, many_us: Floats, delays_us: Floats, gaps_us: Floats) -> int:
    """For a sample of the few: the time since the nearest of the many, and the gap in which it lies."""
    count, row = min(len(few_us), len(delays_us)), 0
    for place in range(count):
        time_us = few_us[spread_row(place, count, len(few_us))]
        row = nearest_row(many_us, row, time_us)
        other = row + 1 if time_us > many_us[row] else row - 1
        delays_us[place] = time_us - many_us[row]
        gaps_us[place] = abs(many_us[other] - many_us[row]) if 0 <= other < len(many_us) else math.inf
    return count


@inner
def _weigh(
    delays_us: Floats, gaps_us: Floats, work: Floats, small: State, large: State, found: State
) -> None:
    rest_us = small["rest_us"] if small["rest_us"] < large["rest_us"] else large["rest_us"]
    # A set that holds several radars has no rest of its own.
    least_us = min(small["usual_gap_us"], large["usual_gap_us"]) / 4
    rest_us = least_us if least_us > rest_us else rest_us
    group_us = min(LONGEST_GROUP_US, UNLIKE_GROUP * large["rest_us"])
    within_us, inside_us = STEADY_US + STEADY * rest_us, min(large["pw_us"][0, VALUE], group_us)
    # A receiver reports no pulse that starts during another, and a radar's own pairs and echoes lie close.
    dead_us = min(CLOSE_US, NEAR / 3 * rest_us)
    for width_us in (small["pw_us"][0, VALUE], large["pw_us"][0, VALUE]):
        dead_us = width_us if width_us > dead_us else dead_us
    references_us = work[: min(REFERENCES, len(delays_us))]
    for place in range(len(references_us)):
        references_us[place] = delays_us[spread_row(place, len(references_us), len(delays_us))]
    steady = wide = near = 0
    locked = due_wide = due_near = 0.0
    for place in range(len(delays_us)):
        delay_us = delays_us[place]
        if abs(delay_us) > LONGEST_GAP * rest_us:
            continue
        # A delay a little longer shows what chance gives.
        alike, beside = _alike(references_us, delay_us, within_us)
        steady += (alike > 1) - (beside > 1)
        if abs(delay_us) < group_us:
            locked += (alike >= LOCKED or abs(delay_us) < inside_us) - (beside >= LOCKED)
        locked -= 2 * inside_us / max(gaps_us[place], 2 * group_us)
        is_grouped = alike >= 2 * LOCKED and abs(delay_us) < group_us
        if gaps_us[place] < LONGEST_GAP * rest_us and not is_grouped and abs(delay_us) > dead_us:
            wide, near = wide + (abs(delay_us) < WIDE * rest_us), near + (abs(delay_us) < NEAR * rest_us)
            room_us = gaps_us[place] / 2 - dead_us  # By chance, a pulse lies anywhere in its gap.
            due_wide += min(max(WIDE * rest_us - dead_us, 0.0) / room_us, 1.0)
            due_near += min(max(NEAR * rest_us - dead_us, 0.0) / room_us, 1.0)
    found["locked"], found["steady"] = locked / (len(delays_us) + LOCKED), steady / (len(delays_us) + LOCKED)
    found["wide_rest"], found["near_rest"] = (
        _spared(wide, due_wide, STRAY_SHARE),
        _spared(near, due_near, STRAY_SHARE),
    )
    # The parts of one stagger lie closer to each other than each does to itself, but at steady delays.
    closer = found["near_rest"] if found["steady"] > 1 / 2 else -math.inf
    found["uncollided"] = max(found["wide_rest"], closer) + COLLIDING
    cuts = (small["end_s"] - small["start_s"]) / FASTEST_CUT_S + 2
    found["unbroken"] = math.log(cuts / (_passes_between(delays_us, gaps_us, large["usual_gap_us"]) + 0.5))


@inner
def _partly_spared(few_us: Floats, many_us: Floats, small: State, large: State) -> float:
    """Whether the few have fewer close neighbours among the many than the density around them gives.

    Where several radars hop on the same carriers, a pulse avoids only those of its own radar.
    """
    far_us, count, row = AROUND * large["usual_gap_us"], min(len(few_us), SAMPLE), 0
    dead_us = 0.0
    for width_us in (small["pw_us"][0, VALUE], large["pw_us"][0, VALUE]):
        dead_us = width_us if width_us > dead_us else dead_us
    near_us, near, around = dead_us + min(small["usual_gap_us"], large["usual_gap_us"]) / 4, 0, 0
    for place in range(count):
        time_us = few_us[spread_row(place, count, len(few_us))]
        row = nearest_row(many_us, row, time_us - far_us)
        for other_us in many_us[row : row + 8 * AROUND]:
            if other_us > time_us + far_us:
                break
            near += dead_us < abs(other_us - time_us) < near_us
            around += abs(other_us - time_us) < far_us
    return _spared(near, around * (near_us - dead_us) / far_us, OTHERS_SHARE)


@inner
def _passes_between(delays_us: Floats, gaps_us: Floats, usual_us: float) -> int:
    """In how many of the other set's silences these pulses come by themselves, with a pause at each end."""
    count, nearest_us = 0, math.inf
    for place in range(len(delays_us)):
        nearest_us = min(nearest_us, abs(delays_us[place]))
        if place + 1 == len(delays_us) or gaps_us[place + 1] != gaps_us[place]:
            count, nearest_us = count + (nearest_us > LONGEST_LINK * usual_us), math.inf
    return count


@inner
def _alike(references_us: Floats, delay_us: float, within_us: float) -> tuple[int, int]:
    alike = beside = 0
    longer_us = delay_us + 3 * within_us
    for place in range(len(references_us)):
        alike += abs(references_us[place] - delay_us) < within_us
        beside += abs(references_us[place] - longer_us) < within_us
    return alike, beside


@inner
def _spared(collisions: int, by_chance: float, share: float) -> float:
    """The log likelihood ratio for only this share of chance's collisions, on a scale that grows slowly."""
    return math.asinh(collisions * math.log(share) + (1 - share) * by_chance)
