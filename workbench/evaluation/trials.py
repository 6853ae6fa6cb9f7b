"""One trial: every method gets the same training set, and the same test."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.errors import WorkbenchError
from workbench.evaluation.results import Answers, Trial
from workbench.evaluation.stopwatch import Stopwatch
from workbench.plugin import NOBODY, Vectors
from workbench.plugin.pipeline import Pipeline
from workbench.plugin.predictions import MOST_CANDIDATES
from workbench.plugin.trained import Trained
from workbench.pri import Mode, Noise
from workbench.pri.simulation import simulate
from workbench.pulses import Ints, Trains
from workbench.runtime.progress import Progress

log = logging.getLogger(__name__)

Methods = Mapping[str, Pipeline]
"""What is compared, by the name to report."""
Modes = Sequence[Sequence[Mode]]
"""The modes of each emitter. An emitter's label is its index."""

TRAINS_AT_ONCE = 10_000  # Their histograms take 80 MB.
WARM_UP_EMITTERS, REHEARSED_TRAINS = 2, 10
PROBES = 40  # Test trains on which to find out which columns a method reads.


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


class TrainingSet(NamedTuple):
    """All that a method may learn from. Each takes the one part that it reads."""

    modes: Modes
    examples: Labelled
    simulated: int = 0
    """How many of the examples are no recorded samples."""


@dataclass
class TrialRunner:
    """Runs trials, and counts them off for whoever is watching. A method that fails is dropped."""

    methods: Methods
    trials: int
    progress: Progress
    _done: int = field(default=0, init=False)
    _rehearsed: set[str] = field(default_factory=set, init=False)

    @property
    def needs_examples(self) -> bool:
        return any(method.classifier.learns_from != "modes" for method in self.methods.values())

    @property
    def needs_modes(self) -> bool:
        return any(method.classifier.learns_from == "modes" for method in self.methods.values())

    def trial(self, training: TrainingSet, test: Labelled, train_names: Sequence[str]) -> dict[str, Trial]:
        trials, total = {}, self.trials * len(self.methods)
        for name, method in self.methods.items():
            self.progress(f"Evaluating {name}", self._done, total)
            if name not in self._rehearsed:
                self._rehearsed.add(name)
                _warm_up(method, training)
            try:
                trials[name] = _run_trial(name, method, training, test, np.array(train_names, str))
            except WorkbenchError as error:
                if len(self.methods) == 1:
                    raise
                log.warning("%s is left out. %s", name, error)
                self.methods = {other: each for other, each in self.methods.items() if other != name}
            self._done += 1
        self.progress("Evaluating", self._done, total)
        return trials


def times_alone(trains: Trains) -> Trains:
    return Trains(trains.toa_us, offsets=trains.offsets, origin_ns=trains.origin_ns)


def without_bands(modes: Modes) -> Modes:
    """Modes that say nothing of RF or PW, and so are simulated without them."""
    return [[mode.model_copy(update={"rf_mhz": (), "pw_us": ()}) for mode in own] for own in modes]


def _taught(name: str, method: Pipeline, training: TrainingSet) -> Trained:
    reads_modes = method.classifier.learns_from == "modes"
    mode_labels = np.repeat(np.arange(len(training.modes)), [len(modes) for modes in training.modes])
    if not len(mode_labels if reads_modes else training.examples.labels):
        raise WorkbenchError(
            f"{name} has nothing to learn from once the test trains are set aside. Add samples or modes."
        )
    if reads_modes:
        state = method.fit([mode for modes in training.modes for mode in modes], mode_labels)
        return Trained(method, state, np.unique(mode_labels))
    return Trained.on(method, *training.examples, lambda: dict(enumerate(training.modes)))


def _warm_up(method: Pipeline, training: TrainingSet) -> None:
    """Fit a small part of the training set, so that importing the method's libraries is not timed."""
    labels = training.examples.labels
    rows = [
        np.flatnonzero(labels == each)[:REHEARSED_TRAINS] for each in np.unique(labels)[:WARM_UP_EMITTERS]
    ]
    examples = training.examples.take(np.concatenate([labels[:0], *rows]))
    with suppress(WorkbenchError):  # It may need more. If it is broken, the trial will say so.
        _taught("", method, TrainingSet(training.modes[:WARM_UP_EMITTERS], examples))


def _run_trial(
    name: str, method: Pipeline, training: TrainingSet, test: Labelled, names: NDArray[np.str_]
) -> Trial:
    fitting, recognising, count = Stopwatch(), Stopwatch(), len(test.labels)
    with fitting.running():
        model = _taught(name, method, training)
    probes = test.trains.take(np.arange(0, count, count // PROBES + 1))
    model.predict(probes)  # Likewise for what it imports only to predict.

    parts = []
    for rows in np.split(np.arange(count), range(TRAINS_AT_ONCE, count, TRAINS_AT_ONCE)):
        trains = test.trains.take(rows)
        with recognising.running():
            own = model.unchecked(trains)
            given = model.checked(own, trains)
        ranking, first = (
            (_widened(own.labels, NOBODY), _widened(own.scores, np.nan)),
            _widened(given.labels, NOBODY),
        )
        verdicts = np.array(given.verdicts, str)
        parts.append(
            Answers(names[rows], test.labels[rows], *ranking, first[:, 0], verdicts, given.confidence)
        )
    reads_modes = method.classifier.learns_from == "modes"
    return Trial(
        Answers.concat(parts),
        fitting.seconds,
        recognising.seconds * 1e6 / count,
        "modes" if reads_modes else "trains",
        _columns_read(model, probes),
        _columns_checked(model, probes, training.modes),
        {
            "samples": 0 if reads_modes else len(training.examples.labels) - training.simulated,
            "simulated": 0 if reads_modes else training.simulated,
            "modes": sum(map(len, training.modes)) if reads_modes else 0,
        },
        {plugin.name: plugin.model_dump(mode="json") for plugin in method.plugins},
    )


def _widened(matrix: NDArray[Any], filling: float) -> NDArray[Any]:
    return np.hstack([matrix, np.full((len(matrix), MOST_CANDIDATES), filling)])[:, :MOST_CANDIDATES]


def _columns_read(model: Trained, probes: Trains) -> list[str]:
    """Found by trial, so that no plugin need declare them: those whose absence changes a feature or score."""

    def outcome(trains: Trains) -> NDArray[Any] | None:
        try:
            inputs = model.pipeline.inputs(trains)
            return inputs.values if isinstance(inputs, Vectors) else model.unchecked(trains).scores
        except WorkbenchError:  # It cannot do without.
            return None

    def matters(column: str) -> bool:
        absent: dict[str, Any] = {column: None}
        without = outcome(replace(probes, **absent))
        return whole is None or without is None or not np.array_equal(whole, without, equal_nan=True)

    whole = outcome(probes)
    return ["toa", *(column.partition("_")[0] for column in probes.measurements if matters(column))]


def _columns_checked(model: Trained, probes: Trains, modes: Modes) -> list[str]:
    if not (model.check and model.check.settings.open_set):
        return []
    bands = [column for column in ("rf_mhz", "pw_us") if model.check.settings.check_bands]
    stated = [column for column in bands if any(getattr(mode, column) for own in modes for mode in own)]
    return ["toa", *(column.partition("_")[0] for column in stated if column in probes.measurements)]
