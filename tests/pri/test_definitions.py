import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench import WorkbenchError
from workbench.pri import Noise, parse_mode
from workbench.pri.simulation import simulate
from workbench.pri.typed import typed_mode
from workbench.pulses import Train, Trains
from workbench.timing.typical import typical

TYPED = [
    ({"pri": "1000"}, {"kind": "fixed", "pri_us": 1000}, [1000]),
    (
        {"prf": "500, 1000"},
        {"kind": "staggered", "prf_hz": [500, 1000], "levels_us": [2000, 1000]},
        [2000, 1000],
    ),
    (
        {"pri": [100, 400], "steps": 4},
        {"kind": "sliding", "start_us": 100, "stop_us": 400, "steps": 4},
        [100, 200, 300, 400],
    ),
    (
        {"pri": "100,200", "pulses": "2,1"},
        {"kind": "dwell", "levels_us": [100, 200], "pulses": [2, 1]},
        [100, 100, 200],
    ),
    (
        {"pri": 100, "depth": 0.5, "steps": 4},
        {"kind": "wobulated", "mean_us": 100, "depth": 0.5, "steps": 4},
        [100, 150, 100, 50],
    ),
]


def mode(**pri):
    return parse_mode({"pri": {"tolerance": 0, **pri}})


@pytest.mark.parametrize(("typed", "pri", "cycle_us"), TYPED)
def test_each_kind_as_typed_defined_and_simulated(typed, pri, cycle_us):
    assert typed_mode("main", typed).as_data()["pri"] == pri
    intervals_us = np.diff(simulate(mode(**pri), 1, Noise(pulses=25)).toa_us).round(6).tolist()
    assert any(intervals_us == (cycle_us * 30)[start : start + 24] for start in range(len(cycle_us)))


@pytest.mark.parametrize(
    ("base", "typed", "pri"),
    [
        ({"pri": 100, "jitter": 0.1}, {"pri": 200}, {"kind": "jittered", "mean_us": 200, "jitter": 0.1}),
        (
            {"pri": 100, "tolerance": 0.1},
            {"pri": "1,2"},
            {"kind": "staggered", "levels_us": [1, 2], "tolerance": 0.1},
        ),
        ({"pri": "1,2"}, {"pri": "3..4"}, {"kind": "fixed", "pri_us": {"min": 3, "max": 4}}),
        ({"pri": "1,2"}, {"pulses": "3,4"}, {"kind": "dwell", "levels_us": [1, 2], "pulses": [3, 4]}),
    ],
)
def test_edit_keeps_what_still_applies(base, typed, pri):
    assert typed_mode("main", typed, typed_mode("main", base)).as_data()["pri"] == pri


@given(
    st.dictionaries(
        st.sampled_from(["pri", "prf", "rf", "pulses", "kind", "steps"]),
        st.text("0123456789.,-e nadwl", max_size=8),
    )
)
def test_any_typing_gives_a_mode_or_a_clear_error(fields):
    try:
        typed = typed_mode("main", fields)
    except WorkbenchError:
        return
    assert parse_mode(typed.as_data()) == typed


def test_noise_has_the_stated_rates():
    noise = Noise(pulses=20_000, missing=0.3, spurious=0.5)
    toa_us = simulate(mode(kind="fixed", pri_us=1000), 1, noise).toa_us
    true = np.unique((toa_us % 1000).round(4), return_counts=True)[1].max()
    assert len(toa_us) / true - 1 == pytest.approx(0.5, abs=0.01)
    assert 1 - true / (toa_us[-1] / 1000) == pytest.approx(0.3, abs=0.01)


def test_jitter_accumulates_and_toa_error_does_not():
    jittered = simulate(
        mode(kind="jittered", mean_us=1000, jitter=0.01, jitter_shape="gaussian"), 500, Noise(101)
    )
    measured = simulate(mode(kind="fixed", pri_us=1000), 500, Noise(101, toa_error_us=10))
    spreads_us = [np.std([train.toa_us[-1] for train in trains]) for trains in (jittered, measured)]
    assert spreads_us == pytest.approx([100, 10 * 2**0.5], rel=0.1)


def test_same_seed_gives_the_same_pulses():
    first, again, other = (
        simulate(mode(kind="fixed", pri_us=9), 3, Noise(missing=0.5), seed).toa_us for seed in (1, 1, 2)
    )
    assert first.tolist() == again.tolist() != other.tolist()


def test_commonest_interval_of_a_noisy_stagger_is_one_of_its_levels():
    levels_us = np.array([900, 1100, 1000, 1250])
    noise = Noise(missing=0.2, spurious=0.2, toa_error_us=1)
    found_us = typical(simulate(mode(kind="staggered", levels_us=levels_us.tolist()), 200, noise)).pri_us
    assert np.mean(np.abs(found_us[:, None] - levels_us).min(axis=1) < 10) > 0.95


def test_typical_values_survive_gaps_north_and_empty_trains():
    toa_us = np.delete(np.arange(400.0) * 250, np.s_[::3])
    bearings = np.resize([359.0, 1.0, 358.0, np.nan, 359.5], len(toa_us))
    found = typical(Trains.of([Train(np.empty(0)), Train(toa_us, aoa_deg=bearings), Train(np.zeros(1))]))
    np.testing.assert_array_equal(found.pri_us, [np.nan, 250, np.nan])
    assert 359 <= found.aoa_deg[1] <= 359.5


def test_words_may_be_in_any_case():
    typed = {"kind": "Staggered", "levels_us": [1, 2], "order": "RANDOM"}
    assert parse_mode({"pri": typed}).pri.random_order
