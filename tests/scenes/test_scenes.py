import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.helpers import RADARS
from workbench import WorkbenchError
from workbench.pri import Emitter, Noise, parse_mode
from workbench.pri.simulation import simulate
from workbench.pri.typed import typed_mode
from workbench.scenes import (
    CLUTTER,
    Antenna,
    Population,
    Radar,
    Receiver,
    Reflection,
    Scene,
    Stint,
    random_scene,
)

PERFECT = Receiver(
    missing=0, spurious=0, toa_error_us=0, rf_error_mhz=0, pw_error=0, pa_error_db=0, aoa_error_deg=0
)


def mode(name="main", **pri):
    return parse_mode({"name": name, "pri": {"tolerance": 0, **pri}, "rf_mhz": "9300..9500", "pw_us": 1})


FAST, SLOW = mode("fast", kind="fixed", pri_us=500), mode("slow", kind="fixed", pri_us=2000)
TYPES = [Emitter(name=name, modes=(mode(**pri), FAST)) for name, pri in RADARS.items()]


@pytest.mark.parametrize("pri", RADARS.values(), ids=RADARS)
def test_the_cycle_runs_unbroken_through_a_long_recording(pri):
    cycle_us = mode(**pri).pri.pattern().cycle_us
    toa_us = Scene([Radar("a", [Stint(mode(**pri))])], 100, PERFECT).recording().pulses.toa_us
    assert len(toa_us) == pytest.approx(1e8 / np.mean(cycle_us), abs=len(cycle_us))
    assert toa_us[len(cycle_us) :] - toa_us[: -len(cycle_us)] == pytest.approx(sum(cycle_us), abs=0.002)
    assert sorted(np.diff(toa_us[: len(cycle_us) + 1]).round()) == sorted(cycle_us)


def test_an_antenna_keeps_its_rhythm_and_carrier_through_a_change_of_mode_and_a_silence():
    stints = [Stint(FAST, 0, 10), Stint(SLOW, 10, 20), Stint(FAST, 30)]
    radar = Radar("a", stints, peak_db=-58, antenna=Antenna(4, beam_deg=3, facing_s=1))
    frame = Scene([radar], 40, PERFECT).recording().to_frame().with_columns(s=pl.col("toa_ns") / 1e9)
    passes = frame.group_by(pl.col("s") // 4, maintain_order=True).agg(
        middle=pl.mean("s"), length=pl.max("s") - pl.min("s"), mode=pl.first("true_mode")
    )
    assert passes["middle"].to_list() == pytest.approx([1, 5, 9, 13, 17, 33, 37], abs=0.002)
    assert passes["length"].to_list() == pytest.approx([4 * 6 / 360] * 7, abs=0.004)  # 12 dB down: two beams
    assert passes["mode"].to_list() == ["fast"] * 3 + ["slow"] * 2 + ["fast"] * 2
    assert frame["rf_mhz"].n_unique() == 1


def test_only_a_strong_radar_is_heard_through_its_sidelobes():
    def off_beam_db(peak_db):
        radar = Radar("a", [Stint(FAST)], peak_db=peak_db, antenna=Antenna(4, facing_s=2))
        frame = Scene([radar], 4, PERFECT).recording().to_frame()
        return frame.filter((pl.col("toa_ns") / 1e9 - 2).abs() > 0.04)["pa_db"].max()

    assert off_beam_db(-50) is None
    assert off_beam_db(-30) == pytest.approx(-58, abs=0.5)


def test_a_reflection_repeats_each_pulse_later_and_weaker():
    radar = Radar("a", [Stint(SLOW)], aoa_deg=10, channels=4, reflection=Reflection(2.5, 200, 9))
    pulses = Scene([radar], 1, PERFECT).recording().pulses
    assert pulses.toa_us[1::2] - pulses.toa_us[::2] == pytest.approx(2.5, abs=0.002)
    assert (pulses.rf_mhz[1::2] == pulses.rf_mhz[::2]).all()
    assert len(set(pulses.rf_mhz)) == 4
    assert (set(pulses.aoa_deg[1::2]), set(pulses.pa_db[1::2])) == ({200}, {-49})


