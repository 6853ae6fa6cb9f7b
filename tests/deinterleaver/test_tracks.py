from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import v_measure_score

from benchmarks.cases import random_modes
from benchmarks.libraries import register
from benchmarks.scenes import CLUTTER, SETTINGS, Setting, chunks_of, random_scene, table_of
from workbench import Library
from workbench.pri import Noise
from workbench.pri.simulation import simulate
from workbench.pulses import Train
from workbench_plugins.deinterleaver import Tracks

MODES = random_modes(200, rf_pw=True)
SPAN_US = 2e6
CLOCKS = (0.9988, 1, 1.0007)
WAVE_US = 240 + 50 * np.sin(np.linspace(0, 2 * np.pi, 24, endpoint=False))
DWELL_US = np.repeat([696.2, 902.3, 740.8], [10, 9, 16])


def split(recording, modes=()):
    return Tracks().start(lambda: modes)(recording)


def radar(pri_us, rf_mhz=2800, pw_us=1, aoa_deg=90, lit=lambda toa_us: True, seed=0):
    """Rows of TOA, RF, PW and bearing. Several carriers are hopped between."""
    rng = np.random.default_rng([seed, int(1000 * np.sum(pri_us))])
    toa_us = np.cumsum(np.resize(pri_us, int(SPAN_US / np.mean(pri_us)))) + rng.uniform(0, 100)
    toa_us = toa_us[(rng.random(len(toa_us)) > 0.15) & lit(toa_us)]
    errors = rng.normal(0, [0.5, 1, 0.03, 2], (len(toa_us), 4)).T
    rf_mhz = rng.choice(np.ravel(rf_mhz), len(toa_us))
    return np.array(
        [toa_us + errors[0], rf_mhz + errors[1], pw_us * np.exp(errors[2]), (aoa_deg + errors[3]) % 360]
    )


def scanning(toa_us):
    return toa_us % 5e5 < 1e5


def together(*radars):
    columns = np.concatenate(radars, axis=1)
    order = columns[0].argsort()
    toa_us, rf_mhz, pw_us, aoa_deg = columns.take(order, axis=1)
    truth = np.repeat(np.arange(len(radars)), [each.shape[1] for each in radars])[order]
    return Train(toa_us - toa_us[0], rf_mhz, pw_us, aoa_deg=aoa_deg), truth


@pytest.mark.parametrize(
    "radars",
    [
        [radar(833, [2710, 2755, 2790, 2860]), radar(410, 9400)],
        [radar(833, lit=scanning), radar(410, 9400)],
        [radar(833, aoa_deg=0), radar(410, 9400)],
        [radar(833), radar(833.4)],
        [radar([900, 1100, 1000]), radar([901, 1101.2, 1001.1])],
        [radar(833, [2710, 2790]), radar(833.4, [2710, 2790], aoa_deg=92)],
        [radar(WAVE_US * clock, np.arange(2710, 2870, 20)) for clock in CLOCKS],
        [radar(DWELL_US * clock) for clock in CLOCKS],
        [radar(833, lit=scanning), radar(671, lit=lambda toa_us: scanning(toa_us + 2.5e5))],
    ],
    ids=[
        "hopping",
        "scanning",
        "across north",
        "twins",
        "staggered twins",
        "hopping twins",
        "hopping triplets",
        "dwell triplets",
        "two beams",
    ],
)
def test_each_radar_is_one_train(radars):
    recording, truth = together(*radars)
    found = split(recording)
    assert found.max() + 1 == len(radars)
    assert v_measure_score(truth, found) > 0.93


@pytest.mark.parametrize(("name", "least"), [("standard", 0.97), ("no bearing", 0.95), ("coarse", 0.9)])
def test_scenes_come_apart(name, least):
    scenes = [random_scene(MODES, SETTINGS[name], seed) for seed in range(6)]
    assert np.mean([v_measure_score(scene.radars, split(scene.recording)) for scene in scenes]) >= least


def test_a_stretch_with_empty_cells_is_the_same_radar():
    toa_us, rf_mhz, pw_us, _ = radar([900, 1100, 1000, 1250])
    rf_mhz[toa_us < SPAN_US / 2] = pw_us[toa_us < SPAN_US / 2] = np.nan
    assert set(split(Train(toa_us - toa_us[0], rf_mhz, pw_us))) == {0}


def test_clutter_is_left_out():
    scene = random_scene(MODES, Setting(clutter=0.3))
    assert np.mean(split(scene.recording)[scene.radars == CLUTTER] == CLUTTER) > 0.99


def test_random_pulses_hold_no_radar():
    toa_us = np.sort(np.random.default_rng(0).uniform(0, SPAN_US, 5000))
    assert set(split(Train(toa_us))) == {CLUTTER}


@pytest.mark.parametrize("measured", [False, True], ids=["toa only", "rf and pw"])
def test_one_radar_with_clutter_is_one_train(measured):
    trains = [simulate(mode, 1, Noise(600, 0.2, 0.2, 1))[0] for mode in MODES[:60]]
    counts = [split(train if measured else Train(train.toa_us), MODES).max() + 1 for train in trains]
    assert counts.count(1) >= 59


def test_a_radar_keeps_its_number_from_chunk_to_chunk():
    scene = random_scene(MODES, Setting(seconds=6, twins=0), 1)
    splitter = Tracks().start(lambda: ())
    found = np.concatenate([splitter(chunk) for chunk in chunks_of(scene.recording, 15_000)])
    assert found.max() + 1 == len(scene.types)
    assert v_measure_score(scene.radars, found) > 0.99


@pytest.mark.parametrize(("name", "least"), [("standard", 0.95), ("toa only", 0.9)])
def test_recognize_names_the_types_on_the_air(tmp_path, name, least):
    named, absent = [], []
    with Library.open(tmp_path / "radars.db") as library:
        register(library, MODES)
        for seed in range(6):
            scene = random_scene(MODES, SETTINGS[name], seed)
            present = {f"radar-{index:05d}" for index in scene.types}
            matches = [each.emitter for each in library.recognize(table_of(scene.recording)) if each.emitter]
            named += [each in matches for each in present]
            absent += [each not in present for each in matches]
    assert np.mean(named) >= least
    assert np.mean(absent) <= 0.02


def test_deinterleave_writes_every_pulse_in_time_order(run):
    scene = random_scene(MODES, replace(Setting(), radars=4, twins=0))
    table_of(scene.recording).sample(fraction=1, shuffle=True, seed=0).write_csv("night.csv")
    run("deinterleave night.csv --out split.csv")
    written = pl.read_csv("split.csv")
    assert written["toa_us"].to_numpy() == pytest.approx(scene.recording.toa_us, abs=1e-3)
    assert np.mean(written["train"].is_null().to_numpy() == (scene.radars == CLUTTER)) > 0.99
    assert written["train"].drop_nulls().n_unique() == 4
