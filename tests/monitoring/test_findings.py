import json
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import polars as pl
import pytest
from sqlalchemy import update

from tests.helpers import new_library
from tests.monitoring.days import DAY, beacon, changes, hear, radar
from tests.tracks.sites import START_NS, at, between
from workbench.store import marking, tables

FIRST, SECOND = range(5), range(DAY, DAY + 5)


def volume(minute):
    return (1000, 1000, 1630, 1000, 730)[minute % 5]


@pytest.mark.parametrize(
    ("both", "second", "found"),
    [
        ({}, {}, []),
        ({}, {"rf_mhz": 5631.0}, [("moved", 5640, 5631)]),
        ({}, {"peak_db": -28}, [("level", -40, -28)]),
        ({}, {"pri_us": 1290}, [("new_mode", 1000, 1290)]),
        ({}, {"rf_mhz": lambda minute: 5640 + 4 * 0.6 ** (minute - DAY)}, []),
        ({"pri_us": volume, "peak_db": lambda minute: -40 - 20 * (minute % 5 > 2)}, {}, []),
        ({"peak_db": lambda minute: -40 - 3 * (minute % DAY)}, {}, []),
    ],
    ids=["unchanged", "moved", "level", "new mode", "warming", "volume scan", "passing"],
)
def test_a_radar_is_judged_against_its_own_history(roof, both, second, found):
    hear(roof, radar(FIRST, **both))
    hear(roof, radar(SECOND, **both | second))
    assert changes(roof) == found
    assert [each.kind for each in roof.findings(since="2026-12-02")] == [kind for kind, _, _ in found]


def stepping(steps_db, minutes, at=DAY):
    """Up to four radars, each of whose levels changes by its own step in that minute."""
    places = (5640.0, 1000.0, 30.0), (2801.0, 1370.0, 200.0), (9412.0, 610.0, 110.0), (1303.0, 2900.0, 290.0)
    return [
        radar(minutes, rf_mhz, pri_us, lambda minute, db=step_db: -40 + db * (minute >= at), aoa_deg)
        for step_db, (rf_mhz, pri_us, aoa_deg) in zip(steps_db, places, strict=False)
    ]


@pytest.mark.parametrize("at", [DAY, 5], ids=["overnight", "while listening"])
@pytest.mark.parametrize(
    ("steps_db", "found_db"),
    [
        ((10, 10), []),
        ((-12, -10, -11), []),
        ((8, 6, 6), []),
        ((10, 10, 10, 0), []),
        ((10, 0), [10]),
        ((-10, 0, 2), [-10]),
        ((10, -10), [-10, 10]),
        ((22, 10, 10), [22]),
        ((10, 10, 0, 0), [10, 10]),
    ],
    ids=str,
)
def test_a_level_changes_only_against_the_sites_other_radars(roof, steps_db, found_db, at):
    hear(roof, *stepping(steps_db, [*FIRST, *range(at, at + 3)], at))
    assert sorted(changes(roof)) == [("level", -40, -40 + each) for each in found_db]


def test_a_step_beyond_the_receivers_says_how_far_the_others_went(roof):
    hear(roof, *stepping((22, 10, 10), range(8), at=5))
    (found,) = roof.findings(kind="level")
    assert found.text == "Its level rose by 22 dB, from -40 to -18 dB. The site's other radars rose by 10 dB."


@pytest.mark.parametrize("step_db", [10, -10])
@pytest.mark.parametrize("at_s", [305, 330, 352.5])
def test_the_gain_may_change_at_any_moment_of_a_minute(roof, step_db, at_s):
    later = pl.col("toa_ns") > START_NS + int(at_s * 1e9)
    hear(roof, pl.concat(stepping((0, 0), range(12))).with_columns(pl.col("pa_db") + step_db * later))
    assert changes(roof) == []


@pytest.mark.parametrize(("gain_db", "found"), [(-10, []), (0, [("level", -40, -50)])])
def test_a_volume_scan_shows_the_gain_only_once_its_beam_has_come_down(roof, gain_db, found):
    def peak_db(minute):
        return -30 - 12 * (minute % 5 > 2) + gain_db * (minute >= 13)

    minutes = range(22)
    hear(roof, *stepping([-10], minutes, at=13), radar(minutes, 2801.0, volume, peak_db, 200.0))
    assert changes(roof) == found


def test_a_passing_boat_does_not_show_the_gain(roof):
    boat = radar(range(9), 9412.0, 610.0, lambda minute: -30 - 2.5 * minute, lambda minute: 100 + 3 * minute)
    hear(roof, *stepping([-10], range(9), at=5), boat)
    assert changes(roof) == [("level", -40, -50)]


def test_another_sites_radars_do_not_show_the_gain(roof):
    for site, pulses in zip(("roof", "mast"), stepping((10, 10), range(8), at=5), strict=True):
        hear(roof, pulses, site=site)
    assert changes(roof) == [("level", -40, -30)] * 2


