"""Findings in words: what is off in a match, and what an unknown nearly is."""

import math

import numpy as np

from workbench.matching.catalogue import PW, RF, TRAITS, Catalogue
from workbench.matching.findings import CONVINCING, PLAIN_SCORE, Misfit
from workbench.pri.values import significant
from workbench.pulses import Train, Trains
from workbench.radar.comparisons import WIDEST_BAND
from workbench.timing.groups import GROUPED, describe_group
from workbench.timing.records import NONE, Record, Records
from workbench.verdict import BEST_EMITTER

NEARLY_ALL = 0.7  # Of the triggers. A mode that explains fewer is no near miss.
TURNS = "It turns in"


def notes_on(best: Records, trains: Trains, unknown: Records, catalogue: Catalogue) -> list[list[str]]:
    """For each train, from its best finding."""
    notes: list[list[str]] = [[] for _ in best]
    slacks = np.append(catalogue.traits[:, TRAITS.index("slack")], np.inf)
    strays = best["stray_rf_mhz"] + best["stray_pw_us"] + best["jitter"] + best["scan_s"] > 0
    odd = (
        strays
        | (np.abs(best["clock"] - 1) > slacks[best["mode"]])
        | (best["other_mode"] != NONE)
        | (best["group_size"] >= GROUPED)
    )
    for train in np.flatnonzero(odd & ~unknown):
        notes[train] = _what_is_off(best[train], trains[int(train)], catalogue, slacks[best[train]["mode"]])
    near = (
        (best["timing_score"] > PLAIN_SCORE) & (best["share"] > NEARLY_ALL) & (best["against"] >= CONVINCING)
    )
    for train in np.flatnonzero(near & unknown):
        if (difference := _difference(best[train])) and _is_in_its_band(best[train], catalogue):
            notes[train] = [f"Nearly {BEST_EMITTER}, but {difference}."]
    return notes


def _what_is_off(found: Record, train: Train, catalogue: Catalogue, slack: float) -> list[str]:
    remarks, mode = [], found["mode"]
    if abs(found["clock"] - 1) > slack and not math.isnan(found["toa_error_us"]):
        remarks.append(f"Its PRI is {_longer(found['clock'])} than the mode's.")
    if found["jitter"]:
        remarks.append(f"It has {_jitter(found['jitter'])}, which the mode does not state.")
    if rf_mhz := found["stray_rf_mhz"]:
        outside = np.abs(catalogue.bands_of(mode, RF) - rf_mhz).min()
        remarks.append(f"{_figures(rf_mhz, 5)} MHz is {_figures(outside, 2)} MHz outside its band.")
    if pw_us := found["stray_pw_us"]:
        if found["pw_score"] == 0:
            remarks.append("Only the two edges of each pulse are heard, as when the receiver is off tune.")
        else:
            outside = np.abs(catalogue.bands_of(mode, PW) - pw_us).min()
            remarks.append(
                f"A width of {_figures(pw_us, 3)} µs is {_figures(outside, 2)} µs outside its range."
            )
    if found["scan_s"]:
        remarks.append(f"{TURNS} {_figures(found['scan_s'], 3)} s, which the mode does not state.")
    if found["other_mode"] != NONE:
        remarks.append("Part of the train is in another of its modes.")
    foreseen = found["group_score"] > 0 or found["group_size"] < GROUPED or (pw_us and found["pw_score"] == 0)
    return [*remarks, *(() if foreseen else describe_group(train, found["group_us"]))]


def _is_in_its_band(found: Record, catalogue: Catalogue) -> bool:
    """A radar in quite another band is not nearly this one, whatever its timing."""
    ratios = found["stray_rf_mhz"] / catalogue.bands_of(found["mode"], RF)
    return found["misfit"] != Misfit.CARRIER or bool(np.abs(np.log(ratios)).min() < math.log(WIDEST_BAND))


def _difference(found: Record) -> str | None:
    measured, stated = found["measured"], found["stated"]
    match found["misfit"]:
        case Misfit.CARRIER:
            return f"on {_figures(found['stray_rf_mhz'], 5)} MHz"
        case Misfit.WIDTH:
            return f"with a width of {_figures(found['stray_pw_us'], 3)} µs"
        case Misfit.GROUP:
            return "with another group of pulses in each trigger"
        case Misfit.SPEED:
            return f"turning in {_figures(found['scan_s'], 3)} s"
        case Misfit.BANDWIDTH:
            return f"with a bandwidth of {_figures(measured, 2)} MHz"
        case Misfit.CLOCK:
            return f"with a PRI that is {_longer(measured)}"
        case Misfit.LEVEL:
            return f"with an interval of {_figures(measured, 4)} µs in place of {_figures(stated, 4)}"
        case Misfit.UNUSED:
            return f"without its interval of {_figures(measured, 4)} µs"
        case Misfit.JITTER:
            return f"with {_jitter(measured)}" if measured > stated / 10 else "with no jitter"
    return None


def _longer(ratio: float) -> str:
    return f"{_figures(100 * abs(ratio - 1), 2)}% {'longer' if ratio > 1 else 'shorter'}"


def _jitter(deviation: float) -> str:
    """As a mode states it: the half-width of a uniform spread."""
    percent = 100 * math.sqrt(3) * deviation
    return f"{_figures(percent, 1 if percent < 10 else 2)}% of jitter"


def _figures(value: float, count: int) -> str:
    return f"{significant(value, count):g}"
