"""When two tracks may be one radar's: one takes the other's place, or holds some of its pulses.

A radar that comes back in a new mode, or on a carrier outside its type's band, may get a new track, as its
pulses cannot prove that it is the same. But if the old one stopped just then, no radar has come or gone.
"""

from collections.abc import Sequence
from statistics import median

from workbench.monitoring.levels import MOVED_DEG, STEP_DB, angle_deg
from workbench.monitoring.minutes import Minute
from workbench.monitoring.modes import has_like_width, has_same_clock, is_alike
from workbench.monitoring.moves import SYNTHESISED, drift_mhz
from workbench.radar.state import States
from workbench.timing.peaks import VALUE

HANDOVER_S = 300.0  # Of listening, from the end of the one to the start of the other.
SAME_SCAN = 0.03
FURTHEST_MOVE = 0.03  # Of a carrier: about the width of a radar band.
STRAYS = 0.1  # Of a radar's pulses. So few may be its weak or broken ones, whose timing says little.


def takes_place_of(old: Sequence[Minute], new: Minute) -> bool:
    """Whether a track's first minute goes on from another's last ones, and is of no other type."""
    ours, theirs = (
        {waveform.emitter_id for each in minutes for waveform in each.waveforms if waveform.mode}
        for minutes in (old, [new])
    )
    goes_on = _is_in_place(old, new) or (not theirs and _has_moved(old, new))
    return goes_on and not (ours and theirs and ours.isdisjoint(theirs))


def _has_moved(old: Sequence[Minute], new: Minute) -> bool:
    """Whether a minute has all that those others had, apart from their carrier."""
    ours = [waveform for each in old for waveform in each.waveforms]
    return (
        _is_in_place(old, new, FURTHEST_MOVE)
        and any(
            has_same_clock(each, main := new.waveforms[0]) and has_like_width(each, main) for each in ours
        )
        and level_step_db(old, new) < STEP_DB
    )


def level_step_db(old: Sequence[Minute], new: Minute) -> float:
    """By how much a minute's peak differs from the usual one of those others. 0 if that is not known."""
    levels_db = [each.peak_db for each in old if each.peak_db is not None]
    return abs(new.peak_db - median(levels_db)) if levels_db and new.peak_db is not None else 0.0


def _is_in_place(old: Sequence[Minute], new: Minute, move: float = 0.0) -> bool:
    """Whether a minute has the bearing, rotation and level of those others. Its carrier may be `move` off."""
    waveforms = [waveform for each in old for waveform in each.waveforms]
    if not (new.carriers and new.waveforms and waveforms):
        return False
    rf_mhz = new.carriers[0][0]
    offsets_mhz = [abs(other - rf_mhz) for each in old for other, _ in each.carriers]
    turns_deg = [angle_deg(each.aoa_deg, new.aoa_deg) for each in old if each.aoa_deg and new.aoa_deg]
    speeds = [abs(new.scan_s / each.scan_s - 1) for each in old if each.scan_s and new.scan_s]
    rises_db = [new.peak_db - each.peak_db for each in old if each.peak_db and new.peak_db]
    return (
        min(offsets_mhz, default=rf_mhz) < _same_carrier_mhz(rf_mhz) + move * rf_mhz
        and min(turns_deg, default=0) < MOVED_DEG
        and min(speeds, default=0) < SAME_SCAN
        and min(rises_db, default=0) < STEP_DB
        and bool(turns_deg or speeds or any(has_like_width(each, new.waveforms[0]) for each in waveforms))
    )


def has_carrier(trains: States, rf_mhz: float) -> bool:
    """If not, no minute of these trains is in the place of one on that carrier. It is quicker to tell."""
    return bool((abs(trains["rf_mhz"][:, :, VALUE].astype(float) - rf_mhz) < _same_carrier_mhz(rf_mhz)).any())


def _same_carrier_mhz(rf_mhz: float) -> float:
    return SYNTHESISED * drift_mhz(rf_mhz)


def goes_on_as(old: Sequence[Minute], new: Minute) -> bool:
    """Whether a minute of a track that was on the air already is just like those others, in level too."""
    return _sounds_like(old, new) and level_step_db(old, new) < STEP_DB


def _sounds_like(old: Sequence[Minute], new: Minute) -> bool:
    """Whether it also has the other's very clock, so that the two are likely one radar's."""
    ours = (waveform for each in old for waveform in each.waveforms)
    return _is_in_place(old, new) and any(
        has_same_clock(one, other) for one in ours for other in new.waveforms
    )


def may_have_sent(old: Sequence[Minute], new: Minute, pulses: int) -> bool:
    """Whether a minute may be a stray part of another track, which had so many pulses at the time."""
    if new.pulses >= pulses or not _is_in_place(old, new):
        return False
    ours, main = (waveform for each in old for waveform in each.waveforms), new.waveforms[0]
    fits = is_alike if main.intervals_us else has_like_width
    return _sounds_like(old, new) or (
        new.pulses <= STRAYS * pulses and any(fits(each, main) for each in ours)
    )
