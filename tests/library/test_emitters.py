import getpass
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.helpers import RADARS, heard, register
from workbench import WorkbenchError


def names(library, **search):
    return [found.name for found in library.emitters(**search)]


def test_known_name_gains_a_mode_but_never_a_duplicate(library):
    library.add_emitter("marine", "short", prf=2100, pw=0.08)
    library.add_emitter("marine", "long", prf=600, pw=0.8)
    with pytest.raises(WorkbenchError, match='already has a mode "long"'):
        library.add_emitter("marine", "long", pri=1)
    assert [mode["pri"]["pri_us"] for mode in library.emitter("marine").modes] == [476.19, 1666.667]


def test_edit_changes_only_what_is_given(library):
    library.add_emitter("x", pri="100,300", tolerance=0.002, rf=2800, pw=1, description="old")
    change = library.edit_emitter("x", pri="100,320", pw="")
    pri = {"kind": "staggered", "levels_us": [100, 320], "tolerance": 0.002}
    assert library.emitter("x").modes == [{"name": "main", "pri": pri, "rf_mhz": 2800}]
    assert library.emitter("x").description == "old"
    assert 'mode "main" pw_us: 1 → (none)' in change.details


def test_every_change_is_kept_and_can_be_undone(library):
    library.add_emitter("x", pri=100)
    library.edit_emitter("x", pri=200)
    library.rename_emitter("x", "y")
    library.remove_emitter("y")
    assert names(library) == []
    library.restore_emitter("y")
    library.restore_emitter("y", revision=1)
    history = library.emitter_history("x")
    assert [each.action for each in history] == [
        "added",
        "edited",
        "renamed",
        "removed",
        "restored",
        "restored",
    ]
    assert {each.changed_by for each in history} == {getpass.getuser()}
    assert library.emitter("x").modes[0]["pri"]["pri_us"] == 100
    assert library.check() == []


def test_names_of_live_emitters_stay_distinct(library):
    register(library)
    with pytest.raises(WorkbenchError, match="Another emitter"):
        library.rename_emitter("harbour", "airport")
    library.remove_emitter("harbour")
    library.rename_emitter("airport", "harbour")
    assert library.emitter("harbour").modes[0]["pri"] == RADARS["airport"]


def test_removing_and_renaming_keep_samples_and_recognitions(library):
    register(library)
    library.add_samples(heard("harbour", 3), "harbour")
    library.recognize(heard("harbour", seed=1))
    library.rename_emitter("harbour", "port")
    library.remove_emitter("port")
    assert [sample.emitter for sample in library.samples()] == ["port"] * 3
    assert [each.emitter for each in library.recognitions(emitter="port")] == ["port"]


def test_edit_from_an_old_revision_is_refused(library):
    library.add_emitter("x", pri=100)
    library.edit_emitter("x", pri=110, revision=1)
    with pytest.raises(WorkbenchError, match="changed by someone else"):
        library.edit_emitter("x", pri=120, revision=1)


def test_edits_at_the_same_time_are_all_kept(library):
    library.add_emitter("x", pri=100)
    edits = [{"rf": 2800}, {"pw": 2}, {"description": "d"}, {"tags": ["t"]}, {"source": "s"}, {"pri": 150}]
    with ThreadPoolExecutor(len(edits)) as pool:
        list(pool.map(lambda edit: library.edit_emitter("x", **edit), edits))
    found = library.emitter("x")
    assert (found.description, found.tags, found.source, found.revision) == ("d", ["t"], "s", 7)
    assert found.modes == [
        {"name": "main", "pri": {"kind": "fixed", "pri_us": 150}, "rf_mhz": 2800, "pw_us": 2}
    ]


def test_find_by_each_field(library):
    library.add_emitter("Météo", pri="100,320,500", rf="2700..2900", pw=1, tags=["Weather"])
    library.add_emitter("Météo", "other", pri=2000, rf=5600)
    library.add_emitter("sweep", pri="300,400", steps=3, description="100% civil")
    assert names(library, pri=320) == ["Météo", "sweep"]
    assert names(library, pri=322, rf=2800) == ["Météo"]
    assert names(library, pri=320, rf=5600) == []  # One mode must fit both.
    assert names(library, pri=200) == []
    assert names(library, prf="490..510") == names(library, pw=1.1) == ["Météo"]
    assert names(library, tag="weather") == names(library, text="MÉTÉO") == ["Météo"]
    assert names(library, kind="sliding") == names(library, text="%") == ["sweep"]
    library.edit_emitter("sweep", pri="600,700")
    assert names(library, pri=320) == ["Météo"]


