"""Evaluating on recorded trains: stored samples fold by fold, or a separate file."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from workbench.evaluation.folds import deal_folds
from workbench.evaluation.results import Result, summarise
from workbench.evaluation.trials import Examiner, Labelled, Lesson, Methods, Modes
from workbench.pri.estimation import estimate_modes
from workbench.progress import Progress, unwatched
from workbench.pulses import Ints, Trains

log = logging.getLogger(__name__)

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Material:
    """What a library knows. An emitter's label is its index in `names`, `modes` and `learned`."""

    names: Sequence[str]
    modes: Modes
    """Only those that do not come from the samples."""
    learned: Sequence[bool]
    """Whether the emitter also has modes estimated from its samples. Each split estimates them again."""
    samples: Labelled
    recordings: Ints
    """For each sample, a number that it shares with the others of its recording."""
    confirmed: Mask
    """For each sample, whether it is a model's own answer that a person confirmed."""
    top_up: Callable[[Modes, Mask], Labelled]
    """Given the modes and the samples that are taught, the simulated trains that training would add."""

    def lesson(self, taught: Mask, with_examples: bool) -> Lesson:
        """What training would have had if these were the only samples."""
        examples, modes = self.samples.take(taught), list(self.modes)
        for label in np.flatnonzero(self.learned):
            modes[label] = [*modes[label], *estimate_modes(examples.trains.take(examples.labels == label))]
        return Lesson(
            modes, Labelled.concat([examples, self.top_up(modes, taught)]) if with_examples else examples
        )


def evaluate_held_out(
    methods: Methods, material: Material, seed: int = 0, progress: Progress = unwatched
) -> list[Result]:
    """Test each sample once. Confirmed ones are reported apart: a model chose them, so they are easy."""
    folds = deal_folds(material.samples.labels, material.recordings, seed)
    tested = [folds == fold for fold in np.unique(folds)]
    examiner, contents = Examiner(methods, len(tested), progress), _contents(material.samples.trains)
    runs = []
    for test in tested:
        taught = ~np.isin(contents, contents[test])  # A copy of a test train is as bad as the train.
        runs.append(
            examiner.trial(material.lesson(taught, examiner.needs_examples), material.samples.take(test))
        )
    return [
        summarise(
            method,
            [run[method].take(part[test]) for run, test in zip(runs, tested, strict=True)],
            material.names,
            experiment,
        )
        for experiment, part in (("held-out", ~material.confirmed), ("confirmed", material.confirmed))
        if part.any()
        for method in methods
    ]


def evaluate_on(
    methods: Methods, material: Material, test: Labelled, progress: Progress = unwatched
) -> list[Result]:
    """Teach the whole library, but for any sample that is also a test train."""
    taught = ~np.isin(_contents(material.samples.trains), _contents(test.trains))
    if not taught.all():
        log.warning(f"Samples left out of training because they are also test trains: {np.sum(~taught):,}.")
    examiner = Examiner(methods, 1, progress)
    run = examiner.trial(material.lesson(taught, examiner.needs_examples), test)
    return [summarise(method, [run[method]], material.names, "test-file") for method in methods]


def _contents(trains: Trains) -> Ints:
    """A number for each train that its copies share, whatever their file or clock origin."""
    toas_ns = np.split(np.rint(trains.toa_us * 1000).astype(np.int64), trains.offsets[1:])[:-1]
    return np.frombuffer(
        b"".join(blake2b(toa_ns.tobytes(), digest_size=8).digest() for toa_ns in toas_ns), np.int64
    )