def test_a_level_is_judged_again_when_the_other_radars_come_go_or_are_split(library):
    library.add_emitter("weather", pri=1000, rf="5600..5650", pw=1)
    own, other = stepping((10, 10), [*FIRST, *range(DAY, DAY + 15)])
    hear(library, own)
    (alone,) = library.findings(kind="level")
    run = hear(library, other)[0].run
    assert library.findings(kind="level") == []
    library.split_track(2, at="2026-12-02")
    assert library.findings(kind="level") == [alone]
    library.undo_track(2)
    assert library.findings(kind="level") == []
    library.remove_recognitions(run=run)
    assert library.findings(kind="level") == [alone]


@pytest.mark.parametrize(("steps_db", "count"), [((-10, -10), 0), ((-10, 0), 1)])
def test_watch_tells_of_a_level_only_if_it_is_the_radars_own(roof, tmp_path, steps_db, count):
    pulses, told = pl.concat(stepping(steps_db, range(9), at=5)).sort("toa_ns"), []
    for seconds in range(300, 541, 30):
        between(pulses, 0, seconds).write_csv(tmp_path / "log.csv")
        told += [
            each.finding for each in roof.watch(tmp_path / "log.csv", site="roof", idle_s=0) if each.finding
        ]
    assert [each for each in told if each.kind == "level"] == roof.findings(kind="level")
    assert changes(roof) == [("level", -40, -50)] * count


