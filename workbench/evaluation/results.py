"""What an evaluation gives: a record for each method under each condition."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.plugin import NOBODY
from workbench.pulses import Ints
from workbench.records import Record

STRANGER, AMBIGUOUS, UNKNOWN = "(stranger)", "(ambiguous)", "(unknown)"
Z_95 = 1.959964


@dataclass(slots=True)
class Result(Record):
    """How one method did on one set of test trains. Rates are from 0 to 1."""

    method: str
    experiment: str
    """held-out, confirmed, test-file, simulated, or the field of `Condition` that was swept."""
    value: float | None
    """Of the swept field."""
    trains: int
    strangers: int
    """Those of the trains whose emitter is not in the library. The next five fields leave them out."""
    accuracy: float | None
    """The best candidate was right, whatever the verdict. None if there were only strangers."""
    accuracy_low: float | None
    """With `accuracy_high`, the 95% Wilson interval."""
    accuracy_high: float | None
    unknown: float | None
    ambiguous: float | None
    false_match: float
    """The verdict was `match` and the name was wrong, among all trains. Any match of a stranger is."""
    fit_s: float
    """Extraction and fitting. Like the next, it is the median over folds or repeats."""
    recognize_us: float
    """For one train, extraction included."""
    confusion: dict[str, dict[str, int]]
    """Trains by their emitter or STRANGER, and then by the emitter matched, AMBIGUOUS or UNKNOWN."""
    figure: int | None = None
    """The figure of the paper that this reruns."""
    paper_reports: float | None = None
    """The accuracy that the paper's text gives for it."""

    def mistakes(self) -> list[tuple[str, str, int]]:
        """Each emitter, an answer that was not right for it, and how many trains got it. Commonest first."""
        cells = [(row, *cell) for row, answers in self.confusion.items() for cell in answers.items()]
        wrong = [cell for cell in cells if cell[1] != (UNKNOWN if cell[0] == STRANGER else cell[0])]
        return sorted(wrong, key=lambda cell: -cell[2])

    def confusion_matrix(self) -> tuple[list[str], list[str], Ints]:
        """The names of the rows and of the columns, and the counts. Right matches lie on the diagonal."""
        rows = sorted(self.confusion, key=lambda name: (name == STRANGER, name))
        columns = [name for name in rows if name != STRANGER]
        others = {name for answers in self.confusion.values() for name in answers}
        columns += [*sorted(others - {*columns, AMBIGUOUS, UNKNOWN}), AMBIGUOUS, UNKNOWN]
        counts = [[self.confusion[row].get(column, 0) for column in columns] for row in rows]
        return rows, columns, np.array(counts, np.int64)


class Answers(NamedTuple):
    """What one fitted method said of some test trains."""

    truth: Ints
    """NOBODY for a stranger."""
    best: Ints
    verdicts: NDArray[np.str_]
    fit_s: float
    recognize_us: float

    def take(self, chosen: NDArray[np.bool_]) -> "Answers":
        return self._replace(truth=self.truth[chosen], best=self.best[chosen], verdicts=self.verdicts[chosen])


def summarise(
    method: str, runs: Sequence[Answers], names: Sequence[str], experiment: str, value: float | None = None
) -> Result:
    """The answers of several folds or repeats, pooled. A label is an index into `names`."""
    truth = np.concatenate([run.truth for run in runs])
    best = np.concatenate([run.best for run in runs])
    verdicts = np.concatenate([run.verdicts for run in runs])
    known = truth != NOBODY
    right, total = known & (best == truth), int(known.sum())
    low, high = wilson_interval(int(right.sum()), total) if total else (None, None)

    def of_known(flags: NDArray[np.bool_]) -> float | None:
        return float(flags[known].mean()) if total else None

    return Result(
        method,
        experiment,
        value,
        trains=len(truth),
        strangers=len(truth) - total,
        accuracy=of_known(right),
        accuracy_low=low,
        accuracy_high=high,
        unknown=of_known(verdicts == "unknown"),
        ambiguous=of_known(verdicts == "ambiguous"),
        false_match=float(np.mean((verdicts == "match") & ~right)),
        fit_s=median(run.fit_s for run in runs),
        recognize_us=median(run.recognize_us for run in runs),
        confusion=_confusion(truth, best, verdicts, names),
    )


def wilson_interval(hits: int, total: int) -> tuple[float, float]:
    """95% bounds on a rate. Unlike ± two standard errors, they keep a width at 0% and 100%."""
    middle, scale = hits + Z_95**2 / 2, total + Z_95**2
    spread = Z_95 * math.sqrt(hits * (total - hits) / total + Z_95**2 / 4)
    rate = hits / total  # Rounding must not put it outside its own bounds.
    return min(max((middle - spread) / scale, 0.0), rate), max(min((middle + spread) / scale, 1.0), rate)


def _confusion(
    truth: Ints, best: Ints, verdicts: NDArray[np.str_], names: Sequence[str]
) -> dict[str, dict[str, int]]:
    confusion: dict[str, Counter[str]] = {}
    for actual, label, verdict in sorted(zip(truth.tolist(), best.tolist(), verdicts.tolist(), strict=True)):
        answer = {"ambiguous": AMBIGUOUS, "unknown": UNKNOWN}.get(verdict) or names[label]
        confusion.setdefault(STRANGER if actual == NOBODY else names[actual], Counter())[answer] += 1
    return {actual: dict(answers) for actual, answers in confusion.items()}
