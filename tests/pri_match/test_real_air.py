"""What real radars and receivers do, and strangers that resemble a known radar."""

import numpy as np
import pytest

from benchmarks import strangers
from benchmarks.strangers import NOISES, dwell, sent, stagger
from workbench import Library
from workbench.estimation import estimate
from workbench.matching import verdicts
from workbench.matching.findings import Misfit
from workbench.pri import Noise, Range, parse_mode
from workbench.pulses import Train, Trains
from workbench_plugins.pri_match import PriMatch

CLEAN = NOISES["clean"]


def mode(pri, **fields):
    return parse_mode({"pri": pri if isinstance(pri, dict) else {"kind": "fixed", "pri_us": pri}, **fields})


def steady(pri_us, count, start_us=0.0, **measured):
    toa_us = start_us + np.arange(count) * pri_us + np.random.default_rng(count).normal(0, 0.05, count)
    return Train(toa_us, **{name: np.full(count, float(value)) for name, value in measured.items()})


def joined(*parts):
    return [np.sort(np.concatenate([part.toa_us for part in parts]))]


@pytest.fixture(scope="module")
def starter(tmp_path_factory):
    with Library.open(tmp_path_factory.mktemp("starter") / "civil.db") as library:
        library.import_emitters(starter="civil")
        library.import_emitters(starter="dfs")
        names, modes = zip(*library.modes(), strict=True)
    state = PriMatch().fit(modes, np.unique(names, return_inverse=True)[1])
    return lambda trains: PriMatch().predict(state, trains)


@pytest.mark.parametrize("noise", NOISES.values(), ids=list(NOISES))
def test_every_kind_matches_itself_with_or_without_a_rest(noise):
    assert min(strangers.own_matched(noise, 30).values()) >= 0.99


@pytest.mark.parametrize("noise", NOISES.values(), ids=list(NOISES))
def test_a_stranger_that_shares_most_pulses_is_seldom_named(noise):
    assert max(strangers.strangers_named(noise, 30).values()) <= 0.02


def test_a_learnt_mode_matches_fresh_trains():
    assert min(strangers.learnt_matched(CLEAN, 6).values()) >= 0.95


@pytest.mark.parametrize(
    ("seed", "levels_us"), [(11, [642.1, 527.8]), (14, [622.9, 488.9]), (30, [415.9, 749.7])]
)
def test_two_levels_in_random_order_are_learnt_through_noise(seed, levels_us):
    trains = strangers.sent(strangers.stagger(levels_us, order="random"), 1, strangers.NOISES["paper"], seed)
    learnt = estimate(trains)[0].mode.pri
    assert (learnt.order, list(learnt.levels_us)) == ("random", pytest.approx(sorted(levels_us), rel=0.004))


@pytest.mark.parametrize("seed", range(4))
def test_a_pattern_a_thousand_times_slower_gets_the_same_verdict(ask, seed):
    def slower(pri):
        return {
            name: (np.array(value) * 1000).tolist() if "_us" in name else value for name, value in pri.items()
        }

    rng = np.random.default_rng(seed)
    for known, heard in [
        *strangers.look_alikes(rng).values(),
        *((pri, pri) for pri in strangers.every_kind(rng).values()),
    ]:
        if max(known.get("levels_us", [0])) < 1e5:
            toas_us = [train.toa_us for train in sent(heard, 10, Noise(60, 0.4, 0.6, 2), seed)]
            slow = ask([mode(slower(known))], [toa_us * 1000 for toa_us in toas_us])
            assert slow.verdicts == ask([mode(known)], toas_us).verdicts


@pytest.mark.parametrize("pri_us", [1.0, 6e7])
def test_a_pri_may_be_a_microsecond_or_a_minute(ask, pri_us):
    trains = sent({"kind": "fixed", "pri_us": pri_us}, 10, Noise(100, 0.2, 0.2, pri_us / 500))
    assert set(ask([mode(pri_us), mode(1000)], trains).verdicts) == {"match"}


