"""Comparing deinterleavers and whole pipelines."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tests.helpers import RADARS, new_library
from workbench import WorkbenchError
from workbench.evaluation.recordings import Outcome, Recognised, Truth, score, summarise
from workbench.plugin import NOBODY, Deinterleaver, hookimpl
from workbench.pulses import Train
from workbench_plugins.hdbscan import Hdbscan
from workbench_plugins.sdif import Sdif

STILL = {"seconds": 1, "scan": 0}


class Lumper(Deinterleaver):
    """Takes every pulse for one radar's."""

    name = "lumper"
    number: int = 0

    def start(self, modes):
        return lambda chunk: np.full(len(chunk), self.number)


class Hooks:
    @hookimpl
    def workbench_deinterleavers(self):
        return [Lumper]


@pytest.fixture
def radars(run):
    with new_library("workbench.db") as library:
        library.plugins.register(Hooks())
        for rf, (name, pri) in zip((9400, 2800, 5600), RADARS.items(), strict=True):
            library.add_emitter(name, pri=pri, rf=rf, pw=1)
        yield library


def test_each_score_is_what_was_worked_out_by_hand():
    sent = np.repeat([0, 1, 2, -1], [40, 20, 20, 20])
    groups = np.repeat([0, 1, 2, -1, 3], [20, 20, 30, 10, 20])  # The third is mostly radar 1's.
    recognised = Recognised(groups, np.array([5, 5, 7, 5]), np.array([0, 0, 1, -1]), seconds=4)
    outcome = Outcome(Truth(sent, np.array([5, 6, NOBODY])), groups, 2, recognised)
    result = summarise("split", "name", "test-file", None, ["toa"], [score(outcome)])
    assert (result.radars, result.found, result.groups, result.tracks) == (3, 2, 4, 2)
    assert (result.nameable, result.named, result.matches, result.wrong_matches) == (2, 1, 4, 2)
    assert result.identity == pytest.approx((1 + 2 * 20 / 50 + 0) / 3)
    assert (result.pulses_per_s, result.pipeline_pulses_per_s) == (50, 25)


def test_deinterleavers_are_told_from_each_other_and_nothing_is_stored(radars):
    good, bad = radars.evaluate(deinterleaver=["tracks", "lumper"], **STILL)
    assert (good.method, good.found, good.named, good.wrong_matches) == ("tracks + pri-match", 3, 3, 0)
    assert good.v_measure > 0.95 < good.identity
    assert (bad.v_measure, bad.groups, bad.found) == (0, 1, 0)
    assert (bad.named, bad.wrong_matches) == (3, 0)  # The library's modes part what was lumped together.
    assert not list(radars.recognitions())


def test_a_trained_pair_names_the_radars_too(radars):
    (result,) = radars.evaluate_recordings("tracks", "histogram:svm", **STILL)
    assert (result.method, result.named, result.wrong_matches) == ("tracks + histogram:svm", 3, 0)


def test_conditions_and_settings_are_swept(radars):
    results = radars.evaluate_recordings("lumper", sweeps=["radars=1,2", "number=-1"], **STILL)
    assert len(results.to_frame().write_csv().splitlines()) == len(results) + 1
    assert [(each.test, each.radars, each.groups) for each in results] == [
        ("radars 1", 1, 1),
        ("radars 2", 2, 1),
        ("number -1", 3, 0),
    ]


def test_times_alone_leave_hdbscan_nothing(radars):
    given, withheld = (radars.evaluate_recordings("hdbscan", times_only=only, **STILL)[0] for only in (0, 1))
    assert (given.found, withheld.found, withheld.saw) == (3, 0, ["toa"])


def test_the_truth_may_be_columns_of_any_name_or_a_file_and_needs_no_library(radars, run):
    table = radars.simulate_recording(**STILL).to_frame().sample(fraction=1, shuffle=True, seed=0)
    table.write_csv("own.csv")
    table.rename({"true_radar": "who", "true_emitter": "what"}).write_csv("renamed.csv")
    table.select(pl.exclude("^true_.*$")).write_csv("bare.csv")
    table.select(radar=pl.col("true_radar").str.slice(1).fill_null("-1"), emitter="true_emitter").write_csv(
        "truth.csv"
    )
    with Path("truth.csv").open("a") as file:
        file.write("\n\n")
    ways = ["own.csv", "renamed.csv --column train=who --column emitter=what", "bare.csv --truth truth.csv"]
    records = [run.json(f"evaluate --deinterleaver tracks --test {way}")[0] for way in ways]
    assert len({(round(each["v_measure"], 9), each["named"], each["pulses"]) for each in records}) == 1
    assert records[0]["named"] == 3
    (alone,) = run.json("--db none.db evaluate --deinterleaver tracks --test own.csv")
    assert (alone["found"], alone["named"], alone["classifier"]) == (3, None, None)
    assert "nothing says which radar" in run.error("evaluate --deinterleaver tracks --test bare.csv")
    with pytest.raises(WorkbenchError, match="one for each of"):
        radars.evaluate_recordings("tracks", test="bare.csv", truth=[1, 2, 3])


def interleaved(*pris_us, seconds=1.0):
    """Cycles of intervals, with a twentieth of the pulses lost. Each radar has its own RF."""
    rng = np.random.default_rng(0)
    times = [
        rng.uniform(0, 500) + np.resize(each, int(seconds * 1e6 / np.mean(each))).cumsum() for each in pris_us
    ]
    toa_us, truth = np.concatenate(times), np.repeat(range(len(times)), [*map(len, times)])
    heard = np.flatnonzero(rng.random(len(toa_us)) > 0.05)
    rows = heard[toa_us[heard].argsort()]
    rf_mhz = rng.normal(3000 + 500 * truth[rows], 1)
    return Train(toa_us[rows] - toa_us[rows[0]], rf_mhz), truth[rows]


@pytest.mark.parametrize("baseline", [Sdif(), Hdbscan(block=1000)], ids=lambda each: each.name)
def test_each_baseline_parts_what_it_is_meant_to_across_its_blocks(baseline):
    recording, truth = interleaved([733.0], [1171.0], [310.0, 420.0, 570.0])
    numbers = baseline.start(list)(recording)
    usual = [np.median(numbers[truth == radar]) for radar in range(3)]
    assert len(set(usual) - {-1}) == 3
    assert np.mean(numbers == np.take(usual, truth)) > 0.9


def test_sdif_finds_next_to_nothing_in_random_pulses():
    toa_us = np.random.default_rng(0).exponential(200, 10_000).cumsum()
    assert np.mean(Sdif().start(list)(Train(toa_us)) >= 0) < 0.02
