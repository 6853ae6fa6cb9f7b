"""From findings to verdicts: whether the best mode is good enough, and how sure that is."""

import math
from typing import NamedTuple

import numpy as np

from workbench.pri.likelihood.catalogue import Catalogue
from workbench.pri.likelihood.records import NONE, Misfit, Records
from workbench.pulses import Floats, Ints
from workbench.verdict import Verdict

FEWEST_EXPLAINED = 5
CHANCE_SCORE = 7.0  # With half the log of the library's size, what random pulses hardly ever reach.
CLEAR_LEAD = 0.8  # The share of the likelihood that one emitter needs for a match.
STRANGER_CHANCE = 0.002  # That an unregistered radar passes every check.
BROAD_CHANCE = 0.07  # A mode into whose ranges more strangers fall needs RF or PW to agree,
BAND_EVIDENCE = 1.0  # with at least this score.
PRI_SPAN = 3.0  # The natural log of the range of common PRIs,
LEVEL_SPAN = 1.5  # and of the range of one radar's levels.
DWELL_CHANCE = 0.3  # That a stranger holds its levels for about the stated counts.

MISFITS = {
    Misfit.OUT_OF_BAND: "The mode whose timing fits best has another RF or PW.",
    Misfit.SPARSE: "The best mode explains too few of the pulses, or expects far more.",
    Misfit.PARTIAL: "The best mode explains only parts of the train.",
    Misfit.SLIPS: "The train keeps falling out of step with the best mode.",
    Misfit.UNEVEN: "Some pulses of the best mode's cycle are missing too often for chance.",
    Misfit.EXTRA_PULSES: "The train has regular pulses that the best mode does not send.",
    Misfit.OTHER_LEVELS: "Some intervals are steadily longer or shorter than the best mode's.",
    Misfit.TOO_REGULAR: "The train is more regular than the best mode.",
    Misfit.OTHER_JITTER: "Another mean interval or jitter fits better than the best mode's.",
}
TOO_FEW = "There are too few pulses to go on."
NO_FIT = "No mode fits better than random pulses would."
TOO_BROAD = "The best mode's range is so broad that it needs RF or PW to confirm it."
TIED = "Several emitters fit about equally well."


class Judgement(NamedTuple):
    verdicts: list[Verdict]
    confidence: Floats
    reasons: list[str | None]


def judge(findings: Records, pulses: Ints, catalogue: Catalogue, labels: Ints) -> Judgement:
    """Judge each row of findings. `pulses` counts each train's, and `labels` gives each mode's emitter."""
    best, chance_score = findings[:, 0], CHANCE_SCORE + math.log(max(len(labels), 1)) / 2
    confirmed = best["rf_score"] + best["pw_score"] > BAND_EVIDENCE
    doubts = {
        TOO_FEW: pulses < FEWEST_EXPLAINED,
        NO_FIT: (best["timing_score"] < chance_score) | (best["explained"] < FEWEST_EXPLAINED),
        **{reason: best["misfit"] == misfit for misfit, reason in MISFITS.items()},
        TOO_BROAD: np.append(broad_modes(catalogue), False)[best["mode"]] & ~confirmed,
    }
    doubts[MISFITS[Misfit.OUT_OF_BAND]] |= best["score"] < np.minimum(best["timing_score"], chance_score)
    unknown = np.any(list(doubts.values()), axis=0)
    lead = _lead(findings, np.append(labels, NONE)[findings["mode"]])
    doubts[TIED] = lead < CLEAR_LEAD

    real = 1 / (1 + np.exp(np.minimum(chance_score - 3 - best["score"], 700)))
    confidence = lead * real * np.where(unknown, STRANGER_CHANCE, 1 - STRANGER_CHANCE)
    verdicts = np.where(unknown, "unknown", np.where(doubts[TIED], "ambiguous", "match"))
    first_doubt = np.argmax([*doubts.values(), np.ones(len(best), np.bool_)], axis=0)
    reasons = [*doubts, None]
    return Judgement(verdicts.tolist(), confidence, [reasons[doubt] for doubt in first_doubt.tolist()])


def _lead(findings: Records, labels: Ints) -> Floats:
    """The first emitter's share of the likelihood of all the findings. 0 where there are none."""
    weights = np.exp(findings["score"] - findings["score"][:, :1].clip(min=-1e300))
    return np.asarray((weights * (labels == labels[:, :1])).sum(axis=1) / weights.sum(axis=1).clip(min=1))


def broad_modes(catalogue: Catalogue) -> Records:
    """Whether strangers often fall inside each mode's ranges."""
    starts, counts = catalogue.level_offsets[:-1], np.diff(catalogue.level_offsets)
    low_us, high_us = catalogue.levels_us.T
    widths = np.log(high_us / low_us) + 2 * np.repeat(catalogue.traits[:, 1], counts)
    narrowest = np.minimum.reduceat(widths, starts)
    # Ranges that all overlap hold any fixed PRI in the overlap. Otherwise each level must be met in turn.
    apart = np.maximum.reduceat(low_us, starts) > np.minimum.reduceat(high_us, starts)
    chances = np.minimum(widths / LEVEL_SPAN, 1) * np.where(catalogue.repeats[:, 0] > 1, DWELL_CHANCE, 1)
    each_met = np.multiply.reduceat(chances, starts) * LEVEL_SPAN
    return np.asarray(np.where(apart, each_met, narrowest) / PRI_SPAN > BROAD_CHANCE)
