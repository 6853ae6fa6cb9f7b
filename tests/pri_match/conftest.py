import numpy as np
import pytest

from workbench.pulses import Trains
from workbench_plugins.pri_match import PriMatch


@pytest.fixture(scope="session")
def ask():
    """What pri-match says of trains, given modes that are each an emitter of their own."""

    def predict(modes, trains):
        trains = trains if isinstance(trains, Trains) else Trains.from_toas(trains)
        return PriMatch().predict(PriMatch().fit(modes, np.arange(len(modes))), trains)

    return predict
