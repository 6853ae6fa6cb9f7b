"""The modes that are worth scoring: those whose bands and rate are possible, ranked by their support."""

import math
from typing import NamedTuple

import numpy as np

from workbench.compiled import inner, kernel
from workbench.pri.likelihood.bands import PW_MARGIN, RF_MARGIN, middle_range
from workbench.pri.likelihood.catalogue import Catalogue, mode_records
from workbench.pri.likelihood.cycle import load_cycle, unroll, window_us
from workbench.pri.likelihood.evidence import quick_log
from workbench.pri.likelihood.pairs import CELL_WIDTH, count_bits, index_word, support
from workbench.pri.likelihood.records import CYCLE, REACH, Record, Records, Scratch, layout
from workbench.pulses import Floats, Ints, offsets_of

SMALL_LIBRARY = 256  # Modes. In one no larger, RF and PW exclude nothing, so they can explain a runner-up.
FEWEST_HEARD, MOST_HEARD = 0.1, 12.0  # Pulses received in a mode's mean interval, clutter included,
USUALLY_FEWEST, USUALLY_MOST = 0.3, 2.6  # and the narrower range that a glance covers.
NEIGHBOUR_HEARD = 0.6

LONGEST_RUN = 2 * REACH  # The middle of a longer run of one level adds no new windows.

ENTRY = layout("rank", "mode stage")
# The stage of the search at which an entry is next due.
GLANCE, JITTERED, UNRANKED, SCRUTINY, DONE = range(5)


class Index(NamedTuple):
    """A catalogue, and what is derived from it for searching."""

    catalogue: Catalogue
    modes: Records
    windows: Records
    """For each position of each mode, the cells in which its next three pulses lie."""
    window_offsets: Ints
    hulls: Records
    """Four rows with a column for each mode: its lowest and highest RF and PW, margins included."""
    shortest_us: float
    shortest_share: float
    """The shortest level, in µs and as a share of its mode's mean interval."""


def index_of(catalogue: Catalogue) -> Index:
    modes = mode_records(catalogue)
    offsets = offsets_of(catalogue.repeats[:, 1].clip(max=LONGEST_RUN))[catalogue.level_offsets]
    windows = np.empty((offsets[-1], REACH, 2), np.uint16)
    _fill_windows(windows, offsets, catalogue, modes, np.zeros(1, CYCLE)[0])
    lows_us, means_us = catalogue.levels_us[:, 0], modes["low_us"].repeat(np.diff(catalogue.level_offsets))
    shortest = (float(each.min(initial=math.inf)) for each in (lows_us, lows_us / means_us))
    return Index(catalogue, modes, windows, offsets, _hulls(catalogue), *shortest)


def _hulls(catalogue: Catalogue) -> Records:
    stated = np.diff(catalogue.band_offsets) > 0
    starts, lows, highs = (
        catalogue.band_offsets[:-1][stated],
        np.zeros(len(stated)),
        np.full(len(stated), np.inf),
    )
    lows[stated] = np.minimum.reduceat(catalogue.bands[:, 0], starts)
    highs[stated] = np.maximum.reduceat(catalogue.bands[:, 1], starts)
    rf, pw = 1 + RF_MARGIN, 1 + PW_MARGIN
    return np.array([lows[::2] / rf, highs[::2] * rf, lows[1::2] / pw, highs[1::2] * pw], np.float32)


@kernel
def _fill_windows(
    windows: Records, offsets: Ints, catalogue: Catalogue, modes: Records, cycle: Record
) -> None:
    for mode in range(len(modes)):
        load_cycle(cycle, catalogue, modes[mode])
        for level in range(cycle.levels):
            cycle.repeats[level] = min(cycle.repeats[level], LONGEST_RUN)
        unroll(cycle)
        for position in range(cycle.size):
            for reach in range(REACH):
                for edge in range(2):
                    windows[offsets[mode] + position, reach, edge] = cycle.windows[position, reach, edge]


@inner
def list_possible(entries: Records, scratch: Scratch, index: Index, rf_mhz: Floats, pw_us: Floats) -> int:
    """Start an entry for each mode that could have sent the train. Gives how many."""
    excerpt, hulls = scratch.excerpt, index.hulls
    low_rf, high_rf, low_pw, high_pw = 0.0, math.inf, 0.0, math.inf
    if len(index.modes) > SMALL_LIBRARY:
        low_rf, high_rf = middle_range(excerpt, scratch.tally, rf_mhz)
        low_pw, high_pw = middle_range(excerpt, scratch.tally, pw_us)
    count = 0
    for number in range(len(index.modes)):
        in_band = (hulls[0, number] <= high_rf) & (hulls[1, number] >= low_rf)
        if in_band & (hulls[2, number] <= high_pw) & (hulls[3, number] >= low_pw):
            mode = index.modes[number]
            if mode.high_us * excerpt.rate > FEWEST_HEARD and mode.low_us * excerpt.rate < MOST_HEARD:
                entries[count].mode, entries[count].rank = number, 0.0
                entries[count].stage = _first_stage(mode, excerpt.rate)
                count += 1
    return count


@inner
def _first_stage(mode: Record, rate: float) -> int:
    if mode.ranged or mode.renewal:
        return UNRANKED if mode.ranged or mode.stop_level - mode.first_level > 1 else JITTERED
    return GLANCE if USUALLY_FEWEST < mode.low_us * rate < USUALLY_MOST else SCRUTINY


@inner
def rank_by_support(entries: Records, scratch: Scratch, index: Index, word: int, stage: int) -> None:
    """Add to each exact cycle's rank the log odds that each pulse of one word belongs to it."""
    index_word(scratch.pairs, scratch.excerpt, word)
    for entry in entries:
        if entry.stage != stage:
            continue
        mode = index.modes[entry.mode]
        first, stop = index.window_offsets[entry.mode], index.window_offsets[entry.mode + 1]
        supported = support(scratch.pairs, word, index.windows, first, stop)
        if supported[0] == 0:
            continue
        margin_us = window_us(mode.low_us, 2 * mode.low_us, mode.tolerance + mode.rounding, mode.deviation)
        chance = min(2 * (margin_us + CELL_WIDTH * mode.low_us) * scratch.excerpt.rate, 0.45)
        absent = (1 - NEIGHBOUR_HEARD) / (1 - chance)
        step = quick_log(NEIGHBOUR_HEARD / chance / absent)
        odds = quick_log(absent ** (2 * REACH) / (mode.stop_level - mode.first_level)) + step
        for bits in supported:
            odds += step
            entry.rank += count_bits(bits) * min(max(odds, 0.1), step)
