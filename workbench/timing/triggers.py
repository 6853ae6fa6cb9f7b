"""Folding a train's pulses into triggers, and marking the silences between them.

Every score is measured against random pulses that have the same rate, the same silences and the same clock.
"""

import math

from workbench.compiled import inner, kernel
from workbench.pulses import Floats
from workbench.timing.records import NONE, Record, Scratch
from workbench.timing.survey import SILENCE, Pulses, kind_of

PIECES = 4  # A long train is sampled at its start, at its end and evenly between.
GROUP_STRIDE = 12  # Pulses this far apart have the same place in a group of up to four.


@kernel
def fold(scratch: Scratch, pulses: Pulses, group_us: float, most: int) -> None:
    """Fill the triggers from a surveyed train, with groups this long. Of more than `most`, take pieces."""
    survey, triggers, rows = scratch.survey, scratch.triggers, len(pulses.toa_us)
    triggers.count, triggers.step_us, triggers.group_us = 0, survey.step_us, group_us
    pieces = 1 if rows <= most * survey.group_size else PIECES
    size, row, peak = (
        most * survey.group_size / PIECES,
        0,
        loudest(pulses.pa_db, GROUP_STRIDE) if pieces > 1 else NONE,
    )
    for piece in range(pieces):
        first = piece * (rows - size) / (PIECES - 1)
        if peak != NONE and piece == PIECES * peak // rows:  # Some of a group is heard only in the beam.
            first = min(peak - size / 2, rows - size * (PIECES - piece))
        row = max(row, int(first))
        while row < rows and triggers.count < most * (piece + 1) // pieces:
            row = _add_trigger(triggers, survey, pulses, row)
    mark_silences(triggers, survey.typical_us)


@inner
def loudest(levels_db: Floats, stride: int) -> int:
    """The row at which the level is highest a stride before and after too, as a stray's is not. Or NONE."""
    peak, peak_db = NONE, -math.inf
    for row in range(stride, len(levels_db) - stride):
        if (
            levels_db[row] > peak_db
            and levels_db[row - stride] > peak_db
            and levels_db[row + stride] > peak_db
        ):
            peak, peak_db = row, min(levels_db[row], levels_db[row - stride], levels_db[row + stride])
    return peak


@inner
def _add_trigger(triggers: Record, survey: Record, pulses: Pulses, first: int) -> int:
    """Give the row after its last pulse. Its time does not depend on which of its pulses were heard."""
    toa_us, stop = pulses.toa_us, first + 1
    while stop < len(toa_us) and toa_us[stop] - toa_us[first] <= triggers.group_us:
        stop += 1
    time_us, count = toa_us[first], triggers.count
    for row in range(first, stop if survey.kinds and triggers.group_us >= survey.group_us else first):
        kind = kind_of(survey, pulses.pw_us[row])
        if kind != NONE:
            time_us = toa_us[row] - survey.delay_us[kind]
            break
    triggers.toa_us[count] = max(time_us, triggers.toa_us[count - 1]) if count else time_us
    triggers.row[count], triggers.size[count], triggers.count = first, stop - first, count + 1
    return stop


@inner
def mark_silences(triggers: Record, typical_us: float) -> None:
    silence_us = SILENCE * max(_mean_gap_us(triggers, SILENCE * typical_us), typical_us)
    triggers.gap_us = triggers.sparse_us[0] = _mean_gap_us(triggers, silence_us)
    for trigger in range(1, triggers.count):
        gap_us = triggers.toa_us[trigger] - triggers.toa_us[trigger - 1]
        triggers.sparse_us[trigger] = gap_us if gap_us > silence_us else triggers.gap_us
    filled = min(triggers.step_us / triggers.gap_us, 1 - 1e-4)  # Each tick has a pulse or none.
    triggers.baseline = 1 + (1 - filled) / filled * math.log(1 - filled) if filled else 0.0


@inner
def after_silence(triggers: Record, trigger: int) -> bool:
    return bool(triggers.sparse_us[trigger] > triggers.gap_us)


@inner
def _mean_gap_us(triggers: Record, longest_us: float) -> float:
    total_us, counted = 0.0, 0
    for trigger in range(1, triggers.count):
        gap_us = triggers.toa_us[trigger] - triggers.toa_us[trigger - 1]
        if gap_us <= longest_us:
            total_us, counted = total_us + gap_us, counted + 1
    return total_us / counted if total_us else longest_us
