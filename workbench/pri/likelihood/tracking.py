"""Following a cycle through the pulses, outwards from one pulse whose position in it is assumed.

A Kalman filter carries the time of the last pulse and the radar's clock, so TOA errors do not accumulate
and jitter does. The track is given up, and cut back to its best point, when it stops paying.
"""

import math

from workbench.compiled import inner
from workbench.pri.likelihood.evidence import quick_log
from workbench.pri.likelihood.records import Record

HEARD = math.log(0.5)  # While tracking, half the pulses are taken to be lost,
CLUTTER_SHARE = 0.6  # and this share of those received to be clutter. The score refits both.
GATE = 4.2**2  # In variances.
LEAST_PATIENCE, MOST_PATIENCE = 4.5, 16.0  # How far the gain may fall: 6 to 23 misses in a row.
LOST_PHASE = 0.1  # A blind gap is bridged until the next pulse is uncertain by this much of an interval,
LONGEST_BRIDGE = 2000  # or for this many intervals.


@inner
def trace(
    trail: Record, excerpt: Record, cycle: Record, fit: Record, anchor: int, position: int, most_slots: int
) -> float:
    """Track both ways from the anchor, with the fit's noise and clock. Gives the gain over clutter."""
    trail.count, trail.misses, trail.gain, trail.density = 1, 0, 0.0, 0.0
    trail.pulse[0], trail.position[0], trail.slot[0], trail.nominal_us[0] = anchor, position, position, 0.0
    trail.clock, trail.clock_var = fit.clock, fit.clock_var
    for direction in range(1, -2, -2):
        _follow(trail, excerpt, cycle, fit, direction, most_slots)
    return float(trail.gain)


@inner
def confine(trail: Record, excerpt: Record, fit: Record, anchor: int) -> None:
    """Keep the next traces between the segments on either side of the anchor."""
    first, stop = (anchor, anchor) if fit.segments else (0, excerpt.count)
    while first > 0 and fit.segment[first - 1] == 0:
        first -= 1
    while stop < excerpt.count and fit.segment[stop] == 0:
        stop += 1
    trail.first, trail.stop = first, stop


@inner
def _follow(
    trail: Record, excerpt: Record, cycle: Record, fit: Record, direction: int, most_slots: int
) -> None:
    """Extend the trail one way. Going back, times are negated, so that they still rise."""
    toa_us, stretch = excerpt.toa_us, excerpt.stretch
    end = trail.stop if direction > 0 else trail.first - 1
    pulse, position, count = trail.pulse[0] + direction, trail.position[0], trail.count
    time_us, time_var, cross = direction * toa_us[trail.pulse[0]], fit.error_var, 0.0
    clock, clock_var = trail.clock, trail.clock_var
    gain, density, misses = trail.gain, trail.density, trail.misses
    clutter = math.log(CLUTTER_SHARE * excerpt.rate)
    nominal_us = span_us = 0.0
    last_hit = 0

    for slot in range(1, most_slots):
        if pulse == end:
            break
        following = position + direction
        following = 0 if following == cycle.size else cycle.size - 1 if following < 0 else following
        interval_us = cycle.interval_us[position if direction > 0 else following]
        position, span_us = following, span_us + interval_us
        time_var += fit.walk_var * interval_us**2
        due_us = time_us + clock * span_us
        while (
            pulse + direction != end and direction * (toa_us[pulse] + toa_us[pulse + direction]) < 2 * due_us
        ):
            pulse += direction

        late_us = direction * toa_us[pulse] - due_us
        due_cross = cross + span_us * clock_var
        due_var = time_var + span_us * (cross + due_cross)
        late_var = due_var + fit.error_var
        here = -math.inf
        if late_us**2 < GATE * late_var:
            here = -(quick_log(math.tau * late_var) + late_us**2 / late_var) / 2
        if here > clutter:
            share = 1 / late_var
            time_us, clock = due_us + due_var * share * late_us, clock + due_cross * share * late_us
            time_var, cross = due_var * share * fit.error_var, due_cross * share * fit.error_var
            clock_var -= due_cross**2 * share
            nominal_us, span_us, last_hit = nominal_us + direction * span_us, 0.0, slot
            trail.pulse[count], trail.position[count], trail.nominal_us[count] = pulse, position, nominal_us
            trail.slot[count] = trail.slot[0] + direction * slot
            pulse, count = pulse + direction, count + 1
            gain, density = gain + HEARD + here - clutter, density + here
            if gain > trail.gain:
                trail.gain, trail.density, trail.count, trail.misses = gain, density, count, misses
                trail.clock, trail.clock_var = clock, clock_var
        elif late_us < 0 and pulse + direction == end:
            break
        elif stretch[pulse] != stretch[pulse + (direction if late_us < 0 else -direction)]:
            if (
                not fit.bridging
                or due_var > (LOST_PHASE * cycle.mean_us) ** 2
                or slot - last_hit > LONGEST_BRIDGE
            ):
                break
        else:
            gain, misses = gain + HEARD, misses + 1
            if trail.gain - gain > min(LEAST_PATIENCE + trail.gain / 2, MOST_PATIENCE):
                break
