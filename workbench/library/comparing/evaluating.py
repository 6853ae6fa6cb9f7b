"""Comparing methods on trains, on recordings, or in the paper's experiments."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from workbench.errors import Message, Option, WorkbenchError, no_such
from workbench.library.comparing.options import (
    OF_RECORDINGS,
    PAPER_OPTIONS,
    WITHOUT_TEST,
    Names,
    Pairs,
    Sweeps,
    allow_only,
    as_list,
    check_seed,
    option_of,
    sweeps_of,
)
from workbench.library.keywords import Pulses, in_python_spelling
from workbench.library.record_list import RecordList
from workbench.library.training.models import list_models
from workbench.library.workspace import Workspace
from workbench.reading import TableReading

if TYPE_CHECKING:
    from workbench.evaluation import RecordingResult, Result
    from workbench.library.options import RecordingTrials, Trials

DEFAULT_PAIRS = ("pri-match", "mean-shift:interval-tree")


def evaluate(
    workspace: Workspace,
    pairs: Pairs = (),
    *,
    train: Pulses = None,
    test: Pulses = None,
    folds: int | Sequence[Any] | None = None,
    top_up: int | None = None,
    sweeps: Sweeps | None = None,
    condition: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    times_only: bool = False,
    repeats: int = 1,
    seed: int = 0,
    **keywords: Unpack[Trials],
) -> RecordList[Any]:
    """How well each pair, such as "histogram:svm" or "pri-match", names trains that it was not taught.

    They are those of `test`, with its `labels` if it has none; or simulated, if a condition such as
    `missing=0.3` is given or swept, or there are no samples; or else the samples, held out in turn.
    `train`, with its `train_labels` if it has none, is taught in place of the library. `folds` is a
    count, or each train's fold. `top_up` adds simulated trains to an emitter with fewer samples.

    It takes every option of the command. With `deinterleaver` or `seconds` it is `evaluate_recordings`,
    and with `paper=True` it is `evaluate_paper`.
    """
    given = {"pairs": pairs or None, "test": test, "sweeps": sweeps or None, "settings": settings or None}
    given |= {"train": train, "folds": folds, "top_up": top_up}
    more = {"deinterleaver": "deinterleavers", "pair": "pairs", "sweep": "sweeps", "figure": "figures"}
    options = in_python_spelling(keywords, more, beside={**(condition or {}), **given})
    options |= {"repeats": repeats, "seed": seed} | ({"times_only": True} if times_only else {})
    if options.pop("paper", False):
        allow_only(options, PAPER_OPTIONS, Message("with %s, which sets its own trains", Option("--paper")))
        return evaluate_paper(workspace, **options)
    for name in options.keys() & {"figures", "without"}:
        raise WorkbenchError(Message("%s needs %s.", option_of(name), Option("--paper")))
    if options.keys() & {*OF_RECORDINGS} or sweeps_of(options.get("sweeps")).keys() & {*OF_RECORDINGS}:
        return evaluate_recordings(workspace, **options)
    return RecordList(_evaluate_trains(workspace, **options))


def compare_models(
    workspace: Workspace, *, held_out: bool = False, sweeps: Sweeps | None = None
) -> list[Result]:
    """Each is taught afresh, and tested on the same simulated trains, or on `held_out` samples."""
    from workbench.evaluation import Condition
    from workbench.library.comparing.experiments import has_samples

    if held_out and not has_samples(workspace):
        raise WorkbenchError("The library has no samples to hold out. Add some, or test on simulated trains.")
    simulated = None if held_out or sweeps else {"missing": Condition().missing}
    results = []
    for model in list_models(workspace):
        pair = ":".join(filter(None, (model.extractor, model.classifier)))
        settings = {
            f"{plugin}.{name}": value for plugin, own in model.settings.items() for name, value in own.items()
        }
        found = evaluate(workspace, pair, settings=settings, sweeps=sweeps, condition=simulated)
        results += [replace(each, method=model.name) for each in found]
    return results


def evaluate_paper(
    workspace: Workspace,
    pairs: Pairs = (),
    *,
    figures: int | Sequence[int] = (),
    without: Names = (),
    samples: int | None = None,
    tests: int | None = None,
    settings: Mapping[str, Any] | None = None,
    repeats: int = 1,
    seed: int = 0,
) -> RecordList[Result]:
    """The paper's experiments (figures 4 to 8), with these pairs beside its methods. Needs no data.

    `without` leaves methods out. `samples` and `tests` are the trains of each radar: 500 and 200.
    """
    from workbench.evaluation.pairs import methods_of, pairs_of
    from workbench.evaluation.paper import paper_pairs, rerun_paper

    check_seed(seed)
    added = {pair.name: pair for pair in pairs_of(workspace.plugins, pairs)}
    methods = methods_of(workspace.plugins, {**paper_pairs(as_list(without)), **added}, settings or {})
    chosen = [figures] if isinstance(figures, int) else figures
    return RecordList(
        rerun_paper(methods, chosen, repeats, seed, workspace.progress, samples=samples, tests=tests)
    )


def evaluate_recordings(
    workspace: Workspace,
    deinterleavers: Pairs = (),
    pairs: Pairs = (),
    *,
    test: Pulses = None,
    truth: Pulses = None,
    sweeps: Sweeps | None = None,
    settings: Mapping[str, Any] | None = None,
    times_only: bool = False,
    repeats: int = 1,
    seed: int = 0,
    **keywords: Unpack[RecordingTrials],
) -> RecordList[RecordingResult]:
    """How well each deinterleaver splits a recording, and how well `recognize` then does with each pair.

    The recording is `test`, whose own columns or `truth` say who sent each pulse. Or `repeats` of them
    are simulated, with the options of `simulate_recording`.
    """
    from workbench.evaluation.pairs import pairs_of
    from workbench.library.comparing import recordings
    from workbench.library.comparing.pipelines import SIMULATION, compare

    check_seed(seed)
    options, swept = in_python_spelling(keywords), sweeps_of(sweeps)
    source: recordings.Source
    if test is None:
        allow_only(options, SIMULATION, "with simulated recordings")
        allow_only({"truth": truth} if truth is not None else {}, (), WITHOUT_TEST)
        source = recordings.Simulated(workspace, options, repeats, seed)
    else:
        unused = {name: 1 for name in SIMULATION if name in swept}
        unused |= {name: 1 for name, given in (("repeats", repeats != 1), ("seed", seed)) if given}
        allow_only(options | unused, TableReading.__optional_keys__, "with a test file")
        source = recordings.Recorded(workspace, test, truth, options)
    splitting, naming = (pairs_of(workspace.plugins, each) for each in (deinterleavers, pairs))
    return RecordList(compare(workspace, source, splitting, naming, settings or {}, swept, times_only))


def _evaluate_trains(
    workspace: Workspace,
    *,
    pairs: Pairs = DEFAULT_PAIRS,
    sweeps: Sweeps | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> list[Result]:
    from workbench.evaluation import Condition
    from workbench.evaluation.pairs import methods_of, pairs_of, variants_of
    from workbench.library.comparing.experiments import experiment_for

    pairs, settings, swept = pairs_of(workspace.plugins, pairs), settings or {}, sweeps_of(sweeps)
    methods = methods_of(workspace.plugins, pairs, settings)
    of_conditions = {name: swept.pop(name) for name in [*swept] if name in Condition.model_fields}
    known = {*Condition.model_fields, *(name for each in methods.values() for name in each.setting_names)}
    for name in swept.keys() - known:
        raise no_such("condition or setting", name, known)
    for name in of_conditions.keys() & options.keys():
        raise WorkbenchError(Message("%s is both set and swept.", option_of(name)), "Leave one out.")
    variants = variants_of(workspace.plugins, pairs, settings, swept)
    experiment = experiment_for(workspace, bool(of_conditions), **options)

    results = experiment(methods, of_conditions) if of_conditions or not variants else []
    distinct = {each.key: each for each in variants}.values()
    names = {each.key: f"{each.method},{each.setting}={each.value}" for each in distinct}
    found = experiment({names[each.key]: each.pipeline for each in distinct}, {}) if variants else []
    return results + [
        replace(
            result,
            method=each.method,
            experiment=each.setting + " (confirmed)" * (result.experiment == "confirmed"),
            value=each.value,
        )
        for each in variants
        for result in found
        if result.method == names[each.key]
    ]
