"""The best modes for each train of a batch."""

import numpy as np

from workbench.compiled import spread
from workbench.pri.likelihood.catalogue import Catalogue
from workbench.pri.likelihood.misfit import LEAST_EXPLAINED
from workbench.pri.likelihood.records import (
    CANDIDATES,
    FINDING,
    MOST_PULSES,
    NONE,
    Misfit,
    Records,
    Scratch,
    new_scratch,
)
from workbench.pri.likelihood.search import search
from workbench.pri.likelihood.shortlist import ENTRY, Index, index_of
from workbench.pulses import Floats, Ints, Trains, offsets_of

SECOND_RADAR_SCORE = 3.0  # What is left must score this to displace a mode that does not fit,
RIVAL_SCORE = 10.0  # and this to rival one that does.
SCORE_A_PULSE = 0.5  # Of two radars in one train, the one with more pulses leads by this for each.


def match(catalogue: Catalogue, trains: Trains) -> Records:
    """A row of FINDING records for each train, best first. A place with no mode holds NONE."""
    index = index_of(catalogue)
    columns = columns_of(trains)
    findings, left = _search(index, columns, trains.offsets)

    # Another radar's regular pulses can hide a train's own, so what the leader leaves is searched too.
    leaders, left_counts = findings[:, 0], np.diff(np.searchsorted(np.flatnonzero(left), trains.offsets))
    to_beat = np.where(_sound(leaders, RIVAL_SCORE), 1.1 * leaders["explained"], 0)
    again = left_counts > to_beat
    if again.any():
        left &= np.repeat(again, trains.lengths)
        rest = [column[left] if len(column) else column for column in columns]
        others, _ = _search(index, rest, offsets_of(left_counts[again]))
        findings[again] = _merged(findings[again], others, trains.lengths[again].clip(max=MOST_PULSES))

    findings["explained"] *= np.maximum(trains.lengths / MOST_PULSES, 1)[:, None]
    return findings


def columns_of(trains: Trains) -> list[Floats]:
    """TOA, RF and PW in the one array type for which the search is compiled."""
    columns = (trains.toa_us, trains.rf_mhz, trains.pw_us)
    return [
        np.empty(0) if each is None else np.require(each, np.float64, ["C", "A", "W"]) for each in columns
    ]


def search_run(
    index: Index, columns: list[Floats], offsets: Ints, left: Records, scratch: Scratch
) -> Records:
    """The findings of some consecutive trains, in one thread."""
    findings = np.zeros((len(offsets) - 1, CANDIDATES), FINDING)
    findings["mode"], findings["score"] = NONE, -np.inf
    toa_us, rf_mhz, pw_us = columns
    entries = np.empty(len(index.modes), ENTRY)
    search(findings, left, toa_us, rf_mhz, pw_us, np.array(offsets, np.int64), index, scratch, entries)
    return findings


def _search(index: Index, columns: list[Floats], offsets: Ints) -> tuple[Records, Records]:
    left = np.zeros(len(columns[0]), np.bool_)
    runs = spread(
        lambda first, stop: search_run(index, columns, offsets[first : stop + 1], left, new_scratch()),
        offsets,
    )
    return np.concatenate(runs), left


def _sound(findings: Records, score: float | Floats) -> Records:
    return np.asarray((findings["misfit"] == 0) & (findings["score"] > score))


def _merged(whole: Records, rest: Records, pulses: Ints) -> Records:
    """The findings for whole trains, joined by those for their leftovers where these hold a radar."""
    first, second = whole[:, 0], rest[:, 0].copy()
    rivals = _sound(first, RIVAL_SCORE) & _sound(second, RIVAL_SCORE) & (first["mode"] != second["mode"])
    second["score"] = first["score"] + SCORE_A_PULSE * (second["explained"] - first["explained"])
    joined = np.column_stack([whole, second])
    joined["score"][:, :-1][whole["mode"] == second["mode"][:, None]] = -np.inf
    joined = np.take_along_axis(joined, np.argsort(-joined["score"], kind="stable")[:, :CANDIDATES], axis=1)
    joined["mode"][joined["score"] == -np.inf] = NONE

    other = rest[:, 0]
    displaced = ~_sound(first, other["score"].clip(max=RIVAL_SCORE)) & _sound(other, SECOND_RADAR_SCORE)
    displaced &= other["explained"] >= LEAST_EXPLAINED * pulses
    # What a mode leaves of twice its rate is that mode again.
    displaced &= (other["mode"] != first["mode"]) | (first["misfit"] != Misfit.EXTRA_PULSES)
    return np.where(rivals[:, None], joined, np.where(displaced[:, None], rest, whole))
