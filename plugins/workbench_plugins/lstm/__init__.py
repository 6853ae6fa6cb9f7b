"""The `lstm` classifier. It needs PyTorch, which the `lstm` extra installs."""

from collections.abc import Mapping
from importlib.util import find_spec

from pydantic import Field

from workbench.errors import WorkbenchError
from workbench.plugin import Classifier, Predictions, State, hookimpl
from workbench.pulses import Ints, Trains
from workbench_plugins.exemplars.samples import Exemplars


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
        summaries, _ = network.read(trains)
        return Exemplars.learn(summaries, labels).as_state() | network.as_state()

    def predict(self, state: State, inputs: Trains) -> Predictions:
        _require_torch()
        from workbench_plugins.lstm.network import Network

        summaries, odds = Network.from_state(state, self.window).read(inputs)
        return Exemplars.from_state(state).answer(summaries, lambda _, which: odds[which])

    def describe(self, state: State, names: Mapping[int, str]) -> str:
        return f"{self.units} units, and a summary of {Exemplars.from_state(state)}."


def _require_torch() -> None:
    if not find_spec("torch"):
        raise WorkbenchError('Classifier "lstm" needs PyTorch, from the lstm extra: pip install ".[lstm]".')


@hookimpl
def workbench_classifiers() -> list[type[Classifier]]:
    return [Lstm]
