"""The search of the library for each train: the likeliest modes first, until one plainly fits."""

import math

import numpy as np

from workbench.compiled import inner, kernel, spread
from workbench.matching.candidates import enter, fit_any_timing
from workbench.matching.findings import CONVINCING, PLAIN_SCORE, PLAIN_SHARE, Misfit, no_findings
from workbench.matching.misfit import weigh
from workbench.matching.ranges import AFRESH, DITHER, fit_mode, ways_to_start
from workbench.matching.shortlist import (
    ENTRY,
    JITTERED,
    UNLIKELY,
    UNRANKED,
    USUAL,
    Index,
    fold_for,
    list_possible,
    rank_entries,
)
from workbench.pulses import Floats, Ints, Train, Trains
from workbench.timing.fitting import TRIAL, converge
from workbench.timing.following import CAREFUL, QUICK, RIGID
from workbench.timing.neighbours import forget, span_axis
from workbench.timing.paths import Fit
from workbench.timing.records import NONE, WORD, WORDS, Record, Records, Scratch, own_scratch
from workbench.timing.survey import FEWEST_TRIGGERS, Pulses, pulses_of, rows_between, take_survey
from workbench.timing.triggers import fold

EXCERPT = WORD * WORDS  # Triggers. More would cost time and change no answer.
SMALL_LIBRARY = 256  # Modes. In one no larger, an exact mode in another band can still be a near miss.
# Kinds of entry, and which look.
STAGES = (
    (USUAL, QUICK),
    (UNRANKED, QUICK),
    (JITTERED, QUICK),
    (USUAL | UNLIKELY, CAREFUL),
    (UNRANKED, CAREFUL),
    (USUAL, QUICK),
)
# If nothing fits by the last stage, its best few get a long, careful trial, for a long cycle to lock on.
LAST_STAGE, LONG_TRIAL = len(STAGES) - 1, 4 * TRIAL
# In each look, a cycle is fitted if it has this share of the top rank.
RIVAL_RANKS, MOST_TRIED = ((0.7, 0.6), 8)
CHANCE_RANKS = (0.9, 0.33)  # In each look, what the best of a large library reaches by chance.
JITTER_MARGIN = 5.0  # How far the stand-in for a jittered mode's score may mislead.
FEW_ENTRIES = 4  # So few are all fitted, whatever their rank.
TWIN = 0.95  # Of the top rank. A mode that has this much may be the same as the leader.
CLOSE_RACE = 0.15  # Of a score: what the passes that fitting leaves out may add.


def search(index: Index, trains: Trains, near_misses: bool = True) -> Records:
    """A row of FINDING records for each train, best emitter first. A place with no mode holds NONE.

    With `near_misses`, a small library's modes in other bands are tried too, to say what a train nearly is.
    """
    all_bands = near_misses and len(index.modes) <= SMALL_LIBRARY
    findings, pulses, offsets = (
        no_findings(len(trains)),
        pulses_of(trains),
        np.array(trains.offsets, np.int64),
    )

    def work(first: int, stop: int) -> None:
        entries, scratch = np.empty(len(index.modes), ENTRY), own_scratch()
        _search(findings[first:stop], pulses, offsets[first : stop + 1], index, all_bands, entries, scratch)

    spread(work, offsets)
    return findings


def fit_of(index: Index, number: int, train: Train, look: int = CAREFUL) -> tuple[Fit, float]:
    """One mode, fitted to a train or an excerpt of it, and the time within which pulses are one trigger."""
    scratch, mode = own_scratch(), index.modes[number]
    levels, fits = index.levels[mode["first_level"] : mode["stop_level"]], []
    for way in range(AFRESH + 1 if mode["ranged"] else 1):
        _fit_one(scratch, pulses_of(train), mode, levels, way, look)
        fits.append(Fit.of(scratch["fits"][0]))
    return max(fits, key=lambda fit: fit.score), float(scratch["triggers"]["group_us"])


