import numpy as np
import pytest

from benchmarks.cases import PAPER_RADARS, SCENARIOS, balanced_cases, random_modes
from workbench.estimation import estimate
from workbench.pri import Dwell, Fixed, Jittered, Mode, Noise, Range, Sliding, Staggered, Wobulated
from workbench.pri.ambiguity import clashes
from workbench.pri.simulation import simulate
from workbench.pulses import Train, Trains

PAPER = SCENARIOS["paper"]
ARSR_4 = Staggered(
    levels_us=[
        3337.03,
        2382.05,
        3891.4,
        4203.45,
        3336.61,
        2839.61,
        3336.9,
        4901.66,
        3337.08,
        1956.84,
        3604.05,
        4540.3,
    ]
)
STAGGER = Staggered(levels_us=[610, 820, 705, 1010], tolerance=0)
PRIS = {
    "fixed": Fixed(pri_us=731.5),
    "staggered": STAGGER,
    "repeated levels": Staggered(levels_us=[500, 500, 800, 650]),
    "twelve positions": ARSR_4,
    "a short level": Staggered(levels_us=[400, 3000]),
    "random order": Staggered(levels_us=[610, 820, 1010], order="random"),
    "jitter on top": Staggered(levels_us=[610, 820, 705], jitter=0.03),
    "jittered": Jittered(mean_us=900, jitter=0.15),
    "gaussian jitter": Jittered(mean_us=900, jitter=0.05, jitter_shape="gaussian"),
    "rising": Sliding(start_us=400, stop_us=900, steps=21),
    "falling": Sliding(start_us=900, stop_us=600, steps=37),
    "dwell": Dwell(levels_us=[500, 720, 610], pulses=[6, 14, 9]),
    "dwell that returns": Dwell(levels_us=[500, 700, 500, 900], pulses=[8, 8, 8, 8]),
    "wobulated": Wobulated(mean_us=800, depth=0.12, steps=25),
}


def heard(pri, noise=PAPER, seed=0):
    return simulate(Mode(pri=pri), 1, noise, seed).toa_us


def one(toa_us):
    return estimate(Trains.from_toas([toa_us]))[0]


def is_same(result, pri):
    return result.mode.pri.kind == pri.kind and bool(clashes([result.mode], [Mode(pri=pri)], slack=0.003))


@pytest.mark.parametrize("pri", PRIS.values(), ids=PRIS)
def test_each_pattern_is_recovered_through_noise(pri):
    assert is_same(one(heard(pri)), pri)


@pytest.mark.parametrize("pri", PRIS.values(), ids=PRIS)
def test_each_pattern_is_recovered_from_perfect_pulses(pri):
    assert is_same(one(heard(pri, Noise(pulses=200))), pri)


@pytest.mark.parametrize(("scenario", "least"), [("paper", 0.96), ("mixed", 0.9)])
def test_kind_and_mean_are_right_for_a_random_library(scenario, least):
    modes = random_modes(60, seed=11)
    results = estimate(balanced_cases(modes, 1, SCENARIOS[scenario]).trains)
    right = [
        result.mode is not None
        and result.mode.pri.kind == mode.pri.kind
        and result.mean_interval_us == pytest.approx(np.mean(mode.pri.pattern().cycle_us), rel=0.01)
        for result, mode in zip(results, modes, strict=True)
    ]
    assert np.mean(right) >= least


@pytest.mark.parametrize("mode", PAPER_RADARS)
def test_round_levels_are_not_taken_for_a_coarse_clock_or_a_sweep(mode):
    pri = mode.pri.model_copy(update={"tolerance": 0})
    assert one(heard(pri, Noise(pulses=60, missing=0.2))).mode.pri == mode.pri


def test_the_noise_is_measured():
    result = one(heard(STAGGER, Noise(pulses=480, missing=0.3, spurious=0.5, toa_error_us=1.5)))
    assert result.frame_us == pytest.approx(3145, abs=0.1)
    assert result.explained == pytest.approx(320, abs=4)
    assert result.missing == pytest.approx(0.3, abs=0.06)
    assert result.spurious == pytest.approx(0.5, abs=0.03)
    assert result.toa_error_us == pytest.approx(1.5, rel=0.15)


def test_levels_have_only_the_figures_that_the_pulses_support():
    pri = Staggered(levels_us=[610.123456, 820.654321], tolerance=0)
    rough, fine = (one(heard(pri, Noise(100, toa_error_us=error))).mode.pri for error in (10, 0.01))
    assert all(level == round(level) for level in rough.levels_us)
    assert fine.levels_us == pytest.approx(pri.levels_us, abs=0.006)


def test_a_mode_allows_for_other_units():
    assert one(heard(STAGGER)).mode.pri.tolerance >= 0.01


def test_passes_of_the_antenna_are_pooled_and_not_counted_as_losses():
    passes = [
        heard(ARSR_4.model_copy(update={"tolerance": 0}), Noise(20, 0.1, 0.1, 0.5), seed)
        for seed in range(12)
    ]
    result = one(np.concatenate([toa_us + turn * 12e6 for turn, toa_us in enumerate(passes)]))
    assert is_same(result, ARSR_4)
    assert result.missing < 0.2


