import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.classifiers import spiral
from workbench.plugin import Vectors
from workbench_plugins.local_learning import LocalLearner, LocalLearning, weights
from workbench_plugins.local_learning.kernels import TILE
from workbench_plugins.local_learning.neighbours import Neighbours

SIGMA = 2.0


@parametrize_with_checks([LocalLearning()])
def test_it_is_a_scikit_learn_estimator(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Without it, one check is skipped.
    check(estimator)


@pytest.mark.parametrize(("count", "width"), [(11, TILE + 9), (TILE + 9, 5)])
def test_the_kernels_agree_with_the_equations(count, width):
    rng = np.random.default_rng(0)
    rows, offsets = rng.random((count, width), np.float32), np.array([0, 4, 7, count])
    classes, w = np.repeat([0, 1, 2], np.diff(offsets)), rng.random(width) * (np.arange(width) != 2)
    neighbours, anchors = Neighbours(rows, offsets, w, SIGMA), np.array([0, 5, count - 1])

    def expected_difference(i, among):
        differences = np.abs(rows[among] - rows[i])
        return softmax(-differences @ w / SIGMA) @ differences

    others = np.arange(count) != anchors[:, None]
    margins = [
        expected_difference(i, classes != classes[i]) - expected_difference(i, (classes == classes[i]) & rest)
        for i, rest in zip(anchors, others, strict=True)
    ]
    distances = [
        [expected_difference(i, (classes == each) & rest) @ w for each in range(3)]
        for i, rest in zip(anchors, others, strict=True)
    ]
    np.testing.assert_allclose(neighbours.margin_vectors(anchors), margins, atol=1e-3)
    np.testing.assert_allclose(neighbours.margins(anchors), margins @ w, atol=1e-2)
    np.testing.assert_allclose(neighbours.expected_distances(rows[anchors], anchors), distances, rtol=1e-4)


def test_the_working_set_reaches_the_minimum_over_all_features(monkeypatch):
    monkeypatch.setattr(weights, "NEWCOMERS", 3)
    margins = np.random.default_rng(0).normal(0.05, 0.5, (80, 40)).astype(np.float32)

    def loss(w):
        return np.logaddexp(0, -margins @ w).sum() + w.sum()

    least = minimize(loss, np.ones(40), bounds=[(0, None)] * 40).fun
    assert loss(weights.widest_margin(margins, 1.0, np.zeros(40))) == pytest.approx(least, rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_the_spirals_two_features_come_first_among_500_of_noise(seed):
    learned = LocalLearning().fit(*spiral(500, seed))
    assert learned.weights_[:2].min() > learned.weights_[2:].max()
    assert learned.score(*spiral(500, seed + 10)) > 0.95


def test_a_large_sample_is_thinned_for_learning(monkeypatch):
    monkeypatch.setattr(weights, "MOST_SAMPLES", 400)
    learned = LocalLearning().fit(*spiral(20, 0, points=1500))
    assert learned.weights_[:2].min() > learned.weights_[2:].max()


def test_missing_values_are_tolerated():
    rng, classes = np.random.default_rng(0), np.arange(300) % 3
    features = rng.normal(classes[:, None], 0.5, (300, 12))
    features[rng.random(features.shape) < 0.3] = np.nan
    features[:, 5] = np.nan
    learned = LocalLearning().fit(features[:200], classes[:200])
    assert learned.score(features[200:], classes[200:]) > 0.9
    assert learned.weights_[5] == 0


def test_when_no_feature_pays_its_penalty_all_weigh_the_same():
    learned = LocalLearning(penalty=1e6).fit([[0, 0], [1, 0], [9, 9], [8, 9]], ["a", "a", "b", "b"])
    assert learned.weights_[0] == learned.weights_[1] > 0
    assert learned.predict([[0, 1], [9, 8]]).tolist() == ["a", "b"]


def test_the_description_lists_the_features_kept():
    features, classes = spiral(50, 0)
    state = LocalLearner().fit(Vectors.from_matrix(features), classes)
    _, heading, *lines = LocalLearner().describe(state, {}).splitlines()
    assert heading.startswith(f"Kept {np.count_nonzero(state['weights'])} of 52 features")
    assert {line.split(":")[0].strip() for line in lines[:2]} == {"feature 0", "feature 1"}