@kernel
def _fit_one(scratch: Scratch, pulses: Pulses, mode: Record, levels: Floats, way: int, look: int) -> None:
    take_survey(scratch, pulses)
    fold(scratch, pulses, fold_for(mode, scratch.survey.group_us), EXCERPT)
    scratch.fits[0].look = look
    fit_mode(scratch.fits[0], scratch, mode, levels, min(way, ways_to_start(mode) - 1), TRIAL, -math.inf)


@kernel
def _search(
    findings: Records,
    batch: Pulses,
    offsets: Ints,
    index: Index,
    all_bands: bool,
    entries: Records,
    scratch: Scratch,
) -> None:
    span_axis(scratch.neighbours, index.shortest_us, index.longest_us)
    for train in range(len(findings)):
        pulses = rows_between(batch, offsets[train], offsets[train + 1])
        if len(pulses.toa_us) >= FEWEST_TRIGGERS:
            take_survey(scratch, pulses)
            fold(scratch, pulses, scratch.survey.group_us, EXCERPT)
            count = list_possible(entries, scratch, index, pulses, all_bands)
            _search_train(findings[train], pulses, index, entries[:count], scratch)


@inner
def _search_train(
    findings: Records, pulses: Pulses, index: Index, entries: Records, scratch: Scratch
) -> None:
    """The leader's fit is kept in one of the scratch's first two, and each rival is fitted in the other."""
    best, leader = findings[0], 0
    forget(scratch.neighbours)
    for stage in range(len(STAGES)):
        kinds, look = STAGES[stage]
        if stage == LAST_STAGE and (best.timing_score > PLAIN_SCORE or len(entries) <= FEW_ENTRIES):
            break
        plain = _is_plain(best, scratch.fits[leader])
        settled = best.timing_score > PLAIN_SCORE and best.against < (1 if plain else 0.2)
        if (
            settled
            and (look or (kinds == JITTERED and plain))
            and (findings[1].mode != NONE or kinds == UNRANKED)
        ):
            continue
        rank_entries(entries, scratch, index, kinds, look)
        top_rank, weighed = 0.0, True
        for turn in range(len(entries)):
            number, rank = _take_best(entries)
            top_rank, lead = max(top_rank, rank), scratch.fits[leader]
            trial, least_gain = _trial_for(
                best, lead, scratch.triggers.count, len(entries), kinds, look, rank, top_rank, turn
            )
            if stage == LAST_STAGE:
                trial, least_gain = LONG_TRIAL * (turn < FEW_ENTRIES), 0.0
            if number == NONE or (trial < TRIAL and (findings[1].mode != NONE or turn > 1)):
                break
            # A leader that has settled needs no second look. This stage is only to find a runner-up.
            for way in range(ways_to_start(index.modes[number]) * (not settled or number != best.mode)):
                fit, lead = scratch.fits[1 - leader], scratch.fits[leader]
                fit.look = CAREFUL if stage == LAST_STAGE else look
                _fit(fit, scratch, pulses, index, number, way, trial, least_gain)
                _settle_close_race(best, lead, fit, scratch, index.modes)
                if fit.hits > 2 and enter(findings, pulses, index, scratch, fit, number):
                    leader, weighed = 1 - leader, False
        if not weighed and best.timing_score > 0 and best.against == 0 and scratch.fits[leader].links:
            _refold(scratch, pulses, fold_for(index.modes[best.mode], scratch.survey.group_us))
            weigh(best, scratch, scratch.fits[leader], index.modes[best.mode])
            if (
                best.misfit == Misfit.SLIPS.value
                and best.against > CONVINCING
                and best.timing_score > 8 * PLAIN_SCORE
            ):
                _hold_phase(best, scratch, pulses, scratch.fits[1 - leader], index)
        _refold(scratch, pulses, scratch.survey.group_us)


