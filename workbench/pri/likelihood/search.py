"""The search of the library for each train: a glance first, and more effort only while there is doubt."""

import math

from workbench.compiled import inner, kernel
from workbench.pri.likelihood.delays import bunching
from workbench.pri.likelihood.excerpt import take_excerpt
from workbench.pri.likelihood.pairs import count_words, forget, nth_word
from workbench.pri.likelihood.records import NONE, Misfit, Record, Records, Scratch
from workbench.pri.likelihood.repetition import find_repetition, recurs
from workbench.pri.likelihood.scoring import first_look, report, second_look
from workbench.pri.likelihood.shortlist import (
    DONE,
    GLANCE,
    JITTERED,
    SCRUTINY,
    UNRANKED,
    Index,
    list_possible,
    rank_by_support,
)
from workbench.pulses import Floats, Ints

FEWEST_PULSES = 4
AUDITIONS = (2, 0, 4, 4)  # At each stage.
GLANCED, SCRUTINISED = 3, 6  # The modes that those stages try while there is doubt,
MOST_TRIED = 64  # and the most, if each is a rival:
RIVAL_RANK, RIVAL_FLOOR = 0.75, 20.0  # one with this share of the top rank, and a rank that is no accident.
JITTER_MARGIN = 3.0  # How far the stand-in for a jittered mode's score may mislead, besides that share.
WORTHY_RANK = 0.5  # Once the answer is plain, a mode under this share is at most the runner-up.
BLUNT = 2.5  # A mode whose jitter is this many times the leader's timing error cannot rival a plain answer.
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
        take_excerpt(scratch.excerpt, toa_us[rows], index.shortest_us, index.shortest_share)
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
    excerpt, fit, best, leader = scratch.excerpt, scratch.fits[0], findings[0], scratch.leader
    forget(scratch.pairs)
    leader.first_look = 0.0
    for stage in range(DONE):
        _rank(entries, scratch, index, stage, _plain(best, excerpt))
        top_rank = -math.inf
        for turn in range(MOST_TRIED if stage != UNRANKED else len(entries)):
            number, rank = _take_best(entries, stage)
            top_rank = max(top_rank, rank)
            if number == NONE or not _worth_trying(stage, turn, rank, top_rank, best, excerpt):
                break
            mode = index.modes[number]
            bar = 0.0 if stage == SCRUTINY and turn < 2 else leader.first_look
            score = first_look(scratch, index.catalogue, mode, AUDITIONS[stage], bar)
            if score == -math.inf:
                continue
            second_look(scratch, index.catalogue, mode, AUDITIONS[stage], score, bar)
            if report(findings, scratch, index.catalogue, mode, number, rf_mhz, pw_us):
                leader.first_look = max(score + min(best.rf_score + best.pw_score, 0.0), 0.0)
                leader.mean_us, leader.error_us = (
                    scratch.cycle.mean_us,
                    _link_spread_us(fit, scratch.cycle, mode),
                )
                for pulse in range(excerpt.count):
                    left[excerpt.row[pulse]] = fit.position[pulse] == NONE and not mode.renewal
    doubtful = best.mode == NONE or (best.score < PLAIN_SCORE and index.modes[best.mode].renewal)
    if doubtful or best.misfit > Misfit.SPARSE.value:
        delay_us, margin_us = find_repetition(scratch, 1 / excerpt.rate, 1.0, 0.0)
        for pulse in range(excerpt.count if delay_us else 0):
            left[excerpt.row[pulse]] = not recurs(excerpt, pulse, delay_us, margin_us)


@inner
def _plain(best: Record, excerpt: Record) -> bool:
    return bool(best.score > PLAIN_SCORE and best.explained > PLAIN_SHARE * excerpt.count and not best.misfit)


@inner
def _link_spread_us(fit: Record, cycle: Record, mode: Record) -> float:
    walk_var = mode.deviation**2 if mode.renewal else fit.walk_var
    return math.sqrt(2 * fit.error_var + walk_var * cycle.mean_us**2)


@inner
def _rank(entries: Records, scratch: Scratch, index: Index, stage: int, plain: bool) -> None:
    """Rank the entries that are due at this stage. If the answer is plain, only its rivals stay due."""
    excerpt, leader = scratch.excerpt, scratch.leader
    words = count_words(excerpt) if stage == SCRUTINY and not plain else int(stage == GLANCE)
    for entry in entries:
        if stage == SCRUTINY and entry.stage == GLANCE:
            entry.stage, entry.rank = SCRUTINY, 0.0
        if stage == GLANCE or entry.stage != stage:
            continue
        mode = index.modes[entry.mode]
        near = NEAR_MEAN + mode.tolerance
        is_near = mode.low_us * (1 - near) < leader.mean_us < mode.high_us * (1 + near)
        if plain and (
            stage == SCRUTINY or not is_near or mode.deviation * mode.low_us > BLUNT * leader.error_us
        ):
            entry.stage = DONE
        elif stage == JITTERED:
            entry.rank = bunching(scratch.pairs, excerpt, mode.low_us, mode.deviation + mode.tolerance / 3)
    for turn in range(0, words, 1 + words // 5):
        rank_by_support(entries, scratch, index, nth_word(excerpt, turn), stage)


@inner
def _take_best(entries: Records, stage: int) -> tuple[int, float]:
    """The best ranked mode that is due, and its rank. One that had only a glance is due again later."""
    chosen, best = NONE, -math.inf
    for place in range(len(entries)):
        if (entries[place].stage == stage) & (entries[place].rank > best):
            chosen, best = place, entries[place].rank
    if chosen == NONE:
        return NONE, best
    entries[chosen].stage = SCRUTINY if stage == GLANCE else DONE
    entries[chosen].rank = 0.0
    return entries[chosen].mode, best


@inner
def _worth_trying(stage: int, turn: int, rank: float, top_rank: float, best: Record, excerpt: Record) -> bool:
    if stage == UNRANKED:
        return True
    if stage == JITTERED:
        return turn == 0 or rank > RIVAL_RANK * top_rank - JITTER_MARGIN
    if rank >= RIVAL_RANK * top_rank > RIVAL_FLOOR:
        return True
    if _plain(best, excerpt):
        return rank > (0.0 if turn == 1 else WORTHY_RANK * top_rank)
    return turn < (GLANCED if stage == GLANCE else SCRUTINISED) and rank > 0.2 * top_rank
