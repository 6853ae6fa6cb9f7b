import numpy as np
import pytest

from benchmarks.cases import PAPER_RADARS, balanced_cases
from workbench.plugin.pipeline import Pipeline
from workbench.plugin.registry import Registry
from workbench.pri import Fixed, Mode, Noise, Staggered
from workbench.pulses import Trains
from workbench_plugins.histogram import Histogram
from workbench_plugins.statistics import Statistics

NOISE = Noise(200, 0.1, 0.1, 1.0)


def accuracy(extractor, classifier, modes, settings=None):
    pipeline = Pipeline.choose(Registry(), extractor, classifier, settings)
    taught, tested = balanced_cases(modes, 60, NOISE, seed=1), balanced_cases(modes, 30, NOISE, seed=2)
    state = pipeline.fit(pipeline.inputs(taught.trains), taught.truth)
    return np.mean(pipeline.predict(state, tested.trains, taught.truth).labels[:, 0] == tested.truth)


@pytest.mark.parametrize(("scale", "edges"), [("log", np.geomspace), ("linear", np.linspace)])
def test_histograms_are_those_of_numpy(scale, edges):
    trains = balanced_cases(PAPER_RADARS, 2, Noise((2, 300), 0.2, 0.2, 2)).trains
    for train, vector in zip(trains, Histogram(orders=3, scale=scale).extract(trains), strict=True):
        toa_us = train.toa_us
        counts = [np.histogram(toa_us[lag:] - toa_us[:-lag], edges(50, 15_000, 501))[0] for lag in (1, 2, 3)]
        assert vector == pytest.approx(np.sqrt(np.concatenate(counts) / len(train)))


def test_a_histogram_of_what_was_not_measured_is_nan():
    empty, plain = Histogram(rf=True).extract(Trains.from_toas([[], [0.0, 100.0, 200.0]]))
    assert not empty[:1000].any()
    assert np.isfinite(plain[:1000]).all()
    assert np.isnan(plain[1000:]).all()


def test_statistics_leave_out_intervals_that_are_in_no_cluster():
    intervals_us = [100.0, 100.0, 400.0] * 30
    nothing, vector = Statistics().extract(Trains.from_toas([[], np.cumsum([0, *intervals_us, 1234.0])]))
    assert len(nothing) == 0
    assert vector == pytest.approx([np.mean(intervals_us), np.var(intervals_us)])


@pytest.mark.parametrize("classifier", ["interval-tree", "svm", "local-learning"])
@pytest.mark.parametrize("extractor", ["mean-shift", "histogram", "statistics"])
def test_every_extractor_works_with_every_classifier(extractor, classifier):
    modes = [
        Mode(pri=Fixed(pri_us=300)),
        Mode(pri=Staggered(levels_us=(700, 900))),
        Mode(pri=Fixed(pri_us=2000)),
    ]
    assert accuracy(extractor, classifier, modes) >= 0.95


@pytest.mark.parametrize("extractor", ["mean-shift", "histogram", "statistics"])
def test_rf_tells_apart_radars_with_one_pri(extractor):
    modes = [Mode(pri=Fixed(pri_us=1000), rf_mhz=rf_mhz) for rf_mhz in (2800, 5600)]
    assert accuracy(extractor, "interval-tree", modes) < 0.75
    assert accuracy(extractor, "interval-tree", modes, {"rf": True, "pw": True}) >= 0.95