@inner
def _trial_for(
    best: Record,
    lead: Record,
    count: int,
    entries: int,
    kinds: int,
    look: int,
    rank: float,
    top_rank: float,
    turn: int,
) -> tuple[int, float]:
    """On how many triggers to try a mode, and what it must gain on each. Under TRIAL, it is no rival."""
    plain, gain = _is_plain(best, lead), best.timing_score / count * (best.against < CONVINCING)
    if kinds == JITTERED:
        rival = (top_rank - rank) * count < JITTER_MARGIN and (rank > gain / 8 or not plain)
    else:
        least = max(RIVAL_RANKS[look] * top_rank, CHANCE_RANKS[look], gain / 2)
        rival = turn < MOST_TRIED and rank >= min(least, TWIN * top_rank if gain > 1 and turn else least)
        rival |= kinds == UNRANKED or (entries <= FEW_ENTRIES and not plain)
    if not rival:
        return TRIAL // 4, max(0.4 * gain, 0.0)
    if plain:
        return TRIAL, min(gain / 4, lead.least_gain - 0.1)
    if kinds & USUAL and (look or entries > FEW_ENTRIES) and rank < 2 * CHANCE_RANKS[QUICK]:
        return TRIAL * (1 + look), 0.0
    return TRIAL, -math.inf


@inner
def _is_plain(best: Record, fit: Record) -> bool:
    """Whether the leader fits so closely that no looser look, and no jittered mode, could beat it."""
    close = fit.link_var < (2.5 * DITHER * fit.pace_us) ** 2
    return bool(
        close and best.timing_score > PLAIN_SCORE and best.share > PLAIN_SHARE and best.against < CONVINCING
    )


@inner
def _take_best(entries: Records) -> tuple[int, float]:
    """The best ranked mode that is still due, and its rank."""
    chosen, best = NONE, -math.inf
    for place in range(len(entries)):
        if entries[place].rank > best:
            chosen, best = place, entries[place].rank
    if chosen == NONE:
        return NONE, best
    entries[chosen].rank = -math.inf
    return entries[chosen].mode, best


@inner
def _refold(scratch: Scratch, pulses: Pulses, group_us: float) -> None:
    if group_us != scratch.triggers.group_us:
        fold(scratch, pulses, group_us, EXCERPT)


@inner
def _fit(
    fit: Record,
    scratch: Scratch,
    pulses: Pulses,
    index: Index,
    number: int,
    way: int,
    trial: int,
    least_gain: float,
) -> None:
    mode = index.modes[number]
    _refold(scratch, pulses, fold_for(mode, scratch.survey.group_us))
    if mode.any_timing:
        fit_any_timing(fit, scratch.triggers, mode)
    else:
        fit_mode(fit, scratch, mode, index.levels[mode.first_level : mode.stop_level], way, trial, least_gain)


@inner
def _settle_close_race(best: Record, lead: Record, fit: Record, scratch: Scratch, modes: Records) -> None:
    """Between two modes that fit about equally, the score must not depend on where fitting stopped."""
    close = _is_plain(best, lead) and fit.links > 0 and fit.score > (1 - CLOSE_RACE) * best.timing_score
    if close and fold_for(modes[best.mode], scratch.survey.group_us) == scratch.triggers.group_us:
        converge(lead, scratch)
        converge(fit, scratch)
        gain = max(lead.score - best.timing_score, 0.0)
        best.score, best.timing_score = best.score + gain, best.timing_score + gain


@inner
def _hold_phase(best: Record, scratch: Scratch, pulses: Pulses, fit: Record, index: Index) -> None:
    """A path slips to take in the groups of a like radar. A mode that fits without that is accepted."""
    before = best.against, best.misfit, best.only_level
    best.against, fit.look = 0.0, RIGID
    _fit(fit, scratch, pulses, index, best.mode, 0, TRIAL, -math.inf)
    if fit.links > TRIAL and fit.heard > 1 - PLAIN_SHARE / 2:
        weigh(best, scratch, fit, index.modes[best.mode])
        if best.against < CONVINCING:
            best.share, best.rigid = fit.hits / scratch.triggers.count, True
            return
    best.against, best.misfit, best.only_level = before
