"""The `evaluate` methods: what they take, and which experiment that makes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from workbench.errors import WorkbenchError, no_such
from workbench.library.analysis.simulating import SimulationMethods
from workbench.library.base import Pulses, Reading, TableReading
from workbench.library.keywords import in_python_spelling
from workbench.library.record_list import RecordList
from workbench.library.training.models import ModelMethods
from workbench.store import samples

if TYPE_CHECKING:
    from workbench.evaluation import RecordingResult, Result
    from workbench.evaluation.trials import Methods
    from workbench.intake.intercepts import Intercepts

    Experiment = Callable[[Methods, Mapping[str, Sequence[Any]]], list[Result]]

DEFAULT_PAIRS = ("pri-match", "mean-shift:interval-tree")
OF_RECORDINGS = ("deinterleavers", "seconds", "radars", "scan", "measured", "truth")
"""Any of these makes `evaluate` compare deinterleavers."""
OF_SAMPLES = ("folds", "top_up")

Names = str | Sequence[str]
Pairs = Any
"""One method or a list: text such as `"histogram:svm"`, a plugin's class or instance, or a tuple of two."""
Sweeps = Mapping[str, Any] | Names
"""`{"missing": [0, 0.3]}`, or as on the command line: `"missing=0,0.3"`."""


class EvaluationMethods(SimulationMethods, ModelMethods):
    def evaluate(
        self,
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
        **options: Any,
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
        options = in_python_spelling(options, more, beside={**(condition or {}), **given})
        options |= {"repeats": repeats, "seed": seed} | ({"times_only": True} if times_only else {})
        if options.pop("paper", False):
            _allow(options, PAPER_OPTIONS, "with --paper, which sets its own trains")
            return self.evaluate_paper(**options)
        for name in options.keys() & {"figures", "without"}:
            raise WorkbenchError(f"{_flag(name)} needs --paper.")
        if options.keys() & {*OF_RECORDINGS} or _sweeps(options.get("sweeps")).keys() & {*OF_RECORDINGS}:
            return self.evaluate_recordings(**options)
        return RecordList(self._evaluate_trains(**options))

    def compare_models(self, *, held_out: bool = False, sweeps: Sweeps | None = None) -> list[Result]:
        """Each is taught afresh, and tested on the same simulated trains, or on `held_out` samples."""
        from workbench.evaluation import Condition

        if held_out and not self._has_samples():
            raise WorkbenchError(
                "The library has no samples to hold out. Add some, or test on simulated trains."
            )
        simulated = None if held_out or sweeps else {"missing": Condition().missing}
        results = []
        for model in self.models():
            pair = ":".join(filter(None, (model.extractor, model.classifier)))
            settings = {
                f"{plugin}.{name}": value
                for plugin, own in model.settings.items()
                for name, value in own.items()
            }
            found = self.evaluate(pair, settings=settings, sweeps=sweeps, condition=simulated)
            results += [replace(each, method=model.name) for each in found]
        return results

    def evaluate_paper(
        self,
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

        _check_seed(seed)
        added = {pair.name: pair for pair in pairs_of(self.plugins, pairs)}
        methods = methods_of(self.plugins, {**paper_pairs(_listed(without)), **added}, settings or {})
        chosen = [figures] if isinstance(figures, int) else figures
        return RecordList(
            rerun_paper(methods, chosen, repeats, seed, self.progress, samples=samples, tests=tests)
        )

    def evaluate_recordings(
        self,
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
        **options: Any,
    ) -> RecordList[RecordingResult]:
        """How well each deinterleaver splits a recording, and how well `recognize` then does with each pair.

        The recording is `test`, whose own columns or `truth` say who sent each pulse. Or `repeats` of them
        are simulated, with the options of `simulate_recording`.
        """
        from workbench.evaluation.pairs import pairs_of
        from workbench.library.comparing import recordings
        from workbench.library.comparing.pipelines import SIMULATION, compare

        _check_seed(seed)
        options, swept = in_python_spelling(options), _sweeps(sweeps)
        source: recordings.Source
        if test is None:
            _allow(options, SIMULATION, "with simulated recordings")
            _allow({"truth": truth} if truth is not None else {}, (), "without --test")
            source = recordings.Simulated(self, options, repeats, seed)
        else:
            unused = {name: 1 for name in SIMULATION if name in swept}
            unused |= {name: 1 for name, given in (("repeats", repeats != 1), ("seed", seed)) if given}
            _allow(options | unused, TableReading.__optional_keys__, "with a test file")
            source = recordings.Recorded(self, test, truth, options)
        splitting, naming = (pairs_of(self.plugins, each) for each in (deinterleavers, pairs))
        return RecordList(compare(self, source, splitting, naming, settings or {}, swept, times_only))

    def _evaluate_trains(
        self,
        *,
        pairs: Pairs = DEFAULT_PAIRS,
        sweeps: Sweeps | None = None,
        settings: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> list[Result]:
        from workbench.evaluation import Condition
        from workbench.evaluation.pairs import methods_of, pairs_of, variants_of

        pairs, settings, swept = pairs_of(self.plugins, pairs), settings or {}, _sweeps(sweeps)
        methods = methods_of(self.plugins, pairs, settings)
        of_conditions = {name: swept.pop(name) for name in [*swept] if name in Condition.model_fields}
        known = {*Condition.model_fields, *(name for each in methods.values() for name in each.setting_names)}
        for name in swept.keys() - known:
            raise no_such("condition or setting", name, known)
        for name in of_conditions.keys() & options.keys():
            raise WorkbenchError(f"{_flag(name)} is both set and swept. Leave one out.")
        variants = variants_of(self.plugins, pairs, settings, swept)
        experiment = self._experiment(bool(of_conditions), **options)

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

    def _experiment(
        self, swept: bool, *, times_only: bool = False, repeats: int, seed: int, **options: Any
    ) -> Experiment:
        """A function that tests methods, along any sweeps of the conditions."""
        from workbench.evaluation import Condition
        from workbench.evaluation.sweeps import evaluate_simulated, sweep_points
        from workbench.evaluation.trials import without_bands
        from workbench.library.comparing.inputs import modes_in

        _check_seed(seed)
        condition = {name: options.pop(name) for name in Condition.model_fields if name in options}
        brought = options.keys() & {"train", "test"}
        if brought and (swept or condition):
            raise WorkbenchError(
                f"Evaluate either on a {max(brought)} file or on simulated trains, not both."
            )
        if brought or (not (swept or condition) and self._has_samples()):
            return self._recorded_experiment(times_only, repeats, seed, **options)
        _allow(
            options,
            (),
            "without --test" if options.keys().isdisjoint(OF_SAMPLES) else "with simulated trains",
        )
        with self.database.reading() as db:
            names, stated = modes_in(db)
        modes, base = without_bands(stated) if times_only else stated, Condition().changed(**condition)
        return lambda methods, sweeps: _under(
            evaluate_simulated(
                methods, names, modes, sweep_points(base, sweeps), repeats, seed, self.progress
            ),
            times_only=times_only,
        )

    def _recorded_experiment(
        self,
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
        from workbench.evaluation.held_out import evaluate_held_out, evaluate_on
        from workbench.evaluation.trials import times_alone
        from workbench.library.comparing.inputs import (
            dataset_in,
            dataset_of,
            labelled_test,
            labelled_with_text,
        )
        from workbench.library.training.labelling import with_labels
        from workbench.library.training.training_set import check_top_up

        def read(pulses: Pulses, labels: str) -> list[Intercepts]:
            return with_labels(self._read(pulses, cast(Reading, reading), labelled=True), options.get(labels))

        reading = {name: value for name, value in options.items() if name in TableReading.__optional_keys__}
        given = {"labels": test, "train_labels": train} | dict.fromkeys(
            reading, test if train is None else train
        )
        for name in options:
            if given.get(name) is None:
                _allow([name], (), "without --train" if name == "train_labels" else "without --test")
        check_top_up(top_up or 0)
        if train is None:
            with self.database.reading() as db:
                dataset, source = dataset_in(db, seed, top_up), self.database.name
        else:
            taught = read(train, "train_labels")
            as_text = labelled_with_text(train, options.get("train_labels"), taught)
            dataset, source = dataset_of(taught, seed, top_up, as_text), taught[0].source
        dataset = dataset.times_alone() if times_only else dataset
        about = {"train": source, "times_only": times_only}
        if test is None:
            return lambda methods, _: _under(
                evaluate_held_out(methods, dataset, self.progress, folds, repeats), **about
            )
        _allow(["folds"] * (folds is not None) + ["repeats"] * (repeats != 1), (), "with a test file")
        batches = read(test, "labels")
        tested = labelled_test(batches, dataset.names, "the library" if train is None else "the training set")
        tested = tested._replace(trains=times_alone(tested.trains)) if times_only else tested
        called, about["test"] = [name for each in batches for name in each.names], batches[0].source
        return lambda methods, _: _under(
            evaluate_on(methods, dataset, tested, called, self.progress), **about
        )

    def _has_samples(self) -> bool:
        with self.database.reading() as db:
            return bool(samples.trains_in_use(db))


PAPER_OPTIONS = ("pairs", "figures", "without", "samples", "tests", "settings", "repeats", "seed")


def _under(results: list[Result], **conditions: Any) -> list[Result]:
    return [replace(each, conditions=each.conditions | conditions) for each in results]


def _allow(options: Iterable[str], allowed: Any, where: str = "") -> None:
    """No option is passed over: one that has no use here is an error."""
    from workbench.evaluation import Condition

    known = {*PAPER_OPTIONS, *OF_RECORDINGS, *Condition.model_fields, *TableReading.__optional_keys__}
    known |= {"test", "labels", "train", "train_labels", "folds", "top_up", "sweeps", "times_only"}
    for name in options:
        if name not in allowed:
            if name not in known:
                raise no_such("option", name, known)
            raise WorkbenchError(f"{_flag(name)} has no use {where}. Leave it out.")


def _flag(name: str) -> str:
    plural = ("columns", "units", "sweeps", "figures", "deinterleavers")
    return "--" + (name[:-1] if name in plural else name.removesuffix("_us")).replace("_", "-")


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _sweeps(sweeps: Sweeps | None) -> dict[str, list[Any]]:
    """The values of each key. A key that comes twice has those of both."""
    from workbench.evaluation.conditions import condition_name

    if isinstance(sweeps, Mapping):
        pairs = list(sweeps.items())
    else:
        pairs = [text.partition("=")[::2] for text in _listed(sweeps or ())]
    found: dict[str, list[Any]] = {}
    for key, values in pairs:
        if isinstance(values, str):
            values = [value.strip() for value in values.split(",") if value.strip()]
        if not (hasattr(values, "__len__") and len(values)):
            raise WorkbenchError(f'The sweep of "{key}" has no values. Write it as in missing=0,0.3,0.6.')
        found.setdefault(condition_name(key.strip()), []).extend(values)
    return found


def _check_seed(seed: int) -> None:
    if seed < 0:
        raise WorkbenchError("The seed must be 0 or more.")
