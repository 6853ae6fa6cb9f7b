import json

import pytest
from typer.testing import CliRunner

from workbench import Library, WorkbenchError
from workbench.cli import app
from workbench.evaluation.pairs import methods_of
from workbench.plugin.registry import Registry
from workbench.pri import Noise

TREE = "mean-shift:interval-tree"
NOISE = Noise(100, 0.1, 0.1, 1.0)


@pytest.fixture
def radars(tmp_path):
    with Library.open(tmp_path / "radars.db") as library:
        library.add_emitter("slow", pri="1000")
        library.add_emitter("staggered", pri="300,450")
        yield library


@pytest.fixture
def evaluate(tmp_path):
    return lambda *words: CliRunner().invoke(
        app, ["--db", str(tmp_path / "radars.db"), "evaluate", *map(str, words)]
    )


def test_a_library_without_samples_is_tested_on_simulated_trains(radars, evaluate):
    lines = [
        line.split() for line in evaluate("--pair", TREE, ":pri-match", "--tests", 20).stdout.splitlines()
    ]
    assert [line[:4] for line in lines[1:3]] == [
        ["simulated", name, "40", "100.0%"] for name in (TREE, "pri-match")
    ]
    assert ["slow", "20", "0", "0", "0"] in lines


def test_a_sweep_gives_a_record_for_each_value(radars, evaluate):
    records = json.loads(evaluate("--pair", TREE, "--sweep", "pulses=3,100", "--format", "json").stdout)
    assert [(each["experiment"], each["value"], each["unknown"] > 0.5) for each in records] == [
        ("pulses", 3, True),
        ("pulses", 100, False),
    ]


def test_stored_samples_are_held_out_and_nothing_is_stored(radars, tmp_path):
    for night in range(2):
        radars.simulate(count=5, noise=NOISE, seed=night).write(tmp_path / f"{night}.csv")
        radars.add_samples(tmp_path / f"{night}.csv")
    models = radars.models()
    results = radars.evaluate()
    assert [(each.experiment, each.trains, each.accuracy) for each in results] == [("held-out", 20, 1.0)] * 2
    assert radars.models() == models


def test_a_label_that_is_not_in_the_library_is_a_stranger(radars, tmp_path, caplog):
    radars.simulate(pri="777", count=4, noise=NOISE).write(tmp_path / "test.csv")
    (result,) = radars.evaluate([TREE], test=tmp_path / "test.csv")
    assert result.confusion == {"(stranger)": {"(unknown)": 4}}
    assert "count as strangers" in caplog.text


def test_a_test_file_without_labels_is_refused(radars, tmp_path):
    radars.simulate(noise=NOISE).write(tmp_path / "test.csv", labels=False)
    with pytest.raises(WorkbenchError, match="has no labelled train"):
        radars.evaluate([TREE], test=tmp_path / "test.csv")


def test_the_papers_experiments_need_no_library(evaluate, tmp_path, monkeypatch):
    monkeypatch.setattr("workbench.evaluation.paper.find_spec", lambda name: None)  # The LSTM is slow.
    records = json.loads(evaluate("--paper", "--figure", 4, "--format", "json").stdout)
    accuracy = {each["method"]: each["accuracy"] for each in records}
    assert accuracy["statistics:svm (paper)"] < 0.95 < min(accuracy[f"{TREE} (paper)"], accuracy["pri-match"])
    assert not list(tmp_path.iterdir())


def test_a_setting_goes_to_the_pairs_that_have_it_and_a_pairs_own_wins():
    methods = methods_of(Registry(), ["svm", "svm,c=3", TREE], {"c": "50"})
    assert [methods[name].classifier.c for name in ("svm", "svm,c=3")] == [50, 3]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--pair", "histogram:"], "is not a pair"),
        (["--pair", "histogram:pri-match"], "takes no extractor"),
        (["--pair", TREE, "--set", "colour=red"], "None of these pairs"),
        (["--pair", TREE, "--set", "radius=7"], "radius"),
        (["--test", "a.csv", "--missing", 0.1], "not both"),
        (["--repeats", 101], "from 1 to 100"),
        (["--paper", "--figure", 3], "Choose from 4 to 8"),
    ],
)
def test_a_bad_request_gets_one_line(radars, evaluate, words, complaint):
    done = evaluate(*words)
    assert (done.exit_code, done.stdout) == (1, "")
    assert complaint in done.stderr.splitlines()[-1]