@pytest.mark.parametrize("step_us", strangers.STEPS_US)
def test_random_pulses_on_a_coarse_clock_are_unknown(ask, starter, step_us):
    trains = strangers.random_pulses(500, step_us)
    assert "match" not in ask([mode(step_us), mode(2 * step_us)], trains).verdicts
    # The starter is slow on long trains, so the clocks share those lengths out. Each has all of the shortest.
    own = range(100 + strangers.STEPS_US.index(step_us), 500, len(strangers.STEPS_US))
    assert "match" not in starter(trains.take([*range(100), *own])).verdicts


def test_a_radar_on_a_coarse_clock_matches(ask):
    assert ask([mode(3137)], [np.floor(np.arange(200) * 3.137) * 1000]).verdicts == ["match"]


def tag(rest_us=9_007_300.0):
    """Hours of a radio tag: four pulses and a rest, stamped to 0.1 ms, and some reported twice."""
    toa_us = np.tile([31_030.0, 17_460.0, 26_820.0, rest_us], 900).cumsum()
    return [np.sort(np.floor(np.append(toa_us, toa_us[::13]) / 100) * 100)]


@pytest.mark.parametrize(
    ("levels_us", "verdict"),
    [
        ([31_000, 17_500, 26_800, 9_007_300], "match"),
        ([31_000, 19_900, 26_800, 9_007_300], "unknown"),
        ([17_500, 31_000, 26_800, 9_007_300], "unknown"),
        ([31_000, 17_500, 26_800, 9_277_500], "unknown"),
    ],
    ids=["its own", "another gap", "another order", "a rest 3% longer"],
)
def test_a_tag_is_told_by_its_gaps_and_its_rest(ask, levels_us, verdict):
    assert ask([mode(stagger(levels_us))], tag()).verdicts == [verdict]


def test_a_tag_is_learnt_with_its_four_levels(ask):
    (found,) = estimate(Trains.from_toas(tag()))
    assert found.mode.pri.levels_us == pytest.approx([31_030, 17_460, 26_820, 9_007_300], abs=15)
    assert ask([found.mode], tag()).verdicts == ["match"]


def test_a_rest_that_varies_is_learnt_as_a_range(ask):
    rng = np.random.default_rng(0)
    intervals_us = np.tile([700.0, 1900, 400, 1300, 0], (2, 30, 1))
    intervals_us[..., -1] = rng.uniform(7700, 8300, (2, 30))
    trains = Trains.from_toas(intervals_us.reshape(2, -1).cumsum(axis=1) + rng.normal(0, 0.1, (2, 150)))
    *group_us, rest = (learnt := estimate(trains)[0].mode).pri.levels_us
    assert group_us == pytest.approx([700, 1900, 400, 1300], abs=0.1)
    assert isinstance(rest, Range)
    assert (rest.min, rest.max) == pytest.approx((7700, 8300), abs=100)
    assert ask([learnt], trains).verdicts == ["match", "match"]


@pytest.mark.parametrize(
    ("delays_us", "words"), [((2, 21), "group of 3"), ((55,), "twice"), ((420,), "twice")]
)
def test_several_pulses_for_each_trigger_show_the_triggers_pri(ask, delays_us, words):
    pri_us = 50 * max(*delays_us, 60)
    trains = joined(*(steady(pri_us, 90, delay_us) for delay_us in (0, *delays_us)))
    said, (found,) = ask([mode(pri_us), mode(70)], trains), estimate(Trains.from_toas(trains))
    assert (said.verdicts, said.labels[0, 0]) == (["match"], 0)
    assert found.mode.pri.pri_us == pytest.approx(pri_us)
    assert words in said.notes[0][0]
    assert words in found.notes[0]


@pytest.mark.parametrize("pulses", [5, 9, 15])
def test_short_passes_match(ask, pulses):
    passes = (steady(2500, pulses, turn * 4.0137e6) for turn in range(12))
    assert ask([mode(2500)], joined(*passes)).verdicts == ["match"]


def test_strong_passes_are_trusted_among_weak_patchy_pulses(ask):
    rng, slots = np.random.default_rng(0), np.arange(30_000)
    in_beam = slots % 2500 < 14
    heard = in_beam | (rng.random(len(slots)) < 0.08)
    toa_us = slots * 1000 + rng.normal(0, np.where(in_beam, 0.05, 3))
    train = Train(toa_us[heard], pa_db=np.where(in_beam, -40.0, -72.0)[heard])
    assert ask([mode(1000)], [train.toa_us]).verdicts == ["unknown"]
    assert ask([mode(1000)], Trains.of([train])).verdicts == ["match"]


