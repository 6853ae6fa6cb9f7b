import numpy as np
import pytest

from benchmarks.cases import PAPER_RADARS, balanced_cases
from workbench.pri import Fixed, Mode, Noise
from workbench.pri.simulation import simulate
from workbench.pulses import Train, Trains
from workbench_plugins.mean_shift import MeanShift


def plain_mean_shift(toa_us, settings):
    """Equations 2 to 6, with a window started from every interval. Gives (centre, members) pairs."""
    intervals = np.diff(toa_us)
    intervals = intervals[(intervals >= settings.pri_min_us) & (intervals <= settings.pri_max_us)]

    def radius(centre):
        return max(settings.radius * centre, settings.min_radius_us)

    peaks = []
    for centre in intervals:
        shift = np.inf
        while abs(shift) > 1e-6:
            steps = intervals[abs(intervals - centre) <= radius(centre)] - centre
            kernel = np.exp(-((steps / radius(centre)) ** 2) / 2) if settings.kernel == "gaussian" else None
            shift = np.average(steps, weights=kernel)
            centre += shift
        peaks.append((centre, len(steps)))
    clusters = []
    for centre, members in sorted(peaks, key=lambda peak: -peak[1]):
        if members >= settings.min_share * len(intervals) and all(
            abs(centre - other) > radius(other) for other, _ in clusters
        ):
            clusters.append((centre, members))
    return clusters


def train_of(intervals_us, **columns):
    return Trains.of([Train(np.append(0.0, np.cumsum(intervals_us)), **columns)])


@pytest.mark.parametrize("kernel", ["flat", "gaussian"])
@pytest.mark.parametrize(("spurious", "within"), [(0.0, 1e-4), (0.2, 5e-3)])
def test_compiled_centres_are_those_of_equation_3(kernel, spurious, within):
    # Among clutter a window has several resting places close together, and not every point is a seed.
    extractor = MeanShift(**MeanShift.presets["paper"] | {"kernel": kernel})
    trains = balanced_cases(PAPER_RADARS, 4, Noise(300, 0.2, spurious, 0.5)).trains
    for train, centres in zip(trains, extractor.extract(trains), strict=True):
        expected = plain_mean_shift(train.toa_us, extractor)
        assert sorted(centres) == pytest.approx(sorted(centre for centre, _ in expected), rel=within)
        members = [min(expected, key=lambda cluster: abs(cluster[0] - centre))[1] for centre in centres]
        assert members == sorted(members, reverse=True)


def test_intervals_outside_the_bounds_are_dropped():
    trains = train_of([20.0, 300.0, 300.0, 2500.0] * 20)
    assert MeanShift(**MeanShift.presets["paper"]).extract(trains)[0] == pytest.approx([300])
    assert MeanShift().extract(trains)[0] == pytest.approx([300, 20, 2500])


def test_clutter_alone_gives_far_fewer_centres_than_without_its_test():
    trains = Trains.from_toas(np.random.default_rng(0).uniform(0, 60_000, (50, 300)))
    tested, untested = (MeanShift(clutter_sigmas=sigmas).extract(trains).lengths.sum() for sigmas in (2, 0))
    assert tested < untested / 4


def test_empty_and_tiny_trains_give_empty_vectors():
    trains = Trains.from_toas([[], [5.0], [0.0, 100.0], [0.0, 0.0, 0.0, 0.0], [0.0, 100.0, 200.0, 300.0]])
    assert MeanShift(rf=True).extract(trains).lengths.tolist() == [0, 0, 0, 0, 2]
    assert len(MeanShift().extract(Trains.of([]))) == 0


def test_a_vector_does_not_depend_on_its_batch():
    trains = balanced_cases(PAPER_RADARS, 3, Noise((10, 300), 0.3, 0.5, 2)).trains
    for index, together in enumerate(MeanShift().extract(trains)):
        assert np.array_equal(MeanShift().extract(trains.take([index]))[0], together)


def test_rf_and_pw_follow_the_first_centre_and_are_nan_if_not_measured():
    mode = Mode(pri=Fixed(pri_us=1000, tolerance=0), rf_mhz=2800)
    vector = MeanShift(rf=True, pw=True).extract(simulate(mode, 1, Noise(missing=0.2)))[0]
    assert vector[:4] == pytest.approx([1000, 2800, np.nan, 2000], rel=0.01, nan_ok=True)


def test_joint_clustering_parts_equal_intervals_by_their_carrier():
    rf_mhz = np.array([9000.0] + [2800.0, 2800.0, 2900.0] * 20)
    trains = train_of([1000.0] * 60, rf_mhz=rf_mhz)
    vector = MeanShift(rf=True, pw=True, joint=True).extract(trains)[0]
    assert vector == pytest.approx([1000, 2800, np.nan, 1000, 2900, np.nan], nan_ok=True)


def test_bounds_that_do_not_ascend_are_refused():
    with pytest.raises(ValueError, match="pri_min_us must be below"):
        MeanShift(pri_min_us=500, pri_max_us=100)
