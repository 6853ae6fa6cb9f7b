"""Which trains `evaluate` teaches and tests: simulated ones, the samples, or files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from workbench.errors import WorkbenchError
from workbench.evaluation import Condition, Result
from workbench.evaluation.held_out import evaluate_held_out, evaluate_on
from workbench.evaluation.sweeps import evaluate_simulated, sweep_points
from workbench.evaluation.trials import Methods, times_alone, without_bands
from workbench.intake.intercepts import Intercepts
from workbench.library.comparing.inputs import (
    dataset_in,
    dataset_of,
    labelled_test,
    labelled_with_text,
    modes_in,
)
from workbench.library.comparing.options import (
    OF_SAMPLES,
    WITHOUT_TEST,
    WITHOUT_TRAIN,
    allow_only,
    check_seed,
)
from workbench.library.keywords import Pulses
from workbench.library.sources import read_pulses
from workbench.library.training.labelling import with_labels
from workbench.library.training.training_set import check_top_up
from workbench.library.workspace import Workspace
from workbench.reading import Reading, TableReading
from workbench.store import samples

Experiment = Callable[[Methods, Mapping[str, Sequence[Any]]], list[Result]]


def experiment_for(
    workspace: Workspace, swept: bool, *, times_only: bool = False, repeats: int, seed: int, **options: Any
) -> Experiment:
    """A function that tests methods, along any sweeps of the conditions."""
    check_seed(seed)
    condition = {name: options.pop(name) for name in Condition.model_fields if name in options}
    brought = options.keys() & {"train", "test"}
    if brought and (swept or condition):
        raise WorkbenchError(f"Evaluate either on a {max(brought)} file or on simulated trains, not both.")
    if brought or (not (swept or condition) and has_samples(workspace)):
        return _recorded_experiment(workspace, times_only, repeats, seed, **options)
    allow_only(
        options,
        (),
        WITHOUT_TEST if options.keys().isdisjoint(OF_SAMPLES) else "with simulated trains",
    )
    with workspace.database.reading() as db:
        names, stated = modes_in(db)
    modes, base = without_bands(stated) if times_only else stated, Condition().changed(**condition)
    return lambda methods, sweeps: _under(
        evaluate_simulated(
            methods, names, modes, sweep_points(base, sweeps), repeats, seed, workspace.progress
        ),
        times_only=times_only,
    )


def _recorded_experiment(
    workspace: Workspace,
    times_only: bool,
    repeats: int,
    seed: int,
    *,
    train: Pulses = None,
    test: Pulses = None,
    folds: int | Sequence[Any] | None = None,
    top_up: int | None = None,
    **options: Any,
) -> Experiment:

    def read(pulses: Pulses, labels: str) -> list[Intercepts]:
        return with_labels(
            read_pulses(workspace, pulses, cast(Reading, reading), labelled=True), options.get(labels)
        )

    reading = {name: value for name, value in options.items() if name in TableReading.__optional_keys__}
    given = {"labels": test, "train_labels": train} | dict.fromkeys(reading, test if train is None else train)
    for name in options:
        if given.get(name) is None:
            allow_only([name], (), WITHOUT_TRAIN if name == "train_labels" else WITHOUT_TEST)
    check_top_up(top_up or 0)
    if train is None:
        with workspace.database.reading() as db:
            dataset, source = dataset_in(db, seed, top_up), workspace.database.name
    else:
        taught = read(train, "train_labels")
        as_text = labelled_with_text(train, options.get("train_labels"), taught)
        dataset, source = dataset_of(taught, seed, top_up, as_text), taught[0].source
    dataset = dataset.times_alone() if times_only else dataset
    about = {"train": source, "times_only": times_only}
    if test is None:
        return lambda methods, _: _under(
            evaluate_held_out(methods, dataset, workspace.progress, folds, repeats), **about
        )
    allow_only(["folds"] * (folds is not None) + ["repeats"] * (repeats != 1), (), "with a test file")
    batches = read(test, "labels")
    tested = labelled_test(batches, dataset.names, "the library" if train is None else "the training set")
    tested = tested._replace(trains=times_alone(tested.trains)) if times_only else tested
    called, about["test"] = [name for each in batches for name in each.names], batches[0].source
    return lambda methods, _: _under(
        evaluate_on(methods, dataset, tested, called, workspace.progress), **about
    )


def has_samples(workspace: Workspace) -> bool:
    with workspace.database.reading() as db:
        return bool(samples.trains_in_use(db))


def _under(results: list[Result], **conditions: Any) -> list[Result]:
    return [replace(each, conditions=each.conditions | conditions) for each in results]