@pytest.mark.parametrize(("pulses", "verdict"), [(60, "match"), (2000, "unknown")])
def test_an_endless_train_is_no_test_burst(starter, pulses, verdict):
    assert starter(Trains.of([steady(590, pulses, rf_mhz=5620, pw_us=1)])).verdicts == [verdict]


def test_a_carrier_far_outside_rules_out_and_one_just_outside_is_noted(ask):
    trains = Trains.of(steady(500, 100, rf_mhz=rf_mhz) for rf_mhz in (9260, 9312, 9407))
    said = ask([mode(500, rf_mhz="9225..9300")], trains)
    assert said.verdicts == ["match", "match", "unknown"]
    assert said.notes == [
        [],
        ["9312 MHz is 12 MHz outside its band."],
        ["Nearly {emitter}, but on 9407 MHz."],
    ]


def test_emitters_compete_and_not_their_modes():
    state = PriMatch().fit([mode(700, pw_us=width) for width in range(1, 7)], np.array([0, 0, 0, 0, 0, 1]))
    said = PriMatch().predict(state, Trains.of([steady(700, 100)]))
    assert (said.verdicts, sorted(said.labels[0, :2])) == (["ambiguous"], [0, 1])
    assert said.confidence[0] == pytest.approx(0.5, abs=0.01)


def test_a_change_of_mode_matches_only_within_one_emitter():
    trains, modes = (
        Trains.from_toas(joined(steady(1000, 200), steady(3125, 120, 2.1e5))),
        [mode(1000), mode(3125)],
    )
    one, two = (
        PriMatch().predict(PriMatch().fit(modes, np.array(labels)), trains) for labels in ([0, 0], [0, 1])
    )
    assert (one.verdicts, one.notes) == (["match"], [["Part of the train is in another of its modes."]])
    assert (two.verdicts, two.reasons) == (["unknown"], [verdicts.MISFITS[Misfit.PARTIAL]])


def test_two_modes_that_keep_taking_turns_are_a_stranger():
    state = PriMatch().fit([mode(1000), mode(1270)], np.array([0, 0]))
    assert set(PriMatch().predict(state, sent(dwell([1000, 1270], [32, 32]), 10, Noise(300))).verdicts) == {
        "unknown"
    }


def test_a_long_dwell_whose_levels_two_emitters_share_out_is_a_stranger(tmp_path):
    toa_us = np.tile(np.repeat([562.4, 618.4, 668.9], [1327, 1251, 1126]), 6).cumsum()
    with Library.open(tmp_path / "radars.db") as library:
        library.add_emitter("one", pri=dwell([621.9, 562.1, 517.5], [1308, 1327, 1301]))
        library.add_emitter("other", pri=dwell([738.6, 670.1, 590.8], [836, 1126, 974]))
        np.savetxt(tmp_path / "pass.csv", toa_us, "%.3f,5405,54", header="toa_us,rf_mhz,pw_us", comments="")
        assert {each.verdict for each in library.recognize(tmp_path / "pass.csv")} == {"unknown"}


@pytest.mark.parametrize("pri_us", [2479, 2500, 2518])
def test_a_fixed_pri_that_both_levels_of_a_dual_prf_divide_is_a_stranger(ask, pri_us):
    counts = [{"min": 40, "max": 80}, {"min": 26, "max": 54}]
    dual = mode({"kind": "dwell", "levels_us": [833.33, 1250], "pulses": counts})
    assert ask([dual], Trains.of([steady(pri_us, 60), steady(pri_us, 500)])).verdicts == ["unknown"] * 2


def test_a_known_minority_does_not_name_the_train(ask):
    assert ask([mode(5000)], joined(steady(5000, 20), steady(437, 230))).verdicts == ["unknown"]


def test_a_random_fixed_pri_seldom_gets_a_name_from_the_starter(starter):
    said = starter(Trains.of(steady(pri_us, 120) for pri_us in np.geomspace(200, 4000, 500)))
    assert said.verdicts.count("match") <= 25


