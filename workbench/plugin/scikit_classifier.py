"""Any scikit-learn classifier as a plugin."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from workbench.errors import WorkbenchError
from workbench.plugin.contracts import Classifier, State
from workbench.plugin.predictions import Predictions
from workbench.plugin.vectors import Vectors
from workbench.pulses import Floats, Ints

# What scikit-learn's own classifiers hold beside the types that skops trusts. None runs stored code.
SCIKIT_TYPES = (
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    *(f"sklearn.gaussian_process.kernels.{name}" for name in ("ConstantKernel", "Product", "RBF")),
    *(f"sklearn.metrics._dist_metrics.{name}Distance64" for name in ("Euclidean", "Manhattan", "Minkowski")),
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    *(f"sklearn.neural_network._stochastic_optimizers.{name}Optimizer" for name in ("Adam", "SGD")),
    "sklearn.tree._tree.Tree",
    "numpy.dtype",
)
FARTHEST = 1e30  # Trees work in float32.


class ScikitClassifier(Classifier):
    """Write `estimator`. Ragged vectors, NaN, seeds, scores and storage without pickle are seen to."""

    trusted: ClassVar[tuple[str, ...]] = ()
    """The full names of other types that the fitted estimator holds. Loading a model builds no others."""

    def estimator(self) -> Any:
        """A new, unfitted scikit-learn classifier or pipeline."""
        raise NotImplementedError

    def fit(self, inputs: Vectors, labels: Ints) -> State:
        import skops.io

        heard = inputs.lengths > 0
        matrix, labels = inputs.take(heard).padded(), labels[heard]
        measured = ~np.isnan(matrix)
        means = np.where(measured, matrix, 0).sum(axis=0) / measured.sum(axis=0).clip(min=1)
        state: State = {"labels": np.unique(labels), "means": means}
        if len(state["labels"]) < 2:  # There is nothing to tell apart, and most estimators refuse to try.
            return state
        estimator = self.estimator()
        unseeded = [key for key, value in estimator.get_params().items() if value is None]
        estimator.set_params(**{key: 0 for key in unseeded if key.rpartition("__")[2] == "random_state"})
        stored = skops.io.dumps(estimator.fit(_filled(matrix, means), labels))
        if untrusted := set(skops.io.get_untrusted_types(data=stored)) - {*SCIKIT_TYPES, *self.trusted}:
            raise WorkbenchError(
                f'Classifier "{self.name}" holds types that a stored model may not. '
                f"If they are safe to build from stored data, set trusted = {tuple(sorted(untrusted))}."
            )
        return state | {"estimator": np.frombuffer(stored, np.uint8)}

    def predict(self, state: State, inputs: Vectors) -> Predictions:
        log_odds, heard = np.full((len(inputs), len(state["labels"])), np.nan), inputs.lengths > 0
        if "estimator" not in state:
            log_odds[heard] = 0
        elif heard.any():
            matrix = _filled(inputs.take(heard).padded(len(state["means"])), state["means"])
            log_odds[heard] = _log_odds(self.fitted(state), matrix)
        return Predictions.from_log_odds(log_odds, state["labels"])

    def describe(self, state: State, names: Mapping[int, str]) -> str:
        return (
            f"{self.estimator()!r}, on {len(state['means']):,} features of {len(state['labels']):,} emitters."
        )

    def fitted(self, state: State) -> Any:
        """The estimator as it was fitted, as for `draw`. A model of one emitter has none."""
        return _loaded(state["estimator"].tobytes(), (*SCIKIT_TYPES, *self.trusted))


@lru_cache(2)
def _loaded(stored: bytes, trusted: tuple[str, ...]) -> Any:
    import skops.io

    return skops.io.loads(stored, trusted=list(trusted))


def _filled(matrix: Floats, means: Floats) -> Floats:
    return np.where(np.isnan(matrix), means, matrix).clip(-FARTHEST, FARTHEST)


def _log_odds(estimator: Any, matrix: Floats) -> Floats:
    """With the estimator's own prediction first. An SVM's scores can rank another class above it."""
    scores, rows = _scores(estimator, matrix), np.arange(len(matrix))
    predicted = np.searchsorted(estimator.classes_, estimator.predict(matrix))
    outranked = scores.argmax(axis=1) != predicted
    scores[rows[outranked], predicted[outranked]] = np.nextafter(scores.max(axis=1)[outranked], np.inf)
    return scores


def _scores(estimator: Any, matrix: Floats) -> Floats:
    """From the most telling method that it has."""
    with np.errstate(divide="ignore"):
        if hasattr(estimator, "predict_proba"):
            return np.asarray(np.log(estimator.predict_proba(matrix)), np.float64)
        if not hasattr(estimator, "decision_function"):
            return np.asarray(np.log(estimator.predict(matrix)[:, None] == estimator.classes_, dtype=float))
    margins = np.asarray(estimator.decision_function(matrix), np.float64)
    return margins if margins.ndim == 2 else np.column_stack([-margins, margins])
