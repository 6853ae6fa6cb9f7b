import pytest

from workbench import WorkbenchError
from workbench.evaluation import Condition, paper
from workbench.evaluation.pairs import methods_of
from workbench.evaluation.sweeps import evaluate_simulated, sweep_points
from workbench.plugin.pipeline import Pipeline
from workbench.plugin.registry import Registry
from workbench_plugins.interval_tree import IntervalTree
from workbench_plugins.mean_shift import MeanShift

TREE = {"tree": Pipeline(IntervalTree(), MeanShift())}
MODES = [[mode] for mode in paper.paper_radars()]
SMALL = Condition(samples=30, tests=25)


def sweep(sweeps, base=SMALL, **options):
    return evaluate_simulated(TREE, "abcd", MODES, sweep_points(base, sweeps), **options)


def test_a_sweep_changes_one_field_at_a_time():
    few, many, cluttered = sweep({"pulses": ["6", "300"], "spurious": [5]})
    assert [(each.experiment, each.value) for each in (few, cluttered)] == [("pulses", 6), ("spurious", 5)]
    assert max(few.accuracy, cluttered.accuracy) < 0.7 < 0.95 < many.accuracy


def test_the_seed_decides_the_trains_and_each_repeat_draws_new_ones():
    hard = SMALL.changed(pulses=20)
    (first,), (again,), (other,) = (sweep({}, hard, seed=seed) for seed in (1, 1, 2))
    assert first.confusion == again.confusion != other.confusion
    (pooled,) = sweep({}, hard, seed=1, repeats=2)
    assert pooled.trains == 200
    assert (pooled.confusion_matrix()[2] != 2 * first.confusion_matrix()[2]).any()


def test_strangers_are_tested_but_not_taught():
    (result,) = sweep({"strangers": [0.25]})
    (untaught,) = set("abcd") - set(result.confusion)
    assert result.strangers == 25
    assert all(untaught not in answers for answers in result.confusion.values())


def test_progress_counts_every_trial():
    reports = []
    sweep({"missing": [0, 0.1]}, repeats=2, progress=lambda task, done, total: reports.append((done, total)))
    assert (reports[0], reports[-1]) == ((0, 4), (4, 4))


@pytest.mark.parametrize(
    ("sweeps", "complaint"),
    [
        ({"mising": [0.1]}, 'Did you mean "missing"'),
        ({"missing": [0.1, 2]}, "missing must be from"),
        ({"samples": ["many"]}, "samples: must be a whole number"),
        ({"samples": [10, 10**9]}, "the limit is"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_trial(sweeps, complaint):
    with pytest.raises(WorkbenchError, match=complaint):
        sweep(sweeps, progress=lambda *report: pytest.fail("a trial began"))


def test_the_papers_settings_reach_what_it_reports_of_missing_pulses():
    tree = methods_of(Registry(), {paper.PAPER_TREE: paper.METHODS[paper.PAPER_TREE]}, {})
    results = paper.rerun_paper(tree, figures=[5, 4])
    assert [(each.figure, each.value) for each in results] == [
        (4, None),
        (5, 0),
        (5, 0.2),
        (5, 0.4),
        (5, 0.6),
    ]
    claims = [each for each in results if each.paper_reports]
    assert [each.accuracy >= each.paper_reports for each in claims] == [True, True]


def test_without_pytorch_the_lstm_is_said_to_be_left_out(monkeypatch, caplog):
    monkeypatch.setattr(paper, "find_spec", lambda name: None)
    assert "lstm" not in paper.paper_pairs()
    assert "emitter-workbench[lstm]" in caplog.text


def test_a_method_that_fails_is_named_and_the_others_go_on(caplog):
    class Broken(MeanShift):
        def extract(self, trains):
            raise ZeroDivisionError

    methods = {"broken": Pipeline(IntervalTree(), Broken()), **TREE}
    results = evaluate_simulated(methods, "abcd", MODES, sweep_points(SMALL, {"pulses": [50, 60]}))
    assert [each.method for each in results] == ["tree", "tree"]
    assert caplog.text.count("broken is left out") == 1
