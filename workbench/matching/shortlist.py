"""The modes that are worth fitting: those whose bands and rate are possible, ranked by their support."""

import math
from typing import NamedTuple

import numpy as np

from workbench.compiled import inner, kernel
from workbench.estimation.guesses import bunching, count_near_pairs
from workbench.matching.catalogue import FIELDS, PW, RF, Catalogue, mode_records
from workbench.matching.ranges import DITHER
from workbench.matching.traits import SLOW_RECEIVER_US
from workbench.pri.bands import PW_FACTOR, RF_MARGIN
from workbench.pulses import Floats, Ints, offsets_of
from workbench.timing.evidence import quick_log
from workbench.timing.neighbours import (
    CELL_WIDTH,
    REACH,
    cell_of,
    count_bits,
    count_words,
    index_word,
    nth_word,
    span_axis,
    support,
)
from workbench.timing.peaks import spread_row
from workbench.timing.records import WORD, Record, Records, Scratch, layout, own_scratch
from workbench.timing.survey import Pulses

BLURS = (0.01, 0.04)  # Of an interval: how far a neighbour may be out, in a first look and in a second.
USUAL_RATES, POSSIBLE_RATES = (0.3, 2.6), (0.1, 12.0)  # Triggers received in a mode's mean interval.
NEIGHBOUR_HEARD = 0.6
SAMPLED = 16

ENTRY = layout("rank", "mode kind")
# Kinds of entry: exact cycles at a usual rate, other exact cycles, single jittered levels, and all the rest.
USUAL, UNLIKELY, JITTERED, UNRANKED = 1, 2, 4, 8


class Index(NamedTuple):
    """A catalogue in the form in which it is searched."""

    modes: Records
    levels: Floats
    bands: Floats
    band_offsets: Ints
    groups: Floats
    group_offsets: Ints
    windows: Records
    """For each blur, and each position of each mode: the cells in which its next triggers lie."""
    window_offsets: Ints
    hulls: Records
    """Four rows with a column for each mode: its lowest and highest RF and PW, margins included."""
    shortest_us: float
    longest_us: float


def index_of(catalogue: Catalogue) -> Index:
    # The middle of a long run of one level adds no new windows.
    runs = catalogue.levels[:, 3].clip(max=2 * REACH).astype(np.int64)
    offsets, levels_us = offsets_of(runs)[catalogue.level_offsets], catalogue.levels[:, :2]
    plain = Catalogue._make(np.require(each, requirements=["C", "A", "W"]) for each in catalogue)
    index = Index(
        mode_records(catalogue),
        plain.levels,
        plain.bands,
        plain.band_offsets,
        plain.groups,
        plain.group_offsets,
        np.empty((len(BLURS), offsets[-1], REACH, 2), np.uint16),
        offsets,
        _hulls(catalogue),
        float(levels_us.min(initial=1e9)) / math.pi,
        float(levels_us.max(initial=1e-9)) * 8,
    )
    _fill_windows(index, catalogue.levels[:, 0].repeat(runs), own_scratch())
    return index


def _hulls(catalogue: Catalogue) -> Records:
    stated = np.diff(catalogue.band_offsets) > 0
    starts = catalogue.band_offsets[:-1][stated]
    lows, highs = np.zeros(len(stated)), np.full(len(stated), np.inf)
    lows[stated] = np.minimum.reduceat(catalogue.bands[:, 0], starts)
    highs[stated] = np.maximum.reduceat(catalogue.bands[:, 1], starts)
    rf, widest_us = 1 + RF_MARGIN, np.maximum(highs[PW::FIELDS] * PW_FACTOR, SLOW_RECEIVER_US)
    return np.array(
        [lows[RF::FIELDS] / rf, highs[RF::FIELDS] * rf, lows[PW::FIELDS] / PW_FACTOR, widest_us], np.float32
    )


@kernel
def _fill_windows(index: Index, intervals_us: Floats, scratch: Scratch) -> None:
    span_axis(scratch.neighbours, index.shortest_us, index.longest_us)
    for number, mode in enumerate(index.modes):
        first, size = (
            index.window_offsets[number],
            index.window_offsets[number + 1] - index.window_offsets[number],
        )
        for position in range(size):
            span_us = 0.0
            for reach in range(REACH):
                span_us += intervals_us[first + (position + reach) % size]
                for look, blur in enumerate(BLURS):
                    margin_us = (blur + 2.5 * mode.most_jitter) * span_us / (reach + 1) + mode.slack * span_us
                    window = index.windows[look, first + position, reach]
                    window[0] = cell_of(scratch.neighbours, span_us - margin_us) - 1
                    window[1] = cell_of(scratch.neighbours, span_us + margin_us)


