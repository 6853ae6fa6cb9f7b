"""The judges alone, on minutes that are written out."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from workbench.monitoring.gain import MOST_REFERENCES, gain_step_db
from workbench.monitoring.levels import Levels, Reading, Step
from workbench.monitoring.licensing import Emission, Terms
from workbench.monitoring.minutes import Minute, Waveform
from workbench.monitoring.modes import Modes, is_alike
from workbench.monitoring.moves import Carriers
from workbench.monitoring.news import Past
from workbench.monitoring.succession import goes_on_as, may_have_sent, takes_place_of
from workbench.text.times import ALWAYS


def waveform(pri_us=1000.0, pulses=1000, mode=None, is_regular=True):
    return Waveform(mode, pri_us, (pri_us,) * is_regular, (1.0,), pulses)


def minute(number=0, carriers=(5640.0,), waveforms=None, shown=1.0, **others):
    """`shown` is the share of its pulses that its carriers hold."""
    waveforms = waveforms or [waveform()]
    pulses = sum(each.pulses for each in waveforms)
    listed = [(rf_mhz, int(shown * pulses / len(carriers))) for rf_mhz in carriers]
    plain = Minute(
        60.0 * number, 60.0 * number + 55, pulses, -40.0, 30.0, 4.0, False, listed, len(listed) > 1, waveforms
    )
    return plain._replace(**others)


def news(judge, minutes):
    found = (judge.see(each, Past(60.0 * number, False)) for number, each in enumerate(minutes))
    return [(round(each.before), round(each.after)) for each in found if each]


@pytest.mark.parametrize(
    ("carriers", "shown", "found"),
    [
        ([(2750, 2850)] * 3 + [(2750, 2870)] * 3, 1, [(2850, 2870)]),
        ([(2700, 2750, 2850)] * 3 + [(2760, 2860)] * 3, 1, [(2750, 2760)]),
        ([(2950,), (2750, 2840), (2720, 2950), *[(2750, 2840)] * 3], 1, []),
        ([(2700, 2720, 2740)] * 3 + [(2720, 2760, 2780)] * 3, 0.6, []),
    ],
    ids=["one of two", "all by one step", "a hop a turn", "more than it shows"],
)
def test_a_radar_with_several_carriers(carriers, shown, found):
    assert news(Carriers(), [minute(n, own, shown=shown) for n, own in enumerate(carriers)]) == found


@pytest.mark.parametrize(("was_heard", "found"), [(True, []), (False, [(1000, 1500)])])
def test_a_mode_that_was_once_heard_briefly_is_not_new(was_heard, found):
    usual, brief, long = waveform(mode="a"), waveform(1500, 30, "b"), waveform(1500, 300, "b")
    minutes = [[usual], [usual, *[brief] * was_heard], *[[usual]] * 5, [usual, long], [usual]]
    assert news(Modes(), [minute(n, waveforms=own) for n, own in enumerate(minutes)]) == found


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ((1100, 1376), (2752,), True),
        ((1100, 1376), (2796,), False),
        ((2709, 2304, 2123, 2511), (2709, 3310, 2304), True),
        ((2709, 2304, 2123, 2511), (3726, 3200, 2935, 2706), False),
    ],
    ids=["a missed pulse", "nearly one", "other levels of a stagger", "one level by chance"],
)
def test_intervals_show_whether_two_trains_are_of_one_mode(old, new, expected):
    assert is_alike(*(Waveform(None, each[0], each, (1.0,), 100) for each in (old, new))) == expected


def test_a_mode_at_the_end_of_one_recording_is_not_taken_for_the_next_ones():
    judge = Modes()
    assert not news(judge, [*map(minute, range(3)), minute(3, waveforms=[waveform(), waveform(730, 100)])])
    later = [minute(1440 + n, waveforms=[waveform(1290)]) for n in range(2)]
    *_, found = (judge.see(each, Past(240.0 + 60 * n, not n)) for n, each in enumerate(later))
    assert (found.at_s, found.before, found.after) == (86_400, 1000, 1290)


@pytest.mark.parametrize(
    ("levels_db", "found"),
    [([-46, -46, -36, *[-46] * 9], []), ([-36, -46, -36, -46, *[-46, -56] * 4], [(-36, -46)])],
    ids=["one stray peak", "a volume scan that fell"],
)
def test_a_level_steps_only_if_it_does_throughout(levels_db, found):
    judge = Levels()
    seen = (judge.see(minute(n, peak_db=each), varied=True) for n, each in enumerate(levels_db))
    assert [(each.before, each.after) for each in seen if each] == found


@pytest.mark.parametrize(
    ("own", "is_part"),
    [
        ({"waveforms": [waveform(pulses=400)]}, True),
        ({"waveforms": [waveform(3010, 80)]}, True),
        ({"waveforms": [waveform(4321, 80, is_regular=False)]}, True),
        ({"waveforms": [waveform(pulses=1001)]}, False),
        ({"waveforms": [waveform(1290, 80)]}, False),
        ({"waveforms": [waveform(pulses=400)], "aoa_deg": 60.0}, False),
        ({"waveforms": [waveform(pulses=400)], "scan_s": 4.4}, False),
        ({"waveforms": [waveform(pulses=400)], "carriers": (5644.0,)}, False),
    ],
)
def test_a_smaller_track_that_sounds_like_another_may_be_part_of_it(own, is_part):
    assert may_have_sent([minute()], minute(**own), 1000) == is_part


def test_a_radar_on_another_carrier_takes_the_place_only_of_one_with_its_very_clock():
    moved = minute(carriers=[5700.0])
    others = moved._replace(waveforms=[waveform(1300.0)]), minute(carriers=[5900.0])
    assert [takes_place_of([minute()], each) for each in (moved, *others)] == [True, False, False]


@pytest.mark.parametrize(
    ("intervals_us", "typical_us"),
    [((2000, 1000, 3000), 1000), ((900, 2100, 1200, 1000, 2200), 1000), ((), 700)],
)
def test_the_pri_in_a_finding_spans_no_missed_pulse(intervals_us, typical_us):
    assert Waveform(None, 700, intervals_us, (), 100).typical_us == typical_us


def test_a_named_mode_with_random_intervals_is_the_same_however_many_are_heard():
    assert is_alike(*(waveform(us, mode="main", is_regular=False) for us in (1330.0, 748.0)))


@pytest.mark.parametrize(("rf_mhz", "excesses"), [(0.10011, 0), (0.10013, 1)])
def test_a_low_carrier_is_not_out_of_band_by_its_last_figure(rf_mhz, excesses):
    emission = Emission(None, "chain", ALWAYS, [(rf_mhz, rf_mhz)])
    assert len(Terms(None, [(0.0999, 0.1001)], None).compliance(emission, None).excesses) == excesses


def test_a_far_weaker_twin_does_not_hide_that_a_radar_has_gone():
    assert [goes_on_as([minute()], minute(peak_db=level_db)) for level_db in (-42.0, -56.0)] == [True, False]


def test_a_radar_of_another_type_takes_no_ones_place():
    old, other = (minute(waveforms=[replace(waveform(mode="main"), emitter_id=id)]) for id in (1, 2))
    assert [takes_place_of([old], each) for each in (old, minute(), other)] == [True, True, False]


@pytest.mark.parametrize(
    ("rf_mhz", "pulses", "gain_db"),
    [(2800.0, 300, 10), (5640.0, 300, 0), (2800.0, 10, 0)],
    ids=["another radar", "a part of the same radar", "a few strays"],
)
def test_only_another_radar_shows_the_receivers_gain(rf_mhz, pulses, gain_db):
    own, other = (
        [minute(n, [carrier], [waveform(pulses=count)], peak_db=-40 + 10 * (n >= 5)) for n in range(9)]
        for carrier, count in ((5640.0, 1000), (rf_mhz, pulses))
    )
    site = SimpleNamespace(heard_during=lambda *periods: [minutes_during(other, periods)])
    readings = [Reading.of(each) for each in own]
    assert gain_step_db(Step(-40, -30, readings[:5], readings[5:]), own[-1], site) == gain_db


def minutes_during(minutes, periods):
    return [[each for each in minutes if first_s <= each.first_s < last_s] for first_s, last_s in periods]


def test_a_crowded_site_is_read_only_until_enough_radars_have_shown_the_gain():
    own, strays, other = (
        [minute(n, [carrier], [waveform(pulses=count)], peak_db=-40 + 10 * (n >= 5)) for n in range(9)]
        for carrier, count in ((5640.0, 1000), (9400.0, 10), (2800.0, 300))
    )
    tracks = iter([strays] * 100 + [other] * 300)
    site = SimpleNamespace(heard_during=lambda *periods: (minutes_during(each, periods) for each in tracks))
    readings = [Reading.of(each) for each in own]
    assert gain_step_db(Step(-40, -30, readings[:5], readings[5:]), own[-1], site) == 10
    assert len(list(tracks)) == 300 - MOST_REFERENCES
