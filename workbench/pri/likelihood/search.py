"""The search of the library for each train: a glance first, and more effort only while there is doubt."""

import math

from workbench.compiled import inner, kernel
from workbench.pri.likelihood.excerpt import take_excerpt
from workbench.pri.likelihood.records import NONE, WORD, WORDS, Record, Records, Scratch
from workbench.pri.likelihood.repetition import find_repetition, leave_unrepeated
from workbench.pri.likelihood.scoring import contends, first_look, report, second_look
from workbench.pri.likelihood.shortlist import Index, list_possible, rank_by_support
from workbench.pulses import Floats, Ints

FEWEST_PULSES = 4
GLANCE, UNRANKED, SCRUTINY = 0, 1, 2  # The stages.
TRIED = (4, 6, 10)  # Modes that each stage scores, and then only those ranked about as high as the best.
MOST_TRIED = 64
RIVAL_RANK = 0.8
WORTHY_RANK = 0.25  # Of the best rank: once the answer is plain, a mode under this is not even a runner-up.
AUDITIONS = (2, 4, 4)
PLAIN_SCORE, PLAIN_SHARE = 25.0, 0.45  # A fit this strong, which explains this share, settles the matter.
NEAR_MEAN = 0.06  # Then an unranked mode can only be a rival if its mean interval is this near.


@kernel
def search(
    findings: Records,
    left: Records,
    toa_us: Floats,
    rf_mhz: Floats,
    pw_us: Floats,
    offsets: Ints,
    index: Index,
    scratch: Scratch,
    entries: Records,
) -> None:
    """Fill a row of findings for each train, and mark in `left` the pulses that may hold another radar.

    A measurement that the trains lack is an empty array.
    """
    for train in range(len(offsets) - 1):
        rows = slice(offsets[train], offsets[train + 1])
        take_excerpt(scratch.excerpt, toa_us[rows], index.shortest_level_us)
        if scratch.excerpt.count >= FEWEST_PULSES:
            count = list_possible(entries, scratch, index, rf_mhz[rows], pw_us[rows])
            _search_train(
                findings[train], left[rows], rf_mhz[rows], pw_us[rows], index, scratch, entries[:count]
            )


@inner
def _search_train(
    findings: Records,
    left: Records,
    rf_mhz: Floats,
    pw_us: Floats,
    index: Index,
    scratch: Scratch,
    entries: Records,
) -> None:
    excerpt, fit, best = scratch.excerpt, scratch.fits[0], findings[0]
    for word in range(WORDS):
        scratch.pairs.built[word] = 0
    bar = mean_us = 0.0  # The best first look so far, and the mean interval of the leader.
    for stage in range(len(TRIED)):
        if stage == SCRUTINY and _plain(best, excerpt):
            break
        _rank(entries, scratch, index, stage, mean_us if _plain(best, excerpt) else 0.0)
        top_rank = 0.0
        for turn in range(MOST_TRIED):
            entry = _next_entry(entries, index, stage)
            if entry == NONE:
                break
            number, rank = entries[entry].mode, entries[entry].rank
            mode, top_rank = index.modes[number], max(top_rank, rank)
            if stage != UNRANKED and rank < top_rank * (RIVAL_RANK if turn >= TRIED[stage] else WORTHY_RANK):
                if turn >= TRIED[stage] or (turn > 1 and _plain(best, excerpt)):
                    break
            if mode.renewal and rank < max(top_rank, bar) * 0.7 - 4 and (turn >= 2 or best.mode != NONE):
                continue
            score = first_look(scratch, index.catalogue, mode, AUDITIONS[stage], bar)
            if mode.renewal or contends(score, bar):
                if score > -math.inf:
                    second_look(scratch, index.catalogue, mode, AUDITIONS[stage])
            if score > -math.inf and report(findings, scratch, index.catalogue, mode, number, rf_mhz, pw_us):
                bar, mean_us = (
                    (0.0 if best.rf_score + best.pw_score < -10 else max(score, 0.0)),
                    scratch.cycle.mean_us,
                )
                for pulse in range(excerpt.count):
                    left[excerpt.row[pulse]] = fit.position[pulse] == NONE and not mode.renewal
    if best.misfit or best.score < PLAIN_SCORE:
        delay_us, margin_us = find_repetition(scratch, 1 / excerpt.rate, 1.0, 0.0)
        if delay_us and (best.misfit or best.mode == NONE or index.modes[best.mode].renewal):
            leave_unrepeated(left, excerpt, delay_us, margin_us)


@inner
def _plain(best: Record, excerpt: Record) -> bool:
    return bool(best.score > PLAIN_SCORE and best.explained > PLAIN_SHARE * excerpt.count and not best.misfit)


@inner
def _rank(entries: Records, scratch: Scratch, index: Index, stage: int, mean_us: float) -> None:
    """Rank the modes of this stage. If the answer is plain, `mean_us` is its mean interval; otherwise 0."""
    if stage != UNRANKED:
        words = (scratch.excerpt.count + WORD - 1) // WORD
        for word in range(0 if stage == GLANCE else 1, 1 if stage == GLANCE else words, 1 + words // 5):
            rank_by_support(entries, scratch, index, word)
        return
    for entry in entries:
        mode = index.modes[entry.mode]
        if not (mode.renewal or mode.ranged):
            continue
        near = NEAR_MEAN + mode.tolerance
        if mean_us and not mode.low_us * (1 - near) < mean_us < mode.high_us * (1 + near):
            entry.tried |= 1 << stage
        elif mode.renewal:
            entry.rank = first_look(scratch, index.catalogue, mode, AUDITIONS[stage], 0.0)


@inner
def _next_entry(entries: Records, index: Index, stage: int) -> int:
    """Take the best ranked mode that this stage has not tried."""
    chosen, best = NONE, -math.inf if stage == UNRANKED else 0.0
    for place in range(len(entries)):
        entry = entries[place]
        if entry.rank > best and not entry.tried & (1 << stage):
            mode = index.modes[entry.mode]
            if (mode.renewal != 0 or mode.ranged != 0) == (stage == UNRANKED):
                chosen, best = place, entry.rank
    if chosen != NONE:
        entries[chosen].tried |= 1 << stage
    return chosen
