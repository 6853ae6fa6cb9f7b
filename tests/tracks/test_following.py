"""One radar is one track, and two are two."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.tracks import sites
from tests.tracks.sites import (
    LONG,
    SHORT,
    START_NS,
    assert_each_radar_is_one_track,
    at,
    between,
    harbour_of,
    mode,
    radar,
    recording,
)
from workbench.pulses import Train, Trains
from workbench.radar.likelihood import odds_between
from workbench.radar.measuring import measure
from workbench.scenes import Reflection

DAY_NS = 86_400 * 10**9


def test_a_track_holds_through_minutes_and_a_change_of_mode(library, heard, harbour):
    assert_each_radar_is_one_track(library, harbour)
    boat, airport, stranger = map(library.track, heard)
    assert (boat.emitter, boat.modes, airport.emitter) == ("marine", ["short", "long"], "airport")
    assert (stranger.verdict, stranger.emitter) == ("unknown", None)
    assert [each.scan_s for each in (boat, airport, stranger)] == pytest.approx([2.5, 4.7, 6], rel=1e-3)
    assert (airport.peak_db, airport.aoa_deg) == (pytest.approx(-45, abs=1.5), pytest.approx(60, abs=1))
    assert at(60) <= stranger.first_heard_at < at(66)
    assert at(114) < stranger.last_heard_at <= at(120)
    assert [
        (each.mode, round(each.first_s % 3600, -1)) for each in library.track_spells(boat.id) if each.mode
    ] == [
        ("short", 0),
        ("long", 80),
    ]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (0, 2, 1)], ids=str)
def test_files_may_come_in_any_order(roof, harbour, order):
    for minute in order:
        roof.recognize(between(harbour, 60 * minute, 60 * minute + 60))
    assert_each_radar_is_one_track(roof, harbour)


def test_a_folder_that_is_not_saved_gives_the_same_tracks(roof, harbour, tmp_path):
    (folder := tmp_path / "minutes").mkdir()
    for minute in range(3):
        between(harbour, 60 * minute, 60 * minute + 60).write_parquet(folder / f"{minute}.parquet")
    unsaved = roof.tracks_in(roof.recognize_files([folder], save=False))
    assert roof.tracks() == []
    assert [replace(each, id=None) for each in roof.tracks_in(roof.recognize_files([folder]))] == unsaved
    assert len(unsaved) == 3


def test_two_boats_of_one_type_at_one_berth_are_two_tracks(roof):
    pulses = recording([radar(SHORT), radar(SHORT, scan_s=2.71, aoa_deg=191)], 120)
    roof.recognize(pulses)
    assert_each_radar_is_one_track(roof, pulses)


def test_a_moving_boat_and_its_reflection_are_one_track(roof):
    pulses = recording([radar(LONG, peak_db=-42, drift_deg_per_s=0.08, reflection=Reflection(2.4, 20))], 180)
    results = roof.recognize(pulses)
    assert_each_radar_is_one_track(roof, pulses)
    assert roof.tracks()[0].notes == ["A reflection arrives 2.4 µs later, from 32°."]  # It moves too.
    assert {each.emitter for each in results} == {"marine"}


@pytest.mark.parametrize(
    "later", [mode("main", 910, 9410, 0.2), mode("main", 2230, 9410, 0.2)], ids=["type", "stranger"]
)
def test_radars_one_after_another_on_one_carrier_stay_apart(roof, later):
    roof.add_emitter("other", pri=910, rf=9410, pw=0.2)
    first, second = (
        recording([radar(each)], 15, start_ns=START_NS + s * 10**9) for each, s in ((SHORT, 0), (later, 720))
    )
    roof.recognize(pl.concat([first, second]))
    known = later.pri.as_data()["pri_us"] == 910
    assert [each.emitter for each in roof.tracks()] == ["other" if known else None, "marine"]


def test_a_radar_is_known_again_on_the_next_day_and_a_sister_is_new(roof):
    ferry, sister = radar(SHORT), radar(SHORT, scan_s=2.2, aoa_deg=150)
    roof.recognize(recording([ferry], 60), site="roof")
    roof.recognize(
        recording([replace(ferry, aoa_deg=230), sister], 60, start_ns=START_NS + DAY_NS), site="roof"
    )
    assert len(roof.tracks()) == 2
    assert [each.scan_s for each in roof.tracks(new_since="2026-12-02")] == [2.2]
    assert roof.tracks(since="2026-12-01T15:00", until="2026-12-02T13:00") == []


def test_each_site_has_its_own_tracks(roof, harbour):
    for site in ("roof", "hill"):
        roof.recognize(between(harbour, 0, 30), site=site)
    assert sorted(each.site for each in roof.tracks(emitter="airport")) == ["hill", "roof"]


def test_a_clock_with_no_date_goes_on_in_the_next_file(roof):
    pulses = harbour_of(start_ns=0)
    for first_s in (0, 90):
        roof.recognize(between(pulses, first_s, first_s + 90, 0))
    assert_each_radar_is_one_track(roof, pulses)
    assert {each.first_heard_at for each in roof.tracks()} == {None}


def test_irregular_traffic_is_one_track_with_no_name(roof):
    rng = np.random.default_rng(0)
    toa_ns = START_NS + np.cumsum(500_000 + rng.exponential(4e7, 3000)).astype(np.int64)
    columns = {"rf_mhz": (5620, 2), "pa_db": (-60, 2), "aoa_deg": (105, 3), "pw_us": (300, 10)}
    roof.recognize({"toa_ns": toa_ns} | {name: rng.normal(*spread, 3000) for name, spread in columns.items()})
    assert [(each.verdict, each.scan_s) for each in roof.tracks()] == [("unknown", None)]


def test_boats_of_one_type_on_near_carriers_are_two_tracks_without_a_bearing(roof):
    other = sites.mode("short", 610, 9413, 0.2)
    pulses = recording([radar(SHORT), radar(sites.Stint(other, 70), scan_s=2.83)], 240).drop("aoa_deg")
    roof.recognize(pulses)
    assert_each_radar_is_one_track(roof, pulses)


def test_two_slow_radars_of_one_type_at_one_place_are_two_tracks(roof):
    pulses = recording(
        [radar(LONG, scan_s=11.6, peak_db=-48), radar(LONG, scan_s=9.5, aoa_deg=192, peak_db=-45)], 300
    )
    roof.recognize(pulses)
    assert_each_radar_is_one_track(roof, pulses)


def test_one_antenna_never_turns_at_two_speeds_at_once():
    def signatures(*starts_s):
        beams = (
            sites.passes(start_s + scan_s * np.arange(20))
            for start_s, scan_s in zip(starts_s, (2.5, 2.65), strict=True)
        )
        return measure(
            Trains.of(
                [
                    Train(each.pop("toa_us") - each_s * 1e6, **each, origin_ns=each_s * 10**9)
                    for each, each_s in zip(beams, starts_s, strict=True)
                ]
            )
        )

    together, in_turn = (odds_between(signatures(1, later_s), *np.arange(2)[:, None]) for later_s in (2, 51))
    assert together < -4
    assert together < in_turn


def test_a_radar_that_comes_up_on_a_busy_channel_is_no_part_of_its_traffic(roof):
    rng, count = np.random.default_rng(0), 9000
    traffic = pl.DataFrame(
        {
            "toa_ns": sites.START_NS + np.sort(rng.integers(0, 180 * 10**9, count)),
            "rf_mhz": rng.normal(5625.3, 2, count),
            "pw_us": rng.normal(28, 0.3, count),
            "pa_db": rng.normal(-66, 2, count),
        }
    )
    visitor = recording([radar(sites.Stint(sites.STRANGER, 50), scan_s=6)], 180).select(traffic.columns)
    roof.recognize(pl.concat([traffic, visitor], how="vertical_relaxed").sort("toa_ns"))
    assert sorted((each.pw_us[0] > 10, each.scan_s is None) for each in roof.tracks()) == [
        (False, False),
        (True, True),
    ]


def test_a_track_is_named_by_most_of_its_pulses(library, heard):
    trains = sorted(library.recognitions(track=heard[1]), key=lambda each: each.pulses)
    library.correct(trains[0].id, None)
    assert library.track(heard[1]).emitter == "airport"
    for each in trains[1:-1]:
        library.correct(each.id, None)
    assert library.track(heard[1]).verdict == "unknown"


def test_filters_find_who_was_on_the_air(library, heard):
    boat, airport, stranger = heard

    def found(**filters):
        return [each.id for each in library.tracks(**filters)]

    assert found(at=at(10)) == [airport, boat]
    assert found(at=at(90), rf=5625) == found(verdict="unknown") == found(new_since=at(30)) == [stranger]
    assert found(aoa="180..200") == found(emitter="marine", since=at(130)) == [boat]
    assert found(at=at(600)) == found(site="hill") == []
    assert library.count_tracks(until=at(30)) == 2
    with library.database.reading() as db:
        assert db.exec_driver_sql("SELECT count(*) FROM current_tracks WHERE scan_s > 4").scalar() == 2


@pytest.mark.parametrize(("rf_mhz", "groups"), [(2800.0, 0), (166.4, 1)])
def test_strays_of_a_known_radar_may_come_in_pairs(roof, rf_mhz, groups):
    toa_us = np.add.outer(np.arange(40) * 6e6, [0, 16_000, 3e6]).ravel()
    roof.recognize(
        {"toa_us": toa_us, "rf_mhz": [rf_mhz] * 120, "pw_us": [1.0] * 120, "train": np.arange(120) // 20}
    )
    assert len(roof.discover()) == groups


def test_strays_of_a_known_radar_are_no_discovery_but_a_slow_beacon_is(roof):
    rng = np.random.default_rng(0)
    for rf_mhz in (2800.0, 166.4):
        toa_us = np.arange(120) * 4.7e6 + rng.integers(-5, 6, 120) * 1030
        roof.recognize(
            {"toa_us": toa_us, "rf_mhz": [rf_mhz] * 120, "pw_us": [1.0] * 120, "train": np.arange(120) // 20}
        )
    assert [each.rf_mhz for each in roof.discover()] == [pytest.approx(166.4)]
