"""The `lstm` classifier. It needs PyTorch, which the `lstm` extra installs."""

from collections.abc import Mapping
from importlib.util import find_spec

import numpy as np
from pydantic import Field

from workbench.errors import WorkbenchError
from workbench.plugin import Classifier, Predictions, State, Vectors, hookimpl
from workbench.pulses import Ints, Trains
from workbench_plugins.exemplars.samples import Exemplars
from workbench_plugins.histogram import Histogram

FEWEST_PULSES = 5  # Fewer can fit an emitter by chance.


class Lstm(Classifier):
    """A recurrent network that reads the raw intervals. Needs the lstm extra."""

    name = "lstm"
    learns_from = "pulses"

    units: int = Field(48, ge=1, le=1024)
    """The size of the network's memory."""
    window: int = Field(32, ge=1, le=1024)
    """The intervals that it reads at a stretch."""
    steps: int | None = Field(None, ge=1)
    """Steps of training. By default there are more for more emitters."""
    seed: int = Field(0, ge=0)
    """Decides the first weights, and the windows that it trains on."""

    def fit(self, inputs: Trains, labels: Ints) -> State:
        _require_torch()
        from workbench_plugins.lstm.training import train

        network, trains, labels = train(inputs, labels, self.units, self.window, self.steps, self.seed)
        exemplars = Exemplars.learn(_histograms(trains), labels)
        outputs = np.unique(labels).searchsorted(exemplars.labels)
        return exemplars.as_state() | network.as_state() | {"outputs": outputs}

    def predict(self, state: State, inputs: Trains) -> Predictions:
        _require_torch()
        from workbench_plugins.lstm.network import Network

        odds = Network.from_state(state, self.window).read(inputs)[:, state["outputs"]]
        return Exemplars.from_state(state).answer(_histograms(inputs), lambda _, which: odds[which])

    def describe(self, state: State, names: Mapping[int, str]) -> str:
        return f"{self.units} units, and the histograms of {Exemplars.from_state(state)}."


def _histograms(trains: Trains) -> Vectors:
    """These tell a stranger. The network cannot: it has learned to name some emitter, whatever it reads."""
    shares = Histogram(orders=1, bins=1000, min_us=1, max_us=1e6).extract(trains).padded()
    return Vectors.from_matrix(shares * (trains.lengths >= FEWEST_PULSES)[:, None])


def _require_torch() -> None:
    if not find_spec("torch"):
        raise WorkbenchError('Classifier "lstm" needs PyTorch, from the lstm extra: pip install ".[lstm]".')


@hookimpl
def workbench_classifiers() -> list[type[Classifier]]:
    return [Lstm]
