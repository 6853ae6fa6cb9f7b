"""From findings to verdicts: whether the best emitter is the one, and how sure that is."""

import math
from typing import NamedTuple

import numpy as np

from workbench.matching.catalogue import Catalogue
from workbench.matching.coincidence import coincidence
from workbench.matching.findings import CHANCE_SCORE, CONVINCING, Misfit
from workbench.matching.remarks import notes_on
from workbench.pulses import Floats, Trains
from workbench.timing.records import Records
from workbench.timing.survey import FEWEST_TRIGGERS
from workbench.verdict import TIED, TOO_FEW, Verdict

LEAST_GAIN = 0.05  # For each trigger. Any smaller gain may come from a flaw in the model of clutter.
STRONG_SCORE = 60.0  # A weaker fit has few pulses to show a misfit with, so any misfit counts for more.
CLEAR_LEAD = 0.8  # The share of the likelihood that one emitter needs for a match.
MOST_COINCIDENCE = 0.14  # As from about 30 fixed PRIs, each with a tolerance of 1%.
UNSEEN = math.log(1e-3)  # The odds of a stranger against which there is no evidence at all.
STRANGERS = 0.25  # The odds, before a train is seen, that its radar is not in the library.

MISFITS = {
    Misfit.CARRIER: "The mode whose timing fits best has another RF.",
    Misfit.WIDTH: "The mode whose timing fits best has another PW.",
    Misfit.GROUP: "The pulses of each trigger are not the best mode's group.",
    Misfit.ENDLESS: "The best mode sends short bursts, and the train goes on for longer.",
    Misfit.TURNING: "The best mode sends bursts from a still antenna, and this one turns.",
    Misfit.SPEED: "The antenna turns far faster than the best mode's can.",
    Misfit.BANDWIDTH: "The mode whose timing fits best has another bandwidth.",
    Misfit.CLOCK: "The intervals are all longer, or all shorter, than the best mode allows.",
    Misfit.LEVEL: "Some intervals are steadily longer or shorter than the best mode's.",
    Misfit.JITTER: "The intervals scatter more, or less, than the best mode's.",
    Misfit.SLIPS: "The train keeps falling out of step with the best mode.",
    Misfit.UNUSED: "One of the best mode's intervals is never heard.",
    Misfit.PARTIAL: "The best mode explains only parts of the train.",
    Misfit.RIVAL: "A pattern that the library lacks explains the train better.",
}
NO_FIT = "No mode fits better than random pulses would."
TOO_BROAD = "The library covers so many PRIs that this could be a coincidence. RF or PW would confirm it."


class Judgement(NamedTuple):
    verdicts: list[Verdict]
    confidence: Floats
    """The chance that the first candidate is right, where a radar that the library lacks could be."""
    reasons: list[str | None]
    notes: list[list[str]]


def judge(findings: Records, trains: Trains, catalogue: Catalogue) -> Judgement:
    """Judge each row of findings."""
    best, chance_score = findings[:, 0], CHANCE_SCORE + math.log(max(len(catalogue.labels), 1)) / 2
    by_chance = coincidence(best, catalogue) if len(catalogue.labels) else np.zeros(len(best))
    against = best["against"] * STRONG_SCORE / best["timing_score"].clip(1, STRONG_SCORE)
    triggers, outside = best["explained"] / best["group_size"].clip(min=1), best["score"] < chance_score
    objections = {
        TOO_FEW: trains.lengths < FEWEST_TRIGGERS,
        NO_FIT: (best["timing_score"] < np.maximum(chance_score, LEAST_GAIN * best["triggers"]))
        | (triggers < FEWEST_TRIGGERS - 0.01),
        **{
            reason: (best["misfit"] == misfit) & (against >= CONVINCING) for misfit, reason in MISFITS.items()
        },
        TOO_BROAD: by_chance > MOST_COINCIDENCE,
    }
    objections[MISFITS[Misfit.CARRIER]] |= (
        outside & (against < CONVINCING) & (best["rf_score"] <= best["pw_score"])
    )
    objections[MISFITS[Misfit.WIDTH]] |= outside & (against < CONVINCING)
    unknown, lead = np.any(list(objections.values()), axis=0), _lead(findings["score"])
    objections[TIED] = lead < CLEAR_LEAD
    verdicts = np.where(unknown, "unknown", np.where(objections[TIED], "ambiguous", "match"))
    reasons, first = (
        [*objections, None],
        np.argmax([*objections.values(), np.ones(len(best), np.bool_)], axis=0),
    )

    log_odds = [
        chance_score - 2 - best["score"],
        UNSEEN * (1 - against / CONVINCING),
        UNSEEN / 2 - best["timing_score"] * 3 / STRONG_SCORE,
    ]
    odds = np.exp(np.minimum(log_odds, 100)).sum(axis=0) + STRANGERS * by_chance
    confidence = lead / (1 + np.where(unknown, np.maximum(odds, 9), odds))
    notes = notes_on(best, trains, unknown, catalogue)
    return Judgement(verdicts.tolist(), confidence, [reasons[each] for each in first.tolist()], notes)


def _lead(scores: Floats) -> Floats:
    """The first emitter's share of the likelihood of all the findings. 0 where there are none."""
    weights = np.exp(scores - scores[:, :1].clip(min=-1e300))
    return np.asarray(weights[:, 0] / weights.sum(axis=1).clip(min=1))
