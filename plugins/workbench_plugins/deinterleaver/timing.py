"""Parting pulses that look alike, by timing alone. They stay together unless there is proof of two radars."""

from typing import NamedTuple

import numpy as np

from workbench.pulses import Floats, Ints
from workbench_plugins.deinterleaver.clocks import FEWEST_PULSES, Clock, Search, strongest_clock
from workbench_plugins.deinterleaver.collisions import (
    Collisions,
    collisions,
    rhythm,
    shortest_interval_us,
    usual_gap_us,
)

QUICK = Search(starts=512, reach=256)
THOROUGH = Search(starts=4096, reach=2048)  # For a slow radar behind a fast one that keeps no clock.
MOST_PIECES = 64
PROOF = 8.0  # Log likelihood ratio: wrong about once in 3,000 times.
TWIN_SPREAD = 0.02  # The periods of two units of one type differ by no more than this fraction.
HANDOVER_GAPS = 6  # A radar that changes its PRI is heard again within this many of its usual gaps.
FEWEST_TO_CLEAN = 200  # Of a lone radar's pulses: with fewer, what seems clutter may be more of its pattern.


class Piece(NamedTuple):
    rows: Ints
    clock: Clock | None

    def joined(self, rows: Ints) -> "Piece":
        return Piece(np.sort(np.concatenate([self.rows, rows])), self.clock)


def split_by_timing(toa_us: Floats, alike: bool) -> list[Ints]:
    """The rows of each radar. `alike` says that RF, PW or bearing already mark the pulses as no clutter."""
    pieces, rest = _pieces(toa_us, QUICK if alike else THOROUGH)
    radars: list[Piece] = []
    for piece in sorted(pieces, key=lambda piece: -len(piece.rows)):
        kinships = [_kinship(toa_us, radar, piece, alike) for radar in radars]
        if max(kinships, default=-np.inf) == -np.inf:
            radars.append(piece)
        else:
            home = int(np.argmax(kinships))
            radars[home] = radars[home].joined(piece.rows)
    return [radar.rows for radar in _with_rest(toa_us, radars, rest, alike)]


def _pieces(toa_us: Floats, last_search: Search) -> tuple[list[Piece], Ints]:
    """Take out one clock after another. Also gives the rows that keep to none."""
    pieces: list[Piece] = []
    rest = np.arange(len(toa_us))
    while len(pieces) < MOST_PIECES:
        found = strongest_clock(toa_us[rest], QUICK)
        if not found and last_search != QUICK and len(rest) > QUICK.reach:
            found = strongest_clock(toa_us[rest], last_search)
        if not found:
            break
        clock, members = found
        pieces.append(Piece(rest[members], clock))
        rest = rest[~members]
    return pieces, rest


def _kinship(toa_us: Floats, radar: Piece, piece: Piece, alike: bool) -> float:
    """The evidence that a piece is part of a radar, or minus infinity if it is proved to be another."""
    ours, theirs = radar.clock, piece.clock
    if ours and theirs and ours.in_step_with(theirs):
        return np.inf
    radar_us, piece_us = toa_us[radar.rows], toa_us[piece.rows]
    evidence = _collisions(radar_us, piece_us).evidence(0.2)
    steady = bool(ours and theirs and ours.steady and theirs.steady)
    if evidence[0 if steady else 2] < -PROOF and (steady or evidence.max() < PROOF / 2):
        return -np.inf
    twins = ours and theirs and abs(ours.period_us / theirs.period_us - 1) < TWIN_SPREAD
    if steady and (twins or not alike) and not _hand_over(radar_us, piece_us):
        return -np.inf
    return float(evidence.max())


def _collisions(one_us: Floats, other_us: Floats) -> Collisions:
    few_us, many_us = sorted([one_us, other_us], key=len)
    return collisions(many_us, few_us, min(shortest_interval_us(many_us), shortest_interval_us(few_us)))


def _hand_over(one_us: Floats, other_us: Floats) -> bool:
    """Whether one mostly begins just as the other ends, as the dwells of one radar do."""
    both_us = np.concatenate([one_us, other_us])
    order = both_us.argsort(kind="stable")
    pauses_us = np.diff(both_us[order])[np.diff(order < len(one_us))]
    prompt = pauses_us < HANDOVER_GAPS * max(usual_gap_us(one_us), usual_gap_us(other_us))
    return bool(prompt.mean() > 0.4)


def _with_rest(toa_us: Floats, radars: list[Piece], rest: Ints, alike: bool) -> list[Piece]:
    """What keeps no clock is more of a radar already found, or a radar of its own, or clutter."""
    rest_us = toa_us[rest]
    if not radars:
        return [Piece(rest, None)] if alike or _has_rhythm(rest_us, rest_us) else []
    if len(rest) >= FEWEST_PULSES:
        shunned = [_shunning(toa_us[radar.rows], rest_us) for radar in radars]
        if max(shunned) > PROOF:
            home = int(np.argmax(shunned))
            return [radar.joined(rest) if index == home else radar for index, radar in enumerate(radars)]
        starts_us = rest_us if len(radars) > 1 else _during(toa_us[radars[0].rows], rest_us)
        if _has_rhythm(rest_us, starts_us):
            return [*radars, Piece(rest, None)]
    (first, *others) = radars
    clean = first.clock and first.clock.steady and len(first.rows) >= FEWEST_TO_CLEAN
    if others or (clean and not alike and not _has_rhythm(rest_us, rest_us)):
        return radars
    return [first.joined(rest)]


def _shunning(radar_us: Floats, rest_us: Floats) -> float:
    """The evidence that a good share of the rest keeps clear of a radar's pulses, and so is that radar's."""
    found = collisions(radar_us, rest_us, shortest_interval_us(radar_us))
    return max(float(found.evidence(share)[:4].max()) for share in (0.1, 0.6))


def _has_rhythm(toa_us: Floats, starts_us: Floats) -> bool:
    return len(starts_us) >= FEWEST_PULSES and rhythm(toa_us, starts_us) > 1.5 * PROOF


def _during(radar_us: Floats, rest_us: Floats) -> Floats:
    """Those of the rest that come while the radar is being heard."""
    after = np.searchsorted(radar_us, rest_us).clip(1, len(radar_us) - 1)
    early_us, late_us = rest_us - radar_us[after - 1], radar_us[after] - rest_us
    return rest_us[np.abs(early_us) + np.abs(late_us) < 3 * usual_gap_us(radar_us)]
