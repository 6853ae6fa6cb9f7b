import sys

import numpy as np
import pytest

from benchmarks.cases import balanced_cases
from workbench import WorkbenchError
from workbench.pri import Mode, Noise, Staggered
from workbench.pulses import Trains
from workbench_plugins.lstm import Lstm

ONE_TRAIN, ONE_LABEL = Trains.from_toas([[0]]), np.array([0])


def test_it_reads_the_order_of_the_intervals():
    pytest.importorskip("torch")
    modes = [Mode(pri=Staggered(levels_us=levels)) for levels in ((300, 500, 700), (300, 700, 500))]
    taught, tested = (balanced_cases(modes, 20, Noise(100, 0.1, 0.1, 1.0), seed) for seed in (1, 2))
    lstm = Lstm(steps=100)
    assert (lstm.predict(lstm.fit(*taught), tested.trains).labels[:, 0] == tested.truth).all()


def test_samples_with_no_interval_are_refused():
    pytest.importorskip("torch")
    with pytest.raises(WorkbenchError, match="two pulses or more"):
        Lstm().fit(ONE_TRAIN, ONE_LABEL)


def test_without_pytorch_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(WorkbenchError, match=r"\[lstm\]"):
        Lstm().fit(ONE_TRAIN, ONE_LABEL)
    with pytest.raises(WorkbenchError, match=r"\[lstm\]"):
        Lstm().predict({}, ONE_TRAIN)