def test_the_receiver_loses_and_adds_the_stated_shares():
    receiver = Receiver(missing=0.3, spurious=0.5, measured=("aoa_deg",), steps={"aoa_deg": 5})
    heard = Scene([Radar("a", [Stint(FAST)])], 20, receiver).recording()
    assert np.sum(heard.radars == 0) == pytest.approx(28_000, rel=0.02)
    assert np.sum(heard.radars == CLUTTER) == pytest.approx(14_000, rel=0.03)
    assert list(heard.pulses.measurements) == ["aoa_deg"]
    assert set(heard.pulses.aoa_deg) == set(range(0, 360, 5))


@pytest.mark.parametrize("seed", range(3))
def test_how_a_recording_is_cut_changes_no_pulse(seed):
    population = Population(5, hopping=0.3, twins=0.2, reflected=0.5, visiting=0.6)
    scene = random_scene(TYPES, 90, population, Receiver(toa_error_us=30), seed=seed, start_ns=18 * 10**17)
    whole = scene.recording().to_frame()
    assert whole["toa_ns"].is_sorted()
    assert whole["true_radar"].n_unique() == 6
    assert_frame_equal(pl.concat(chunk.to_frame() for chunk in scene.chunks(0.7)), whole)


def test_a_misnamed_measurement_is_refused():
    with pytest.raises(WorkbenchError, match='Did you mean "rf_mhz"'):
        Receiver(measured=("rf_hz",))


def test_the_command_writes_a_recording_that_is_recognised(run):
    run("emitter add harbour --pri 833 --rf 9410")
    run("emitter add airport --pri 900,1100,1000,1250 --rf 2800")
    run("simulate --seconds 30 --scan 3 --start 2026-12-01T14:00 --measured rf,aoa --out site.csv")
    table = pl.read_csv("site.csv")
    assert table.columns == ["toa_us", "rf_mhz", "aoa_deg", "true_radar", "true_emitter", "true_mode"]
    assert set(table["true_emitter"]) == {"harbour", "airport", None}
    found = [each for each in run.json("recognize site.csv") if each["verdict"] == "match"]
    assert {each["emitter"] for each in found} == {"harbour", "airport"}
    assert {each["heard_at"][:16] for each in found} == {"2026-12-01T14:00"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--radars 3", "Add --seconds"),
        ("--seconds 5 --pulses 30", "for separate trains"),
        ("--seconds 5 --missing 0..0.3", "not ranges"),
        ("--seconds 0", "more than 0 s"),
        ("--seconds nan", "more than 0 s"),
        ("--seconds 5 --measured rf,colour", 'No measurement named "colour"'),
    ],
)
def test_no_option_is_ignored(run, options, message):
    assert message in run.error(f"simulate --pri 1000 {options}")


def test_a_mode_with_a_burst_length_falls_silent_between_bursts():
    mode = parse_mode({"pri": {"kind": "fixed", "pri_us": 100}, "burst_pulses": 18})
    scene = Scene([Radar("burster", [Stint(mode)])], 20, PERFECT)
    toa_us = scene.recording().pulses.toa_us
    assert set(np.diff(np.flatnonzero(np.diff(toa_us) > 1000))) == {18}
    assert scene.true_pulses_per_s * 20 == pytest.approx(len(toa_us), rel=0.03)


def test_a_unit_keeps_its_burst_length_when_it_returns_to_a_mode():
    bursting = parse_mode({"pri": {"kind": "fixed", "pri_us": 100}, "burst_pulses": "10..40"})
    recording = Scene(
        [Radar("a", [Stint(bursting, 0, 1), Stint(bursting, 2, 3)])] * 5, 3, PERFECT
    ).recording()
    pauses = [np.diff(recording.pulses.toa_us[recording.stints == stint]) > 1000 for stint in range(10)]
    lengths = [set(np.diff(np.flatnonzero(each))) for each in pauses]
    assert lengths[::2] == lengths[1::2]
    assert len(set.union(*lengths)) > 1


