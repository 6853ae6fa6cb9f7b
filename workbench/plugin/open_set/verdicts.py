"""From a classifier's answers to those that are given out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.plugin.open_set import LIKENESS, ModesByLabel, OpenSet
from workbench.plugin.open_set.bands import Bands
from workbench.plugin.open_set.comparing import FEWEST_PAIRS, compare
from workbench.plugin.open_set.templates import Templates
from workbench.plugin.predictions import NOBODY, Predictions
from workbench.pulses import Flags, Floats, Ints, Trains
from workbench.verdict import TIED, TOO_FEW

SURE = 0.9  # If a classifier is this confident and its first candidate fits, the others are not examined.
CLEAR = 0.8  # Less confident than this, it must not choose among candidates that all fit.
# The log-odds of a known radar against a stranger rise in a line with likeness. benchmarks/open_set.py
# shows how well that holds where a fifth of the trains are strangers.
EVEN_LIKENESS, LOG_ODDS_PER_LIKENESS = 0.82, 38.0
REFUSED_CHANCE = 0.1  # Scales the confidence of a train that was refused, and so keeps the order among them.

OUT_OF_BAND = "The emitter that fits best has another RF or PW."
UNLIKE = "The timing is unlike that of the candidates' training trains."
RANDOM = "The timing fits the candidates no better than random pulses would."
OVERRULED = {
    True: "The classifier's first choice has another RF or PW, and was ruled out.",
    False: "The timing is unlike that of the classifier's first choice, which was ruled out.",
}


class Findings(NamedTuple):
    """What the check found. Each has a row for each train, and a column for each candidate."""

    out_of_band: Flags
    likeness: Floats
    """NaN if it was not examined."""
    beats_chance: Flags
    fits: Flags


@dataclass(frozen=True)
class Check:
    """The open-set check of one model."""

    settings: OpenSet
    templates: Templates
    modes: ModesByLabel

    def __call__(self, said: Predictions, trains: Trains) -> Predictions:
        """The answers without the candidates that are ruled out. An `unknown` keeps them all, to be shown."""
        if not (said.labels.size and self.settings.open_set):
            return said
        verdicts = np.array(said.verdicts, object)
        matched, refused = verdicts == "match", verdicts == "unknown"
        found = self._examine(said, trains, first_is_enough=refused | (matched & (said.confidence >= SURE)))

        rows, best = np.arange(len(said)), found.fits.argmax(axis=1)
        unknown = refused | ~found.fits[rows, best]
        best[unknown] = 0
        others = (said.labels != NOBODY) & (said.labels != said.labels[rows, best, None])
        rivals = (others & found.fits).sum(axis=1)
        # What remains is named if the classifier itself preferred it clearly, or if nothing else remains.
        last_standing = (rivals == 0) & others.any(axis=1) & ~unknown
        preferred = matched & (best == 0) & ~((rivals > 0) & (said.confidence < CLEAR))
        tied = ~(unknown | preferred | last_standing)
        verdicts[:], verdicts[tied], verdicts[unknown] = "match", "ambiguous", "unknown"

        reasons = np.array(said.reasons, object)
        reasons[~tied & ~refused] = None
        reasons[tied & matched] = TIED
        reasons[unknown & ~refused] = _why_unknown(found, trains.lengths)[unknown & ~refused]

        # P(the first candidate sent it) = P(it did | a candidate did) × P(a candidate did).
        among_known = np.where((best == 0) & ~np.isnan(said.confidence), said.confidence, 1 / (1 + rivals))
        examined = ~np.isnan(found.likeness)
        among_known[last_standing & (examined | found.out_of_band | ~others).all(axis=1)] = 1
        confidence = among_known * _chance_of_known(found.likeness[rows, best])
        confidence[unknown] *= REFUSED_CHANCE * found.beats_chance[unknown, 0]
        confidence[said.labels[:, 0] == NOBODY] = np.nan

        checked = replace(
            said,
            verdicts=verdicts.tolist(),
            confidence=confidence,
            reasons=reasons.tolist(),
            evidence={**said.evidence, LIKENESS: found.likeness},
            notes=_notes(said, found, best),
        )
        ahead = np.arange(said.labels.shape[1]) < best[:, None]
        return _without(checked, ahead | (tied[:, None] & ~found.fits))

    def _examine(self, said: Predictions, trains: Trains, first_is_enough: Flags) -> Findings:
        candidates = np.where(said.labels == NOBODY, NOBODY, self.templates.labels.searchsorted(said.labels))
        out_of_band = np.zeros(candidates.shape, np.bool_)
        if self.settings.check_bands and (trains.rf_mhz is not None or trains.pw_us is not None):
            out_of_band = self._bands.contradicted(trains, candidates)
            candidates[out_of_band] = NOBODY
        limit = self.settings.min_likeness
        enough = np.where(first_is_enough, limit, np.inf)
        likeness, beats_chance = compare(self.templates, trains, candidates, enough)
        return Findings(out_of_band, likeness, beats_chance, beats_chance & (likeness >= limit))

    @cached_property
    def _bands(self) -> Bands:
        return Bands.of(self.templates.labels, self.modes())


def _why_unknown(found: Findings, pulses: Ints) -> NDArray[np.object_]:
    cases = [pulses < FEWEST_PAIRS + 2, found.out_of_band[:, 0], found.beats_chance.any(axis=1)]
    return np.array([TOO_FEW, OUT_OF_BAND, UNLIKE, RANDOM], object).take(np.select(cases, [0, 1, 2], 3))


def _chance_of_known(likeness: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(LOG_ODDS_PER_LIKENESS * (EVEN_LIKENESS - np.nan_to_num(likeness)))))


def _notes(said: Predictions, found: Findings, best: Ints) -> Any:
    if not best.any():
        return said.notes
    notes = list(said.notes or [()] * len(said))
    for row in np.flatnonzero(best).tolist():
        notes[row] = [*notes[row], OVERRULED[bool(found.out_of_band[row, 0])]]
    return notes


def _without(said: Predictions, dropped: Flags) -> Predictions:
    """Each row without these candidates. The others move up."""
    if not dropped.any():
        return said
    rows = np.flatnonzero(dropped.any(axis=1))
    order = dropped[rows].argsort(axis=1, kind="stable")

    def closed_up(matrix: NDArray[Any], filling: float) -> NDArray[Any]:
        closed = np.where(dropped, filling, matrix)
        closed[rows] = np.take_along_axis(closed[rows], order, axis=1)
        return closed

    return replace(
        said,
        labels=closed_up(said.labels, NOBODY),
        scores=closed_up(said.scores, np.nan),
        modes=None if said.modes is None else closed_up(said.modes, NOBODY),
        evidence={name: closed_up(figures, np.nan) for name, figures in said.evidence.items()},
    )