def test_dither_that_the_mode_does_not_state_is_borne_and_jitter_is_not(ask):
    said = [
        ask([mode(667)], sent({"kind": "jittered", "mean_us": 667, "jitter": jitter}, 20, CLEAN))
        for jitter in (0.02, 0.1)
    ]
    assert [set(each.verdicts) for each in said] == [{"match"}, {"unknown"}]


def test_a_tag_that_is_heard_only_now_and_then_matches(ask):
    rng = np.random.default_rng(0)
    trains = [tag()[0][(rng.random(900) < 0.2)[(tag()[0] // 9_082_610).astype(int) % 900]] for _ in range(10)]
    assert set(ask([mode(stagger([31_000, 17_500, 26_800, 9_007_300]))], trains).verdicts) == {"match"}


def test_the_bursts_of_a_radio_link_are_no_jittered_radar(ask):
    rng = np.random.default_rng(0)

    def burst():
        gaps_us = rng.choice([34, 44, 60, 200, 340], rng.integers(2, 30)) + 9 * rng.integers(16)
        return rng.uniform(0, 1e7) + gaps_us.cumsum() + rng.normal(0, 0.05, len(gaps_us))

    trains = [np.concatenate([burst() for _ in range(60)]) for _ in range(60)]
    modes = [mode({"kind": "jittered", "mean_us": mean_us, "jitter": 0.15}) for mean_us in (133, 162, 200)]
    assert set(ask(modes, trains).verdicts) == {"unknown"}


def turning(pri_us, scan_s, seconds, rf_mhz, pw_us, seed=0):
    """A beam 1.5° wide, heard down to 25 dB under its peak."""
    rng = np.random.default_rng(seed)
    toa_us = np.arange(rng.uniform(0, pri_us), seconds * 1e6, pri_us)
    level_db = -12 * (((toa_us / 1e6 / scan_s + rng.random()) % 1 - 0.5) * 360 / 1.5) ** 2
    count = np.count_nonzero(kept := (level_db > -25) & (rng.random(len(toa_us)) > 0.03))
    measured = {"rf_mhz": rng.normal(rf_mhz, 0.2, count), "pw_us": pw_us * rng.normal(1, 0.02, count)}
    return Train(toa_us[kept] + rng.normal(0, 0.05, count), **measured, pa_db=level_db[kept])


def test_a_radar_that_turns_far_too_fast_is_not_the_type_nor_a_looser_one(starter):
    fast = starter(Trains.of(turning(pri_us, 4.5, 60, 2800, 1.5) for pri_us in (780, 846, 926, 1080, 1160)))
    assert fast.verdicts == ["unknown"] * 5
    assert "turning in 4.5 s" in fast.notes[0][0]
    assert starter(Trains.of([turning(1080, 15, 60, 2800, 1.5)])).verdicts == ["match"]


def test_the_width_decides_between_two_types_with_one_range_of_jitter(ask):
    pri = {"kind": "fixed", "pri_us": 1666.67, "jitter": {"min": 0, "max": 0.06}, "tolerance": 0.02}
    modes = [mode(pri, rf_mhz=9400, pw_us=pw_us) for pw_us in (0.8, 1.2)]
    trains = [turning(1666.67, 2.5, 60, 9400, 0.8, seed) for seed in range(20)]
    stepping = Trains.of(each.part(np.flatnonzero(each.toa_us % 18e6 < 6e6)) for each in trains)
    assert ask(modes, stepping).labels[:, 0].tolist() == [0] * 20


def test_a_range_pays_for_its_value_even_if_only_sums_of_levels_are_heard(ask):
    two_levels = {"kind": "staggered", "levels_us": ["830..2500", "830..2500"]}
    trains = Trains.of(steady(pri_us, 10, rf_mhz=5600) for pri_us in np.linspace(3200, 3400, 21))
    said = ask([mode(two_levels, rf_mhz=5600), mode("1000..5000", rf_mhz=5600)], trains)
    assert said.labels[:, 0].tolist() == [1] * len(trains)
    assert set(said.verdicts) == {"match"}