def test_new_clash_is_mentioned_and_listed(library, caplog):
    library.add_emitter("a", pri="100,300,500")
    library.add_emitter("elsewhere", pri="100,500,300")
    assert caplog.text == ""
    library.add_emitter("b", pri="300,500,100")
    assert "b (main) is ambiguous with a (main)" in caplog.text
    assert [(each.emitter, each.other_emitter) for each in library.ambiguities()] == [("a", "b")]


def test_mistyped_name_suggests_the_right_one(library):
    library.add_emitter("ARSR-4", pri=100)
    with pytest.raises(WorkbenchError, match=r'No emitter named "arsr4"\. Did you mean "ARSR-4"'):
        library.emitter("arsr4")


@pytest.mark.parametrize(
    ("option", "typed", "complaint"),
    [
        ("--rf", "3050/9410", "separate modes"),
        ("--pri", "1,250", "one number or a list"),
        ("--pri", "833,3", "one number or a list"),
        ("--pri", "833,3; 1111,1", "one number or a list"),
        ("--prf", "12,050", "one number or a list"),
        ("--rf", "2,700..2,900", "one number or a list"),
    ],
)
def test_a_typed_value_that_may_mean_two_things_is_refused(run, option, typed, complaint):
    assert complaint in run.error("emitter add a", *["--pri", "100"] * (option == "--rf"), option, typed)


def test_a_burst_length_is_typed_shown_kept_and_cleared(run):
    run("emitter add a --pri 50,100 --burst-pulses 18..102")
    run("emitter edit a --rf 5600")
    assert "bursts of 18..102 pulses" in run("emitter show a").stdout
    run("emitter edit a --burst-pulses", "")
    assert "burst_pulses" not in run.json("emitter show a")["modes"][0]


def test_a_removed_emitter_says_why_and_names_its_successor(run):
    run("emitter add old --pri 100")
    run("emitter add new --pri 200")
    run("emitter remove old --successor new --reason", "Out of service.")
    run("emitter rename new newer")
    found = run.json("emitter show old")
    assert (found["reason"], found["successor"]) == ("Out of service.", "newer")
    assert 'Its successor is "newer"' in run.error("emitter edit old --pw 1")
    assert run.json("emitter history old")[-1]["details"] == ["Out of service."]


def test_merged_emitters_share_modes_samples_answers_and_tracks_until_that_is_undone(library):
    def held():
        return [
            [
                (each.name, each.modes, each.description, each.tags, each.samples)
                for each in library.emitters()
            ],
            [(each.emitter, each.mode) for each in library.samples()],
            [(each.emitter, each.mode) for each in library.recognitions()],
            sorted((each.emitter, each.modes, each.pulses) for each in library.tracks()),
        ]

    library.add_emitter("a", pri=833, rf=9410, description="One.", tags=["x"])
    library.add_emitter("b", pri=1370, rf=2800, description="Two.", tags=["y"])
    library.recognize(library.simulate_recording(seconds=1, scan=0).to_frame(labels=False), site="roof")
    library.confirm_track(next(iter(library.tracks(emitter="b"))).id)
    before = held()
    library.merge_emitters("a", "b")
    merged = ((name, modes, description, tags, _),), samples, answers, tracks = held()
    assert (name, description, tags) == ("a", "One.\nTwo.", ["x", "y"])
    assert [mode["name"] for mode in modes] == ["main", "main (b)"]
    assert (set(samples), set(answers)) == ({("a", "main (b)")}, {("a", "main"), ("a", "main (b)")})
    assert [track[:2] for track in tracks] == [("a", ["main"]), ("a", ["main (b)"])]
    assert (library.emitter("b").successor, library.check()) == ("a", [])
    restored = library.restore_emitter("b")
    assert held() == before
    library.undo_emitter_change("b", restored.revision)
    assert held() == merged