@inner
def list_possible(entries: Records, scratch: Scratch, index: Index, pulses: Pulses, all_bands: bool) -> int:
    """Start an entry for each mode that could have sent the train. Gives how many.

    With `all_bands`, exact cycles of other bands are listed too, for an unknown to say what it nearly is.
    """
    triggers, hulls, count = scratch.triggers, index.hulls, 0
    low_rf, high_rf = _middle_range(pulses.rf_mhz, scratch.values[0])
    low_pw, high_pw = _middle_range(pulses.pw_us, scratch.values[0])
    for number in range(len(index.modes)):
        in_band = (hulls[0, number] <= high_rf) & (hulls[1, number] >= low_rf)
        in_band &= (hulls[2, number] <= high_pw) & (hulls[3, number] >= low_pw)
        if in_band or all_bands:
            kind = _kind(index.modes[number], triggers)
            entries[count].mode, entries[count].kind = number, kind if in_band else UNLIKELY * (kind == USUAL)
            count += entries[count].kind > 0
    return count


@inner
def _middle_range(values: Floats, ordered: Floats) -> tuple[float, float]:
    """Bounds that any band meets if it holds more than about a fifth of the values."""
    count = 0
    for sample in range(min(len(values), SAMPLED)):
        value, place = values[spread_row(sample, SAMPLED, len(values))], count
        if value > 0:
            while place and ordered[place - 1] > value:
                ordered[place], place = ordered[place - 1], place - 1
            ordered[place], count = value, count + 1
    return (ordered[count // 8], ordered[-1 - count // 8 + count]) if count else (0.0, math.inf)


@inner
def fold_for(mode: Record, group_us: float) -> float:
    """The time within which pulses are one trigger of this mode, given what the train alone suggests."""
    if mode.shortest_us < group_us and mode.shortest_us < mode.high_us / 2:  # Its cycle spells out its group.
        return float(min(group_us, mode.shortest_us / 2))
    return float(
        group_us
        if mode.group_us <= group_us
        else min(1.1 * mode.group_us + 1, (mode.group_us + mode.low_us) / 2)
    )


@inner
def _kind(mode: Record, triggers: Record) -> int:
    """0 if the mode cannot send triggers at this rate."""
    uneven, size = mode.shortest_us < mode.low_us / REACH, mode.stop_level - mode.first_level
    if mode.any_timing or uneven or fold_for(mode, triggers.group_us) != triggers.group_us:
        return UNRANKED if mode.shortest_us < POSSIBLE_RATES[1] * triggers.gap_us or mode.group_us else 0
    if (
        not POSSIBLE_RATES[0] * mode.low_us
        < mode.low_us * mode.high_us / triggers.gap_us
        < POSSIBLE_RATES[1] * mode.high_us
    ):
        return 0
    if mode.ranged or mode.random_order or (size > 1 and mode.most_jitter > 2 * DITHER):
        return UNRANKED
    if size == 1 and mode.most_jitter > DITHER:
        return JITTERED
    return USUAL if USUAL_RATES[0] < mode.low_us / triggers.gap_us < USUAL_RATES[1] else UNLIKELY


@inner
def rank_entries(entries: Records, scratch: Scratch, index: Index, kinds: int, look: int) -> None:
    """Rank the entries of these kinds, by their log odds for each trigger. The others get −inf."""
    triggers = scratch.triggers
    if kinds == JITTERED:
        count_near_pairs(scratch)
    for entry in entries:
        entry.rank = 0.0 if entry.kind & kinds else -math.inf
        if entry.kind & kinds & JITTERED:
            mode = index.modes[entry.mode]
            entry.rank = bunching(scratch, mode.low_us, mode.most_jitter + mode.slack / 3) / triggers.count
    words = count_words(triggers) if look else 1
    for turn in range(0, words if kinds & USUAL else 0, 1 + words // 5):
        _add_support(
            entries, scratch, index, nth_word(triggers, turn), look, min(triggers.count, min(words, 4) * WORD)
        )


@inner
def _add_support(
    entries: Records, scratch: Scratch, index: Index, word: int, look: int, triggers: int
) -> None:
    index_word(scratch.neighbours, scratch.triggers, word)
    windows = index.windows[look]
    for entry in entries:
        if entry.rank < 0:
            continue
        first, stop = index.window_offsets[entry.mode], index.window_offsets[entry.mode + 1]
        supported = support(scratch.neighbours, word, windows, first, stop)
        if supported[1] == 0 and count_bits(supported[0]) < 3:
            continue
        mode = index.modes[entry.mode]
        margin = BLURS[look] + CELL_WIDTH + 2 * mode.slack + 2.5 * mode.most_jitter
        chance = min(2 * margin * mode.low_us / scratch.triggers.gap_us, 0.45)
        absent = (1 - NEIGHBOUR_HEARD) / (1 - chance)
        step = quick_log(NEIGHBOUR_HEARD / (chance * absent))
        odds = quick_log(absent ** (2 * REACH) / (mode.stop_level - mode.first_level)) + step
        for bits in supported:
            odds += step
            entry.rank += count_bits(bits) * min(max(odds, 0.1), step) / triggers
