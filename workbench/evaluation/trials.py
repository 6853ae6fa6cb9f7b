"""One trial: teach each method the same lesson, and set it the same test."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from workbench.errors import WorkbenchError
from workbench.evaluation.results import Answers
from workbench.plugin import NOBODY
from workbench.plugin.pipeline import Pipeline
from workbench.pri import Mode, Noise
from workbench.pri.simulation import simulate
from workbench.progress import Progress
from workbench.pulses import Ints, Trains

log = logging.getLogger(__name__)

Methods = Mapping[str, Pipeline]
"""What is compared, by the name to report."""
Modes = Sequence[Sequence[Mode]]
"""The modes of each emitter. An emitter's label is its index."""

TRAINS_AT_ONCE = 10_000  # Their histograms take 80 MB.


class Labelled(NamedTuple):
    trains: Trains
    labels: Ints
    """NOBODY for a stranger."""

    @classmethod
    def concat(cls, parts: Sequence["Labelled"]) -> Self:
        labels = np.concatenate([np.empty(0, np.int64), *(part.labels for part in parts)])
        return cls(Trains.concat([part.trains for part in parts]), labels)

    def take(self, chosen: ArrayLike) -> "Labelled":
        return Labelled(self.trains.take(chosen), self.labels[np.asarray(chosen)])


def simulated(modes: Sequence[Mode], label: int, count: int, noise: Noise, seed: tuple[int, ...]) -> Labelled:
    """`count` trains of one emitter, dealt evenly to its modes."""
    shares = [len(range(index, count, len(modes))) for index in range(min(len(modes), count))]
    batches = [
        simulate(modes[index], share, noise, (*seed, label, index)) for index, share in enumerate(shares)
    ]
    return Labelled(Trains.concat(batches), np.full(sum(shares), label))


class Lesson(NamedTuple):
    """All that a method may learn from. Each takes the one part that it reads."""

    modes: Modes
    examples: Labelled


@dataclass
class Examiner:
    """Runs trials, and counts them off for whoever is watching. A method that fails is dropped."""

    methods: Methods
    trials: int
    progress: Progress
    _done: int = field(default=0, init=False)

    @property
    def needs_examples(self) -> bool:
        return any(method.classifier.learns_from != "modes" for method in self.methods.values())

    @property
    def needs_modes(self) -> bool:
        return any(method.classifier.learns_from == "modes" for method in self.methods.values())

    def trial(self, lesson: Lesson, test: Labelled) -> dict[str, Answers]:
        answers, total = {}, self.trials * len(self.methods)
        for name, method in self.methods.items():
            self.progress("Evaluating", self._done, total)
            try:
                answers[name] = _examine(name, method, lesson, test)
            except WorkbenchError as error:
                if len(self.methods) == 1:
                    raise
                log.warning("%s is left out. %s", name, error)
                self.methods = {other: each for other, each in self.methods.items() if other != name}
            self._done += 1
        self.progress("Evaluating", self._done, total)
        return answers


def _examine(name: str, method: Pipeline, lesson: Lesson, test: Labelled) -> Answers:
    reads_modes, start = method.classifier.learns_from == "modes", perf_counter()
    mode_labels = np.repeat(np.arange(len(lesson.modes)), [len(modes) for modes in lesson.modes])
    labels = mode_labels if reads_modes else lesson.examples.labels
    if not len(labels):
        raise WorkbenchError(
            f"{name} has nothing to learn from once the test trains are set aside. Add samples or modes."
        )
    modes = [mode for modes in lesson.modes for mode in modes]
    state = method.fit(modes if reads_modes else method.inputs(lesson.examples.trains), labels)
    fit_s = perf_counter() - start

    method.predict(state, test.trains.take([0]), labels)  # So that compiling and importing are not timed.
    best, verdicts, seconds = np.full(len(test.labels), NOBODY), [], 0.0
    for rows in np.split(np.arange(len(best)), range(TRAINS_AT_ONCE, len(best), TRAINS_AT_ONCE)):
        trains, start = test.trains.take(rows), perf_counter()
        predictions = method.predict(state, trains, labels)
        seconds += perf_counter() - start
        best[rows] = predictions.labels[:, :1].max(axis=1, initial=NOBODY)
        verdicts += list(predictions.verdicts)
    return Answers(test.labels, best, np.array(verdicts), fit_s, seconds * 1e6 / len(best))