TIMINGS = {
    **{name: mode(**pri) for name, pri in RADARS.items()},
    "gaussian": mode(kind="fixed", pri_us=1000, jitter=0.1, jitter_shape="gaussian"),
    "shuffled": mode(kind="staggered", levels_us=[700, 1000, 1600], order="random"),
    "bursts": FAST.model_copy(update={"burst_pulses": 4}),
}


@pytest.mark.parametrize("timing", TIMINGS.values(), ids=TIMINGS)
def test_a_train_and_a_recording_have_the_same_intervals_in_the_same_order(timing):
    count = 50_000
    train_us = simulate(timing, 1, Noise(pulses=count, missing=0, spurious=0, toa_error_us=0)).toa_us
    recorded_us = Scene([Radar("a", [Stint(timing)])], train_us[-1] / 1e6, PERFECT).recording().pulses.toa_us
    for lag in (1, 2, 5):  # The spans of several intervals depend on their order.
        ours_us, theirs_us = (np.sort(each[lag:] - each[:-lag]) for each in (train_us, recorded_us))
        edges_us = ours_us[::100] + 0.01  # A recording is rounded to the nanosecond.
        ours, theirs = (each.searchsorted(edges_us) / len(each) for each in (ours_us, theirs_us))
        assert ours == pytest.approx(theirs, abs=0.02)


def test_a_group_keeps_its_turns_through_a_long_recording_however_it_is_cut():
    group = "pw=1 | pw=80 delay=100, 150, 200 offset=-30, 30"
    pair = typed_mode("main", {"pri": 500, "tolerance": 0, "rf": "9300..9400", "group": group})
    scene = Scene([Radar("a", [Stint(pair)], channels=4)], 40, PERFECT)
    frame = scene.recording().to_frame()
    assert_frame_equal(pl.concat(chunk.to_frame() for chunk in scene.chunks(0.7)), frame)
    short, long = (frame[first::2].head(79_000) for first in (0, 1))
    assert short["pw_us"].max() < 1.2 < 64 < long["pw_us"].min()
    delays_us = (long["toa_ns"] - short["toa_ns"]).to_numpy() / 1000
    assert delays_us == pytest.approx(np.resize([100, 150, 200], 79_000), abs=0.002)
    assert (long["rf_mhz"] - short["rf_mhz"]).to_numpy() == pytest.approx(np.resize([-30, 30], 79_000))
    assert short["rf_mhz"].n_unique() == 4
    assert frame["rf_mhz"].is_between(9300, 9400).all()


def test_a_unit_keeps_the_jitter_that_it_drew_from_the_range():
    ranged = mode(kind="fixed", pri_us=1000, jitter="0..0.1")
    radars = [Radar("a", [Stint(ranged, 0, 1), Stint(ranged, 2, 3)])] * 10
    recording = Scene(radars, 3, PERFECT).recording()
    jitters = np.reshape(
        [np.ptp(np.diff(recording.pulses.toa_us[recording.stints == stint])) / 2000 for stint in range(20)],
        (10, 2),
    )
    assert jitters[:, 0] == pytest.approx(jitters[:, 1], rel=0.02)
    assert 0.04 < np.ptp(jitters) < jitters.max() <= 0.1


def test_a_unit_and_its_twin_use_only_the_modes_that_their_antennas_allow():
    scans = {"slow": 10, "also slow": "10..20", "fast": 2, "unstated": ""}
    modes = tuple(typed_mode(name, {"pri": 1000, "scan": scan}) for name, scan in scans.items())
    scene = random_scene([Emitter(name="a", modes=modes)], 600, Population(100, changing=1, twins=0.3))
    used = [(radar.antenna, stint.mode) for radar in scene.radars for stint in radar.stints]
    assert {each.name for _, each in used} == set(scans)
    assert all(low <= antenna.scan_s <= high for antenna, each in used for low, high in each.scan_bands)
