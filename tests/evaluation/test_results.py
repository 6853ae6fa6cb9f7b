import numpy as np
import pytest
from scipy.stats import binomtest

from workbench.evaluation import AMBIGUOUS, STRANGER, UNKNOWN
from workbench.evaluation.results import Answers, summarise, wilson_interval
from workbench.plugin import NOBODY


def result_of(*rows):
    truth, best, verdicts = map(np.array, zip(*rows, strict=True))
    return summarise("method", [Answers(truth, best, verdicts, 1.0, 2.0)], ["a", "b", "c"], "held-out")


@pytest.mark.parametrize(("hits", "total"), [(0, 10), (10, 10), (1, 1), (761, 800)])
def test_the_interval_is_scipys_wilson_interval(hits, total):
    assert wilson_interval(hits, total) == pytest.approx(
        tuple(binomtest(hits, total).proportion_ci(method="wilson"))
    )


def test_rates_and_confusion_count_each_kind_of_answer():
    result = result_of(
        (0, 0, "match"),
        (0, 0, "unknown"),
        (0, 2, "match"),
        (1, 0, "ambiguous"),
        (1, NOBODY, "unknown"),
        (NOBODY, 1, "match"),
        (NOBODY, NOBODY, "unknown"),
    )
    assert (result.trains, result.strangers) == (7, 2)
    assert (result.accuracy, result.unknown, result.ambiguous, result.false_match) == (0.4, 0.4, 0.2, 2 / 7)
    rows, columns, counts = result.confusion_matrix()
    assert (rows, columns) == (["a", "b", STRANGER], ["a", "b", "c", AMBIGUOUS, UNKNOWN])
    assert counts.tolist() == [[1, 0, 1, 0, 1], [0, 0, 0, 1, 1], [0, 1, 0, 0, 1]]


def test_strangers_alone_have_a_false_match_rate_but_no_accuracy():
    result = result_of((NOBODY, 1, "match"), (NOBODY, 1, "unknown"))
    assert (result.accuracy, result.accuracy_low, result.false_match) == (None, None, 0.5)
