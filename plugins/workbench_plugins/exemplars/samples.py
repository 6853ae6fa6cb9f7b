"""Labelled vectors as one matrix with no holes, and the answers that a classifier's scores lead to."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from workbench.plugin import NOBODY, Predictions, State, Vectors
from workbench.plugin.predictions import MOST_CANDIDATES
from workbench.pulses import Floats, Ints, offsets_of
from workbench.verdict import Verdict
from workbench_plugins.exemplars.order import canonical_order, places_in_class
from workbench_plugins.exemplars.reach import ByPeaks, ByValues, Flags, Judge
from workbench_plugins.exemplars.rows import Rows, blocks, fill_missing, scaled, value_ranges

MOST_A_CLASS = 2000  # More samples of one emitter add time and memory, and no accuracy worth having.
FEWEST_BINS = 10  # A shorter vector is not taken for a histogram.
CLEAR_ODDS = 1.25  # The best emitter must be this many times as likely as the next.

ANSWERS: list[tuple[Verdict, str | None]] = [
    ("unknown", "too little to go on"),
    ("unknown", "unlike the samples of any emitter"),
    ("ambiguous", "several emitters fit about equally"),
    ("match", None),
]


@dataclass(frozen=True, eq=False)
class Exemplars:
    """The samples that a model keeps, class by class."""

    labels: Ints
    """The label of each class."""
    offsets: Ints
    """Class c is `rows[offsets[c]:offsets[c + 1]]`."""
    rows: Rows
    lows: Floats
    spans: Floats
    """A row is (vector − lows) / spans."""
    histograms: bool
    """Whether the vectors are many shares, each from 0 to 1."""
    reach: Floats
    """For each class, what its judge allows."""

    @classmethod
    def learn(cls, vectors: Vectors, labels: Ints) -> Self:
        """Keep the samples that have any feature.

        A feature whose range exceeds 1 is scaled to 0..1, so that µs and MHz weigh alike. A narrower one
        is a share, such as a histogram's bin, and stretching it would magnify noise.
        """
        if not (informative := _informative(vectors)).all():
            vectors, labels = vectors.take(informative), labels[informative]
        order = canonical_order(vectors, labels)
        order = order[places_in_class(labels[order]) < MOST_A_CLASS]
        classes, sizes = np.unique(labels[order], return_counts=True)
        matrix = vectors.padded()
        lows, spans = value_ranges(matrix)
        histograms = bool(len(lows) >= FEWEST_BINS and lows.min() >= 0 and (lows + spans).max() <= 1)
        rows = scaled(matrix, lows, spans.clip(min=1))[order]
        fill_missing(rows, rows)
        kept = cls(classes, offsets_of(sizes), rows, lows, spans.clip(min=1), histograms, np.empty(0))
        return replace(kept, reach=np.array([kept._judge.reach(kept._own(c)) for c in range(len(classes))]))

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(**{field.name: state[field.name] for field in fields(cls)})

    def as_state(self) -> State:
        return dict(vars(self))

    def __str__(self) -> str:
        return f"{len(self.rows):,} samples of {len(self.labels):,} emitters"

    def answer(self, vectors: Vectors, score: Callable[[Rows, Ints], Floats]) -> Predictions:
        """The predictions that follow from a classifier's scores.

        `score(rows, which)` gives each class's log-odds for the vectors numbered `which`, a block at a time.
        A train is unknown if it is out of the best class's reach, or its vector is longer than any sample's.
        """
        count, kept = len(vectors), min(len(self.labels), MOST_CANDIDATES)
        labels, scores = np.full((count, MOST_CANDIDATES), NOBODY), np.full((count, MOST_CANDIDATES), np.nan)
        confidence, strange = np.full(count, np.nan), vectors.lengths > len(self.lows)
        usable = np.flatnonzero(_informative(vectors) & (kept > 0))
        for block in blocks(len(usable), max(self.rows.shape)):
            which = usable[block]
            matrix = vectors.take(which).padded(len(self.lows))
            rows = scaled(matrix, self.lows, self.spans)
            fill_missing(rows, self.rows)
            odds = score(rows, which)
            best = np.argsort(-odds, axis=1, kind="stable")[:, :kept]
            labels[which, :kept], scores[which, :kept] = self.labels[best], np.take_along_axis(odds, best, 1)
            confidence[which] = 1 / np.exp(odds - odds.max(axis=1, keepdims=True)).sum(axis=1)
            strange[which] |= self._out_of_reach(matrix, best[:, 0])
        confidence[strange] = np.nan
        close = scores[:, 0] - scores[:, 1] < np.log(CLEAR_ODDS)
        cases = np.select([labels[:, 0] == NOBODY, strange, close], [0, 1, 2], 3).tolist()
        verdicts, reasons = [ANSWERS[case][0] for case in cases], [ANSWERS[case][1] for case in cases]
        return Predictions(labels, scores, verdicts, confidence, reasons)

    @property
    def _judge(self) -> Judge:
        return ByPeaks() if self.histograms else ByValues()

    def _own(self, each: int) -> Floats:
        """The samples of one class, in the extractor's units."""
        return self.rows[self.offsets[each] : self.offsets[each + 1]] * self.spans + self.lows

    def _out_of_reach(self, matrix: Floats, classes: Ints) -> Flags:
        beyond = np.empty(len(matrix), bool)
        for each in np.unique(classes):
            chosen = classes == each
            beyond[chosen] = self._judge.beyond(self._own(each), self.reach[each], matrix[chosen])
        return beyond


def _informative(vectors: Vectors) -> Flags:
    """Which vectors are not empty, all NaN, or a histogram of nothing."""

    def any_in_each(flags: Flags) -> Flags:
        return np.logical_or.reduceat(np.append(flags, False), vectors.offsets[:-1]) & (vectors.lengths > 0)

    measured = ~np.isnan(vectors.values)
    counted = any_in_each(measured & (vectors.values != 0))
    return np.where(vectors.lengths >= FEWEST_BINS, counted, any_in_each(measured))
