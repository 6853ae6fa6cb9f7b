"""A researcher's own trains and plugins, with nothing added that was not asked for."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from workbench import Library, WorkbenchError, plots
from workbench.plugin import Extractor, ScikitClassifier, as_estimator

ESTIMATORS = {
    "neighbours": lambda: KNeighborsClassifier(4),
    "margin": lambda: make_pipeline(StandardScaler(), SVC()),
    "logistic": lambda: make_pipeline(StandardScaler(), LogisticRegression()),
    "forest": lambda: RandomForestClassifier(5, random_state=3),
}


class Quantiles(Extractor):
    """Of the intervals."""

    name = "quantiles"
    count: int = 3

    def extract_one(self, train):
        return np.quantile(np.diff(train.toa_us), np.linspace(0.2, 0.8, self.count))


class Theirs(ScikitClassifier):
    """One of the estimators above."""

    name = "theirs"
    which: str = "neighbours"

    def estimator(self):
        return ESTIMATORS[self.which]()


def recorded(each, seed):
    """Five radars that overlap, so that every estimator errs. Their trains come in no order."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(list("edcba"), each)).tolist()
    trains = [np.cumsum(rng.uniform(500, 1000 + 60 * "abcde".index(label), 20)) for label in labels]
    return trains, labels


def as_frame(trains, labels):
    rows = [(f"t{n}", label, toa) for n, label in enumerate(labels) for toa in trains[n].tolist()]
    return pl.DataFrame(rows, ["train", "emitter", "toa_us"], orient="row")


def saved_as_csv(frame):
    return pl.read_csv(frame.write_csv().encode())


@pytest.fixture(scope="module")
def scratch():
    with Library.open(":memory:") as library:
        yield library
    assert not library.database.location.path.exists()


@pytest.mark.parametrize("which", ESTIMATORS)
def test_a_users_split_scores_as_in_scikit_learn(scratch, which):
    taught, tested, folds = recorded(5, 0), recorded(40, 1), np.arange(25) % 3
    theirs = make_pipeline(as_estimator(Quantiles), ESTIMATORS[which]())
    method, plain = (Quantiles, Theirs(which=which)), {"settings": {"open_set": False}}
    (result,) = scratch.evaluate(method, train=as_frame(*taught), test=as_frame(*tested), **plain)
    assert result.to_frame()["candidate_1"].to_list() == theirs.fit(*taught).predict(tested[0]).tolist()
    assert 0.2 < result.accuracy == theirs.score(*tested) < 0.9
    assert (result.taught, result.conditions["top_up"]) == ({"samples": 25, "simulated": 0, "modes": 0}, 0)

    (result,) = scratch.evaluate(method, train=taught[0], train_labels=taught[1], folds=folds, **plain)
    by_fold = (
        result.to_frame().group_by("fold").agg(right=(pl.col("candidate_1") == pl.col("true_emitter")).mean())
    )
    assert by_fold.sort("fold")["right"].to_list() == pytest.approx(
        cross_val_score(theirs, *taught, cv=PredefinedSplit(folds))
    )


@pytest.mark.parametrize("kind", [int, str])
def test_tied_votes_between_numbered_labels_fall_as_in_scikit_learn(scratch, kind):
    numbered = dict(zip("abcde", map(kind, (8, 9, 10, 11, -1)), strict=True))
    taught, tested = ((trains, [*map(numbered.get, own)]) for trains, own in (recorded(5, 0), recorded(9, 1)))
    theirs = (
        make_pipeline(as_estimator(Quantiles), ESTIMATORS["neighbours"]()).fit(*taught).predict(tested[0])
    )
    for given in ({"train": as_frame(*taught)}, {"train": taught[0], "train_labels": np.array(taught[1])}):
        (result,) = scratch.evaluate(
            (Quantiles, Theirs), test=as_frame(*tested), settings={"open_set": False}, **given
        )
        assert result.to_frame()["candidate_1"].to_list() == [*map(str, theirs)]


def test_stored_samples_are_topped_up_only_when_asked(run, tmp_path):
    run("emitter add a --pri 700")
    run("emitter add b --pri 900")
    run("simulate --trains 4 --pulses 40 --toa-error 1 --out a.csv")
    run("sample add a.csv")
    for option, simulated in (("", 0), ("--top-up 0", 0), ("--top-up 10", 16)):
        (result,) = run.json(f"evaluate histogram:svm --folds 2 --seed 3 {option}")
        assert (result["taught"], result["seed"]) == ({"samples": 4, "simulated": simulated, "modes": 0}, 3)
    assert "folds must be from 2 to 8" in run.error("evaluate histogram:svm --folds 9")
    assert "--folds has no use with simulated trains" in run.error("evaluate --folds 2 --missing 0.1")
    shown = run("--db none.db evaluate histogram:svm --train a.csv --folds 4").stdout
    assert all(text in shown for text in ("6 samples", "seed=0", "folds=4", "train=a.csv"))
    assert not (tmp_path / "none.db").exists()


def test_repeats_give_the_spread_and_no_narrower_interval(scratch):
    frame = as_frame(*recorded(6, 2))
    results = scratch.evaluate(
        [(Quantiles(count=2), Theirs)], train=frame, folds=3, repeats=4, settings={"open_set": False}
    )
    (result,) = results
    assert result.method == "quantiles:theirs,count=2"
    assert result.accuracy_sd == pytest.approx(np.std(result.accuracies, ddof=1)) != 0
    assert result.accuracy_high - result.accuracy_low > 0.25  # That of 30 trains, and not of 120.
    row = results.to_frame().row(0, named=True)
    assert [row[key] for key in ("folds", "repeats", "taught_samples", "seed")] == [3, 4, 20, 0]
    assert len(plots.evaluation_plot(results, "accuracy").figure().axes) == 1


def test_one_panel_of_a_sweep_is_drawn_alone_and_recognitions_make_a_frame(scratch):
    scratch.add_emitter("a", pri=700)
    results = scratch.evaluate("pri-match", sweeps={"missing": [0, 0.3]}, pulses=40, tests=2)
    assert results.to_frame()["missing"].to_list() == [0, 0.3]
    (axes,) = plots.evaluation_plot(results, "matched").figure().axes
    assert axes.get_ylabel() == "Matched rightly"
    frame = scratch.recognize([np.arange(50) * 700.0, np.arange(50) * 311.0], start="2026-12-01").to_frame()
    assert (frame["emitter"].to_list(), frame["heard_at"].dtype.is_temporal()) == (["a", None], True)
    assert json.loads(saved_as_csv(frame)["candidates"][0])[0]["emitter"] == "a"
    assert saved_as_csv(results.to_frame())["saw"].to_list() == ['["toa"]'] * 2
    assert len(saved_as_csv(results[0].to_frame())) == 2


def test_two_classes_of_one_name_are_refused(scratch):
    class Other(Quantiles):
        pass

    with pytest.raises(WorkbenchError, match='Two of these classes are named "quantiles"'):
        scratch.evaluate([Quantiles, Other])
