"""Guesses at dwell PRIs, and how many intervals each level is held for."""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from workbench.pulses import Floats, Ints
from workbench.timing.paths import Fit

LEAST_MEAN_COUNT = 2.5  # With fewer intervals a level, people call it a stagger with repeats.
MISSED = np.array([(before, total - before) for total in range(2, 5) for before in range(total + 1)])
VARIED = 0.3  # Of a level's runs. If fewer have another count, those were miscounted.


def dwell_in_cycle(levels_us: Floats, width_us: float) -> tuple[Floats, Ints]:
    """The levels of a cycle with their equal neighbours merged, and the count of each."""
    levels_us = _filled(levels_us, width_us)
    switches = np.flatnonzero(np.abs(levels_us - np.roll(levels_us, 1)) > width_us)
    switches = switches if len(switches) else np.zeros(1, np.int64)
    counts = np.diff(switches, append=switches[0] + len(levels_us))
    return np.add.reduceat(np.roll(levels_us, -switches[0]), switches - switches[0]) / counts, counts


def with_held_steps(indices: Ints, times_us: Floats, width_us: float) -> Floats:
    """The intervals of one turn of a chain. A link that may span a change of level is left in one piece."""
    steps, spans_us = np.diff(indices), np.diff(times_us)
    is_like_last = np.abs(spans_us / steps - np.roll(spans_us / steps, 1)) < width_us / 2
    steps = np.where(is_like_last | np.roll(is_like_last, -1), steps, 1)
    return np.asarray(np.repeat(spans_us / steps, steps))


def _filled(cycle_us: Floats, width_us: float) -> Floats:
    """The cycle with the positions that it lacks, where an interval is a sum of the levels held around it."""
    held = np.flatnonzero(np.abs(cycle_us - np.roll(cycle_us, 1)) < width_us)
    if len(held) < len(cycle_us) / 4:
        return cycle_us
    places, intervals_us = np.searchsorted(held, np.arange(len(cycle_us))), list[float]()
    for interval_us, before_us, after_us in zip(
        cycle_us, cycle_us[held[places - 1]], cycle_us[held[places % len(held)]], strict=True
    ):
        misfits_us = np.abs(MISSED @ (before_us, after_us) - interval_us)
        counts = MISSED[misfits_us.argmin()]
        intervals_us += (
            list(np.repeat([before_us, after_us], counts)) if misfits_us.min() < width_us else [interval_us]
        )
    return np.array(intervals_us)


def levels_in_turn(gaps_us: Floats, width_us: float) -> Floats:
    """The levels that are held, each followed by the one that most often follows it.

    No burst need hold a whole cycle. A gap between two bursts is NaN.
    """
    held = np.flatnonzero((np.abs(np.diff(gaps_us)) < width_us) & (gaps_us[1:] > 0))
    if not len(held):
        return np.empty(0)
    values_us = (gaps_us[held] + gaps_us[held + 1]) / 2
    names = (
        np.cumsum(np.diff(np.sort(values_us), prepend=-np.inf) > width_us / 2)[values_us.argsort().argsort()]
        - 1
    )
    counts = np.bincount(names)
    levels_us = np.bincount(names, values_us) / counts
    # Lost triggers make multiples of a level, and clutter makes a few of anything.
    multiples = levels_us[:, None] / levels_us
    is_multiple = (multiples > 1.5) & (np.abs(multiples - np.rint(multiples)) * levels_us < width_us)
    real = (counts > counts.max() / 40) & ~(is_multiple & (2 * counts[:, None] < counts)).any(axis=1)
    bursts, kept = np.cumsum(np.isnan(gaps_us))[held], real[names]
    successors: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for (name, burst), (next_name, next_burst) in pairwise(
        zip(names[kept].tolist(), bursts[kept].tolist(), strict=True)
    ):
        if name != next_name and burst == next_burst:
            successors[name][next_name] += 1
    return np.asarray(levels_us[_walk(successors, int(counts.argmax()))])


def _walk(successors: dict[int, Counter[int]], name: int) -> list[int]:
    """The levels in order from this one. If the walk never returns, those that led to it come first."""
    order = [name]
    while successors.get(name):
        name = successors[name].most_common(1)[0][0]
        if name in order:
            return order[order.index(name) :]
        order.append(name)
    while leading := [other for other, after in successors.items() if after[order[0]] and other not in order]:
        order.insert(0, leading[0])
    return order


def counts_on_path(fit: Fit) -> list[tuple[int, int]]:
    """The fewest and most intervals for which each level was held. One never heard whole has a wide range."""
    links, levels_us = fit.links, fit.levels_us
    before_us, after_us = levels_us[links["start_level"]], levels_us[links["level"]]
    switches, afresh = (
        links["start_level"] != links["level"],
        np.append(True, links["start"][1:] != links["end"][:-1]),
    )
    before = (links["steps"] * after_us - links["span_us"]) / np.where(
        after_us == before_us, np.inf, after_us - before_us
    )
    before = np.rint(before).clip(0, links["steps"] - 1) * switches
    sent = np.cumsum(links["steps"]) - links["steps"]
    # A run begins where the path starts, or within a link that switches.
    edges = np.flatnonzero(switches | afresh)
    begins = sent[edges] + before[edges]
    counts, levels = np.diff(begins, append=links["steps"].sum()).astype(int), links["level"][edges]
    whole = (switches & ~afresh)[edges] & np.append(~afresh[edges][1:], False)
    return [
        _count_range(counts[whole & (levels == level)], counts[levels == level])
        for level in range(len(levels_us))
    ]


def _count_range(whole: Ints, every: Ints) -> tuple[int, int]:
    if not len(whole):
        longest = int(every.max(initial=1))
        return longest, 3 * longest
    usual = int(np.bincount(whole).argmax())
    near = whole[(2 * whole >= usual) & (whole <= 2 * usual)]
    varies = np.count_nonzero(near != usual) >= max(2, VARIED * len(near))
    return (int(near.min()), int(near.max())) if varies else (usual, usual)
