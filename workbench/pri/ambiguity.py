"""Pairs of modes that cannot be told apart, because some ordinary train fits both equally well."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from workbench.errors import WorkbenchError
from workbench.pri.emitter import Mode
from workbench.pri.outline import TYPING, Outline, outline_of
from workbench.pri.overlap import Cycles, overlaps
from workbench.pri.pattern import Position
from workbench.pulses import Ints

MOST_CLASHES = 1_000_000

Bands = list[tuple[float, float]]


class Clash(NamedTuple):
    first: int
    """An index into `modes`."""
    second: int
    """An index into `among`, or without that a later one into `modes`."""
    why: str


def clashes(modes: Sequence[Mode], among: Sequence[Mode] | None = None, *, slack: float = 0.0) -> list[Clash]:
    """The pairs within `modes`, or those of one of `modes` with one of `among`, in order.

    `slack` is a fraction by which any level may be wrong, as when it was estimated.
    """
    everyone = [*modes, *(among or ())]
    outlines = [outline_of(mode.pri.pattern()) for mode in everyone]
    bands = [(mode.rf_bands, mode.pw_bands) for mode in everyone]
    shift = 0 if among is None else len(modes)
    found = []
    for first, second, inside, around in _pairs(
        outlines, bands, None if among is None else len(modes), slack
    ):
        both = list(zip(bands[first], bands[second], strict=True))
        if all(_meet(ours, theirs) for ours, theirs in both):
            inside = inside and all(_within(ours, theirs) for ours, theirs in both)
            around = around and all(_within(theirs, ours) for ours, theirs in both)
            same = _same_pri(everyone[first], everyone[second], outlines[first], outlines[second])
            found.append(
                Clash(first, second - shift, f"{same}, and {_same_bands(both)}.{_NESTING[inside, around]}")
            )
    return sorted(found)


def _pairs(
    outlines: list[Outline], bands: list[tuple[Bands, Bands]], split: int | None, slack: float
) -> Iterator[tuple[int, int, bool, bool]]:
    """The pairs whose PRIs overlap, and whether the first's lies inside the second's, or around it."""
    everyone, count = np.arange(len(outlines)), 0
    hulls = np.array([(*_hull(rf), *_hull(pw)) for rf, pw in bands]).reshape(-1, 2, 2)
    variable = np.array([outline.steps is None for outline in outlines])
    noise = np.array([(outline.deviation, outline.tolerance) for outline in outlines])
    sides = everyone if split is None else everyone >= split
    kept: list[Ints] = []
    for counted, members, cycles in _families(outlines):
        positions = np.fromiter(chain.from_iterable(chain.from_iterable(cycles)), float).reshape(
            len(cycles), -1, 4
        )
        if not counted:
            positions[:, :, 2:] = 1
        deviation, tolerance = noise[members].T
        for found in overlaps(Cycles(positions, deviation, tolerance, hulls[members], sides[members], slack)):
            found[:, :2] = members[found[:, :2]]
            kept.append(found[variable[found[:, :2]].any(axis=1)] if counted else found)
            if (count := count + len(kept[-1])) > MOST_CLASHES:
                raise WorkbenchError(
                    f"More than {MOST_CLASHES:,} pairs of modes cannot be told apart. "
                    "Remove the copies, or give the modes an RF and a PW."
                )
    for found in kept:
        yield from found.tolist()


def _families(outlines: list[Outline]) -> Iterator[tuple[bool, Ints, list[list[Position]]]]:
    """Modes that might clash: those with as many steps, or, where a count is a range, as many runs."""
    families: defaultdict[tuple[bool, bool, int], dict[int, list[Position]]] = defaultdict(dict)
    variable_sizes = {len(outline.runs) for outline in outlines if outline.steps is None}
    for index, (runs, steps, random_order, *_) in enumerate(outlines):
        if steps:
            families[False, random_order, len(steps)][index] = steps
        if len(runs) in variable_sizes and not random_order:
            families[True, False, len(runs)][index] = runs
    for (counted, *_), members in families.items():
        if len(members) > 1:
            yield counted, np.array(list(members)), list(members.values())


def _hull(bands: Bands) -> tuple[float, float]:
    return (min(bands)[0], max(high for _, high in bands)) if bands else (0.0, np.inf)


def _meet(ours: Bands, theirs: Bands) -> bool:
    return not ours or not theirs or any(a <= d and c <= b for a, b in ours for c, d in theirs)


def _within(ours: Bands, theirs: Bands) -> bool:
    return not theirs or (bool(ours) and all(any(c <= a and b <= d for c, d in theirs) for a, b in ours))


def _same_pri(first: Mode, second: Mode, ours: Outline, theirs: Outline) -> str:
    if len(ours.runs) == 1:
        low_us = max(ours.runs[0].low_us, theirs.runs[0].low_us)
        high_us = min(ours.runs[0].high_us, theirs.runs[0].high_us)
        wide = high_us > low_us * (1 + TYPING)
        value = f"{low_us:,.6g} to {high_us:,.6g}" if wide else f"about {(low_us + high_us) / 2:,.6g}"
        what = f"a {'jittered' if ours.deviation and theirs.deviation else 'fixed'} PRI of {value} µs"
    elif ours.random_order:
        what = f"the same {len(ours.runs)} levels in random order"
    elif ours.steps and theirs.steps:
        what = f"the same cycle of {len(ours.steps)} intervals"
    else:
        what = f"the same {len(ours.runs)} levels in turn, with the same counts"
    if first.pri.kind != second.pri.kind:
        what += f" (written as {first.pri.kind} and as {second.pri.kind})"
    return f"Both can send {what}"


def _same_bands(both: list[tuple[Bands, Bands]]) -> str:
    rf, pw = (bool(ours and theirs) for ours, theirs in both)
    if rf and pw:
        return "their RF and PW overlap"
    if rf or pw:
        return f"their {'RF' if rf else 'PW'} overlaps"
    return "no RF or PW separates them"


_NESTING = {
    (False, False): "",
    (True, False): " The first lies inside the second.",
    (False, True): " The second lies inside the first.",
    (True, True): " They are the same.",
}