def test_a_radar_that_keeps_changing_is_reported_only_twice(roof):
    hear(roof, radar(range(15), lambda minute: 5610.0 + 8 * (minute // 3)))
    assert changes(roof) == [("moved", 5610, 5618), ("moved", 5618, 5626)]


@pytest.mark.parametrize(
    ("first", "second", "band", "is_absent"),
    [
        (FIRST, beacon, None, True),
        (range(3, 5), beacon, None, False),
        (FIRST, beacon, (2700, 2900), False),
        (FIRST, lambda minutes: radar(minutes, 9410.0), None, False),
        (FIRST, lambda minutes: radar(minutes, 5300.0, 730.0, aoa_deg=99.0), (5200, 5700), True),
    ],
    ids=["gone", "not regular", "stated elsewhere", "perhaps retuned", "stated here"],
)
def test_absent_needs_a_regular_radar_and_a_receiver_that_listened(roof, first, second, band, is_absent):
    hear(roof, radar(first), beacon(FIRST))
    listening = band and {
        "start": [at(60 * DAY)],
        "stop": [at(60 * DAY + 300)],
        "low_mhz": band[:1],
        "high_mhz": band[1:],
    }
    results = hear(roof, second(SECOND), listening=listening and pl.DataFrame(listening))
    assert changes(roof, since="2026-12-02") == [("absent", 5640, None)] * is_absent
    roof.remove_recognitions(run=results[0].run)
    assert changes(roof) == []


def test_a_boat_that_has_sailed_past_is_not_absent(roof):
    hear(roof, radar(FIRST, aoa_deg=lambda minute: 30 + 3 * minute), beacon(FIRST))
    hear(roof, beacon(SECOND))
    assert (len(roof.tracks()), changes(roof)) == (2, [])


def test_leaving_early_and_coming_late_is_no_absence(roof):
    hear(roof, radar(range(4)), beacon(FIRST))
    hear(roof, radar(SECOND[1:3]), beacon(SECOND[:3]))
    assert changes(roof) == []


def test_findings_follow_the_pulses_and_keep_their_ids_and_dismissals(moved):
    move, level = moved.findings(since="2026-12-02")
    assert (move.kind, move.track, move.site, move.text) == (
        "moved",
        1,
        "roof",
        "Its carrier moved from 5640 to 5648 MHz.",
    )
    assert moved.findings(after=move.id) == moved.findings(limit=1) == [level]
    moved.dismiss_findings(level.id)
    moved.remove_recognitions(run=2)
    assert changes(moved) == changes(moved, dismissed=True) == []
    moved.restore_recognitions(run=2)
    assert moved.findings(since="2026-12-02") == moved.report(since="2026-12-02").findings == [move]
    assert [each.id for each in moved.findings(dismissed=True)] == [level.id]

    moved.split_track(1, at="2026-12-02")
    assert [(each.kind, each.track) for each in moved.findings(since="2026-12-02")] == [
        ("new", 3),
        ("absent", 1),
    ]
    moved.undo_track(1)
    assert moved.findings(since="2026-12-02") == [move]
    moved.ignore_track(1)
    assert {each.track for each in moved.findings()} == {2}


def test_watch_and_recognize_find_the_same_in_any_order(roof, tmp_path):
    """The first day is long enough for the radars to be judged on from their stored habits."""
    (folder := tmp_path / "in").mkdir()
    parts = [(radar(each), beacon(each)) for each in (range(12), range(12, 15))] + [(radar(SECOND, 5648.0),)]
    for number, radars in enumerate(parts):
        pl.concat(radars).sort("toa_ns").write_csv(folder / f"{number}.csv")
    told = [each.finding for each in roof.watch(folder, site="roof", idle_s=0) if each.event == "finding"]
    assert sorted(told, key=lambda each: each.at) == roof.findings()
    assert changes(roof) == [("moved", 5640, 5648), ("absent", 2801, None)]
    assert list(roof.watch(folder, site="roof", idle_s=0)) == []
    with new_library(tmp_path / "other.db") as other:
        other.add_emitter("weather", pri=1000, rf="5600..5650", pw=1)
        for number in (2, 0, 1):
            other.recognize(folder / f"{number}.csv", site="roof")
        assert [(each.at, each.text) for each in other.findings()] == [
            (each.at, each.text) for each in roof.findings()
        ]


def test_a_radar_is_absent_though_its_last_train_was_stored_before_its_window_closed(roof, tmp_path):
    pulses = pl.concat([radar(FIRST), beacon(range(9))]).sort("toa_ns")
    for seconds in (293, 540):  # The radar's last pass is at 292 s, and the beacon's next at 293 s.
        between(pulses, 0, seconds).write_csv(tmp_path / "log.csv")
        list(roof.watch(tmp_path / "log.csv", site="roof", idle_s=0))
    assert changes(roof) == [("absent", 5640, None)]


def test_each_watch_tells_of_a_finding_whoever_stored_the_pulses(roof, tmp_path):
    hear(roof, radar(FIRST))
    radar(SECOND, 5648.0).write_csv(tmp_path / "log.csv")
    storing, beside = (roof.watch(tmp_path / "log.csv", site="roof", idle_s=0) for _ in range(2))
    waiting = roof.watch(tmp_path / "other.csv", site="roof", idle_s=30)
    for events in (storing, beside):
        assert [each.finding.kind for each in events if each.finding] == ["moved"]
    with closing(waiting):
        assert next(waiting).finding.kind == "moved"


def test_the_commands_list_and_dismiss(roof, run):
    hear(roof, radar(FIRST), radar(SECOND, 5648.0))
    assert "Its carrier moved from 5640 to 5648 MHz." in run("finding list --kind moved").stdout
    run("finding dismiss 1")
    assert [each["kind"] for each in run.json("finding list")] == ["moved"]
    run("finding dismiss 1 --undo")
    assert "There are earlier ones" in run("finding list --limit 1").stdout
    assert run.error("finding dismiss 9") == "No finding 9. See: workbench finding list"


def test_notify_sends_each_finding_and_tries_again(roof, run, tmp_path):
    pytest.importorskip("apprise")
    received = []

    class Listener(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(503 if len(received) == 1 else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    hear(roof, radar(FIRST))
    roof.name_track(1, "<b>Hill</b>")
    radar(SECOND, 5648.0).write_csv(tmp_path / "log.csv")
    with HTTPServer(("127.0.0.1", 0), Listener) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            url = f"json://127.0.0.1:{server.server_port}/hook"
            lines = run("watch log.csv --site roof --idle 0 --format jsonl --notify", url).stdout.splitlines()
        finally:
            server.shutdown()
    (told,) = (event["finding"] for event in map(json.loads, lines) if event["event"] == "finding")
    assert [each["title"] for each in received] == [f"Finding {told['id']}: moved"] * 2
    assert received[1]["message"] == f"{told['at']} Track 1 at roof, <b>Hill</b> (weather): {told['text']}"
    assert "secret" not in run.error("watch log.csv --notify nonsense://secret")


def test_a_stray_part_of_a_radar_is_not_new_unless_a_person_says_so(roof):
    (*_, stray, _) = (
        hear(roof, radar([minute], pulses=pulses))[0] for minute, pulses in enumerate((100, 50, 100))
    )
    roof.split_track(1, recognitions=[stray.id])
    assert [(each.kind, each.track) for each in roof.findings()] == [("new", 1), ("new", 2)]
    with roof.database.writing() as db:  # As if the tracker had parted them.
        db.execute(update(tables.tracks).values(decided=False))
        marking.mark_trains(db, {2: 0})
    assert [(each.kind, each.track) for each in roof.findings()] == [("new", 1)]


@pytest.mark.parametrize(("band", "kinds"), [((5600, 5800), ["moved"]), ((5700, 5800), ["new"])])
def test_a_radar_takes_anothers_place_on_a_new_carrier_only_if_the_old_is_listened_to(roof, band, kinds):
    roof.add_emitter("beacon", pri=20_000, rf="5600..5650")
    for minutes, rf_mhz, (low_mhz, high_mhz) in ((FIRST, 5640.0, (5600, 5700)), (SECOND, 5750.0, band)):
        span = {"start": [at(60 * minutes[0])], "stop": [at(60 * minutes[-1] + 60)]}
        toa_ns = pl.int_range(15_000, eager=True) * 20_000_000 + START_NS + minutes[0] * 60 * 10**9
        pulses = pl.DataFrame({"toa_ns": toa_ns, "rf_mhz": rf_mhz, "pw_us": 1.0})
        hear(roof, pulses, listening=pl.DataFrame(span | {"low_mhz": low_mhz, "high_mhz": high_mhz}))
    assert len(roof.tracks()) == 2
    assert [each.kind for each in roof.findings(since="2026-12-02")] == kinds
