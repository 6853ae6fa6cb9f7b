"""What a data sheet says beyond the PRI: as defined, as typed, and as simulated in single trains."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench import WorkbenchError
from workbench.pri import Noise, parse_mode
from workbench.pri.simulation import simulate
from workbench.pri.typed import typed_fields, typed_mode

PAIR = [{"pw_us": 1}, {"pw_us": 89, "delay_us": 120, "offset_mhz": [-30, 30], "bandwidth_mhz": 1}]


def mode(**fields):
    return typed_mode("main", {"pri": 1000, "tolerance": 0} | fields)


def test_single_numbers_stand_for_their_bands():
    airport = mode(group=PAIR, scan=5)
    np.testing.assert_allclose(airport.pw_bands, [(0.8, 1.2), (71.2, 106.8)])
    assert airport.scan_bands == [(4.5, 5.5)]
    assert (airport.group[1].delay_bands, airport.group[1].offset_bands) == (
        [(120, 120)],
        [(-30, -30), (30, 30)],
    )


@pytest.mark.parametrize(
    ("typed", "data"),
    [
        ({"group": "pw=1 | pw=89 delay=120 offset=-30, 30 bandwidth=1"}, {"group": PAIR}),
        (
            {"group": ["PW = 1 µs", "pw_us=89, delay=0.12 ms, offset=±30 MHz, bandwidth=1000 kHz"]},
            {"group": PAIR},
        ),
        ({"group": "any |\noffset=−30 to -10"}, {"group": [{}, {"offset_mhz": {"min": -30, "max": -10}}]}),
        ({"rpm": "24, 48 rpm"}, {"scan_s": [2.5, 1.25]}),
        ({"rpm": "12..15"}, {"scan_s": {"min": 4, "max": 5}}),
        ({"scan": "4800 ms", "bandwidth": "500 kHz"}, {"scan_s": 4.8, "bandwidth_mhz": 0.5}),
        (
            {"jitter": "2–6%"},
            {"pri": {"kind": "jittered", "mean_us": 1000, "jitter": {"min": 0.02, "max": 0.06}}},
        ),
        ({"kind": "any"}, {"pri": {"kind": "any", "mean_us": 1000}}),
    ],
)
def test_each_field_as_typed_and_typed_again(typed, data):
    made = typed_mode("main", {"pri": 1000} | typed)
    assert made.as_data() == {"name": "main", "pri": {"kind": "fixed", "pri_us": 1000}} | data
    assert typed_mode("main", typed_fields(made)) == made


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ({"group": "1, 89"}, "no pulse of a group"),
        ({"group": "pw=1 | dealy=8"}, 'Did you mean "delay"'),
        ({"group": "pw=1 | | pw=89"}, "no pulse of a group"),
        ({"group": "pw=1\npw=89"}, "gives pw twice"),
        ({"group": "pw=1,5"}, "one number or a list"),
        ({"group": "any | offset=30 -30"}, "or a list"),
        ({"group": "pw=1 delay=5 | pw=1"}, "count from the first"),
        ({"group": "any | delay=8 | delay=2"}, "pulse 3 comes before"),
        ({"group": "any | delay=1200"}, "longer than the PRI"),
        ({"group": "any | offset=30", "rf": "2800..2810"}, "must hold all of the carriers"),
        ({"group": [{}] * 17}, "at most 16"),
        ({"scan": 4, "rpm": 15}, "not both"),
        ({"rpm": 0}, "above 0"),
        ({"jitter": "6"}, "0.05 for 5%"),
        ({"jitter": "0.06..0.01"}, "range such as"),
        ({"jitter": 0.1, "kind": "any"}, "takes no jitter"),
        ({"pri": [100] * 16_385}, "at most 16,384"),
    ],
)
def test_a_slip_is_refused_with_its_cause(typed, complaint):
    with pytest.raises(WorkbenchError, match=complaint):
        mode(**typed)


@given(st.lists(st.sampled_from([*"|-,;±15 \n", "pw=", "delay=", "offset=", "..", "any", "ms"])).map("".join))
def test_any_typed_group_gives_pulses_or_a_clear_error(typed):
    try:
        made = mode(group=typed, rf=2800)
    except WorkbenchError:
        return
    assert parse_mode(made.as_data()) == made
    assert np.isfinite(simulate(made, 1, Noise(20)).toa_us).all()


def test_a_mode_that_becomes_any_timing_loses_its_jitter():
    assert typed_mode("main", {"kind": "any"}, mode(jitter=0.1)).pri.jitter == 0


def test_a_group_is_sent_at_each_trigger_with_its_alternatives_in_turn():
    for train in simulate(mode(group=PAIR, rf="2700..2800"), 20, Noise(200)):
        assert np.diff(train.toa_us) == pytest.approx(np.resize([120, 880], 199))
        assert [np.median(train.pw_us[first::2]) for first in (0, 1)] == pytest.approx([1, 89], rel=0.22)
        offsets_mhz = (train.rf_mhz[1::2] - train.rf_mhz[::2]).reshape(-1, 2).mean(axis=0)
        assert sorted(offsets_mhz) == pytest.approx([-30, 30], abs=1)
        assert train.rf_mhz[::2].std() < 1.5
        assert 2695 < train.rf_mhz.min() < train.rf_mhz.max() < 2805


def test_a_radar_with_two_carriers_swaps_them():
    (train,) = simulate(mode(group=PAIR, rf="2750..2751, 2780..2781"), 1, Noise(200))
    assert set((train.rf_mhz / 10).round()) == {275, 278}


def test_each_pulse_of_a_group_is_lost_by_itself_and_clutter_keeps_the_order():
    noise = Noise(20_000, missing=0.3, spurious=0.25)
    (train,) = simulate(mode(group="any | delay=12"), 1, noise)
    assert (len(train), train.pw_us, train.rf_mhz) == (20_000, None, None)
    assert (np.diff(train.toa_us) >= 0).all()
    pairs = np.isin((train.toa_us + 12).round(4), train.toa_us.round(4)).sum()
    assert pairs / (train.toa_us[-1] / 1000) == pytest.approx(0.7**2, abs=0.02)


def test_a_pulse_with_no_figures_has_the_modes_width_and_follows_the_one_before():
    (train,) = simulate(mode(group="any | any", pw="5..5"), 1, Noise(100))
    assert np.diff(train.toa_us)[::2] == pytest.approx(10)
    assert np.median(train.pw_us) == pytest.approx(5, rel=0.02)


def jitters(trains):
    return np.array([np.abs(np.diff(train.toa_us) / 1000 - 1).max() for train in trains])


def test_each_unit_draws_its_own_jitter_from_the_range():
    found = jitters(simulate(mode(jitter="0.02..0.06"), 200))
    assert np.quantile(found, [0, 0.5, 1]) == pytest.approx([0.02, 0.04, 0.06], abs=0.004)


def test_any_timing_keeps_its_mean_and_ranges_from_regular_to_random():
    trains = simulate(mode(kind="any"), 200, Noise(2000))
    assert [train.toa_us[-1] / 1999 for train in trains] == pytest.approx([1000] * 200, rel=0.03)
    assert jitters(trains).min() < 0.02 < 0.45 < jitters(trains).max()


def test_a_cycle_as_long_as_a_satellites_is_simulated():
    levels_us = np.random.default_rng(0).uniform(500, 700, 4367).tolist()
    intervals_us = np.diff(simulate(mode(pri=levels_us), 1, Noise(4368)).toa_us)
    assert sorted(intervals_us) == pytest.approx(sorted(levels_us))