def test_pulses_reported_twice_add_no_level():
    toa_us = heard(STAGGER)
    assert is_same(one(np.append(toa_us, toa_us + 1.2)), STAGGER)


def test_a_coarse_clock_does_not_turn_a_fixed_pri_into_a_stagger():
    pri = Fixed(pri_us=333.3, tolerance=0)
    assert is_same(one(np.round(heard(pri, Noise(pulses=300)), -1)), pri)


def test_a_burst_of_nine_pulses_is_enough():
    assert is_same(one(heard(PRIS["fixed"], Noise(9, 0.2, 0, 0.5))), PRIS["fixed"])


def test_of_two_radars_the_one_with_more_pulses_is_described():
    toa_us = heard(STAGGER)
    assert is_same(one(np.append(toa_us, np.arange(0, toa_us[-1], 1777.7))), STAGGER)


def test_counts_that_vary_become_ranges():
    rng = np.random.default_rng(0)
    runs = [[3106.0] * rng.integers(3, 6) + [986.0] * rng.integers(20, 27) for _ in range(16)]
    pri = one(np.cumsum(np.concatenate(runs)) + rng.normal(0, 0.2, sum(map(len, runs)))).mode.pri
    assert pri.levels_us == pytest.approx((986, 3106), abs=0.2)
    assert pri.pulses == (Range(20, 26), Range(3, 5))


def test_a_long_train_is_counted_to_its_end():
    result = one(heard(STAGGER, Noise(60_000, 0.2, 0.2, 2)))
    assert is_same(result, STAGGER)
    assert result.explained == pytest.approx(50_000, rel=0.005)


def test_a_long_train_is_not_judged_by_its_start():
    start_us = heard(PRIS["fixed"], Noise(600))
    assert is_same(one(np.append(start_us, start_us[-1] + heard(STAGGER, Noise(5000)))), STAGGER)


@pytest.mark.parametrize("pulses", [10, 40, 300])
def test_random_pulses_have_no_mode(pulses):
    results = estimate(Trains.from_toas(np.random.default_rng(pulses).uniform(0, 1e5, (12, pulses))))
    assert {(result.mode, result.reason) for result in results} == {
        (None, "no pattern fits better than random pulses do")
    }


@pytest.mark.parametrize("toa_us", [[], [5.0], [0, 100, 200], [7.0] * 50])
def test_too_few_pulses_say_so(toa_us):
    assert one(toa_us).reason.startswith("too few pulses")


@pytest.mark.parametrize("kind", ["staggered", "jittered"])
def test_rf_and_pw_are_those_of_the_radar_and_not_of_the_clutter(kind):
    mode = Mode(pri=PRIS[kind], rf_mhz=Range(2800, 2800), pw_us=Range(1.5, 1.5))
    found = estimate(simulate(mode, 1, Noise(300, 0.2, 0.6, 2)))[0].mode
    assert found.rf_mhz == pytest.approx((2800,), abs=1)
    assert found.pw_us == pytest.approx((1.5,), rel=0.02)


def test_channels_are_listed_and_an_agile_carrier_is_a_range():
    rng, toa_us = np.random.default_rng(0), heard(STAGGER, Noise(200))
    trains = Trains.of(
        [Train(toa_us, rng.choice([1253.0, 1336.0], 200)), Train(toa_us, rng.uniform(9000, 9500, 200))]
    )
    two, agile = (result.mode for result in estimate(trains))
    assert two.rf_mhz == (1253, 1336)
    assert agile.rf_bands == [pytest.approx((9000, 9500), abs=120)]
    assert two.pw_us == ()


@pytest.mark.parametrize("slower_us", [1972.5, 1753.33, 1643.75])
def test_a_dual_prf_in_a_whole_ratio_is_found_from_three_passes_of_the_beam(slower_us):
    intervals_us = np.tile(np.repeat([1315.0, slower_us], [33, 24]), 3)
    passes = [intervals_us[start:][:76].cumsum() + 16.7e6 * turn for turn, start in enumerate((54, 4, 25))]
    (found,) = estimate(Trains.from_toas([np.concatenate(passes)]))
    assert found.mode.pri.kind == "dwell"
    assert found.mode.pri.levels_us == pytest.approx((1315, slower_us), rel=1e-3)


@pytest.mark.parametrize(
    ("pri", "noise"),
    [
        pytest.param(Fixed(pri_us=168), PAPER, id="not a dwell of two equal levels"),
        pytest.param(Staggered(levels_us=[126, 139, 222, 206, 166]), PAPER, id="not half of its frame"),
        pytest.param(
            Dwell(levels_us=[193, 158, 213], pulses=[6, 10, 6]),
            PAPER,
            id="not without a level whose time the others could fill",
        ),
        pytest.param(
            Dwell(levels_us=[1127, 1691, 1330], pulses=[16, 16, 10]),
            Noise(300, 0.45, 0.8, 2),
            id="not one level, where few gaps are as they were sent",
        ),
    ],
)
def test_a_pattern_is_not_taken_for_one_that_fits_a_part_of_it(pri, noise):
    found = [result.mode.pri for result in estimate(simulate(Mode(pri=pri), 30, noise, 1))]
    shapes = [(each.kind, len(each.pattern().positions)) for each in found]
    assert shapes.count((pri.kind, len(pri.pattern().positions))) >= 29
