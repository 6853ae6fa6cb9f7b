import json
from operator import itemgetter, methodcaller

import polars as pl
import pytest

from benchmarks.cases import random_modes
from benchmarks.libraries import register
from tests.helpers import contents, emitter, library_file
from workbench import Library, WorkbenchError
from workbench.errors import ConflictError
from workbench.store.lineage import LONGEST_LINEAGE, digest


@pytest.fixture
def file(tmp_path):
    return tmp_path / "library.json"


def actions(changes):
    return {change.emitter: change.action for change in changes}


def pri_of(library, name):
    return library.emitter(name).modes[0]["pri"]["pri_us"]


def edit_file(file, **fields):
    data = json.loads(file.read_text())
    data["emitters"][0]["modes"][0] |= fields
    file.write_text(json.dumps(data))


@pytest.mark.parametrize("suffix", ["json", "yaml", "csv"])
def test_export_then_import_gives_the_same_library(library, new_place, tmp_path, suffix):
    library.import_emitters(starter="civil")
    register(library, random_modes(40, rf_pw=True))
    library.add_emitter(
        "=cmd|' /C calc'!A0", "007", pri="1e3", tags=["no", "a, b"], description='two\nlines "x"'
    )
    library.add_emitter(
        "dual", prf="800, 600", kind="dwell", attributes={"rf": "=1", "toa": "a", "maker": "b"}
    )
    library.export_emitters(path := tmp_path / f"all.{suffix}")
    with Library.open(new_place()) as other:
        other.import_emitters(path)
        assert other.emitters() == library.emitters()
    assert set(actions(library.import_emitters(path)).values()) == {"unchanged"}


def test_repeating_and_dry_runs_change_nothing(library, where, file):
    library.import_emitters(library_file(file, emitter("a")))
    before = contents(where)
    assert actions(library.import_emitters(file)) == {"a": "unchanged"}
    changes = library.import_emitters(library_file(file, emitter("a", 900), emitter("b")), dry_run=True)
    assert actions(changes) == {"a": "changed", "b": "added"}
    assert changes[0].details == ['mode "main" pri: fixed 1000 µs → fixed 900 µs']
    assert contents(where) == before


def test_import_is_all_or_nothing(library, where, file):
    before = contents(where)
    with pytest.raises(WorkbenchError, match="above 0"):
        library.import_emitters(library_file(file, emitter("good"), emitter("bad", -1)))
    assert contents(where) == before


def test_a_hand_written_file_deletes_nothing_and_overrules_no_edit(library, file, caplog):
    library.add_emitter("a", pri=1000, rf=2800, description="kept")
    library.add_emitter("a", "second", pri=500)
    library.add_emitter("b", pri=300)
    library.edit_emitter("b", pri=310)
    with pytest.raises(ConflictError, match="the library has fixed 310 µs, and the file fixed 320 µs"):
        library.import_emitters(library_file(file, emitter("b", 320)))
    library.import_emitters(library_file(file, emitter("a", 900, source="a sheet"), emitter("b", 300)))
    assert ('replaces values of "a"' in caplog.text, pri_of(library, "b")) == (True, 310)
    found = library.emitter("a")
    assert (found.description, found.source, found.modes[0]["rf_mhz"]) == ("kept", "a sheet", 2800)
    assert (len(found.modes), pri_of(library, "a"), library.count_emitters()) == (2, 900, 2)


def test_a_second_file_deletes_nothing_of_the_first(library, file):
    library.import_emitters(library_file(file, emitter("a", description="first")))
    (change,) = library.import_emitters(library_file(file.with_stem("second"), emitter("a", 900)))
    assert (pri_of(library, "a"), library.emitter("a").description) == (900, "first")
    assert change.details[1] == "kept the library's description: first, where the file has (none)"


def test_stale_export_undoes_no_edit_rename_or_removal(library, file):
    for name in "abc":
        library.add_emitter(name, pri=100 + ord(name) * 50)
    library.export_emitters(file)
    library.edit_emitter("a", pri=77)
    library.rename_emitter("b", "d")
    library.remove_emitter("c")
    assert actions(library.import_emitters(file)) == {"a": "kept", "b": "kept", "c": "kept"}
    assert ([each.name for each in library.emitters()], pri_of(library, "a")) == (["a", "d"], 77)
    assert actions(library.import_emitters(file, force=True)) == {
        "a": "changed",
        "b": "changed",
        "c": "added",
    }
    assert [each.name for each in library.emitters()] == ["a", "b", "c"]


def test_edits_to_different_fields_merge_and_to_one_field_conflict(library, file):
    library.add_emitter("a", pri=100, rf=2800)
    library.export_emitters(file)
    library.edit_emitter("a", pri=110)
    edit_file(file, rf_mhz=2900)
    library.import_emitters(file)
    assert (pri_of(library, "a"), library.emitter("a").modes[0]["rf_mhz"]) == (110, 2900)
    edit_file(file, pri={"kind": "fixed", "pri_us": 120})
    with pytest.raises(WorkbenchError, match="both in the file and in the library"):
        library.import_emitters(file)
    assert pri_of(library, "a") == 110


def test_hand_kept_file_applies_its_own_changes_and_spares_the_librarys(library, file):
    library.import_emitters(library_file(file, emitter("a", 100)))
    library.edit_emitter("a", pri=110)
    for description in ("one", "two", "one", "one"):
        library.import_emitters(library_file(file, emitter("a", 100, description=description)))
        assert (pri_of(library, "a"), library.emitter("a").description) == (110, description)


def test_more_emitters_than_a_statement_has_parameters(library, file, monkeypatch):
    monkeypatch.setattr("workbench.store.bulk.MOST_PARAMETERS", 7)
    library.import_emitters(library_file(file, *(emitter(f"e{n}", 100 + n) for n in range(30))))
    changes = library.import_emitters(library_file(file, *(emitter(f"e{n}", 200 + n) for n in range(30))))
    assert [change.action for change in changes] == ["changed"] * 30
    assert library.check() == []


@pytest.mark.parametrize(
    "give_up", [methodcaller("remove_emitter", "a"), methodcaller("rename_emitter", "a", "b")]
)
def test_stale_export_spares_a_new_emitter_under_the_old_name(library, file, give_up):
    library.add_emitter("a", pri=1000)
    library.export_emitters(file)
    give_up(library)
    library.add_emitter("a", pri=333)
    assert (actions(library.import_emitters(file)), pri_of(library, "a")) == ({"a": "kept"}, 333)


def test_another_librarys_emitter_of_the_same_name_is_a_conflict(run):
    run("emitter add ASR-9 --pri 1030,800 --pulses 8,10")
    run("emitter add --pri 500", "Furuno DRS4D")
    run("--db theirs.db emitter add ASR-9 --mode theirs --pri 1000")
    run("--db theirs.db emitter add --pri 600", "furuno drs4d")
    run("--db theirs.db emitter export theirs.yaml")
    before = run.json("emitter show ASR-9")
    assert 'Emitter "ASR-9" is in the library already' in run.error("emitter import theirs.yaml")
    assert '"furuno drs4d" and "Furuno DRS4D"' in run("emitter import theirs.yaml --keep-mine").stderr
    assert (run.json("emitter show ASR-9"), len(run.json("emitter list"))) == (before, 3)


@pytest.mark.parametrize("suffix", ["yaml", "csv"])
def test_a_name_that_is_edited_in_an_export_is_a_rename(library, tmp_path, suffix):
    library.add_emitter("harbour", "short", pri=476)
    library.export_emitters(file := tmp_path / f"all.{suffix}")
    library.edit_emitter("harbour", pw=0.08)
    exported = file.read_text()
    for name, mode in (("port", "near"), ("harbour", "short")):
        file.write_text(exported.replace("harbour", name).replace("short", mode))
        library.import_emitters(file)
        (found,) = library.emitters()
        assert (found.name, [(each["name"], each["pw_us"]) for each in found.modes]) == (name, [(mode, 0.08)])


def test_two_emitters_swap_their_names_and_a_copied_entry_is_a_new_one(library, file):
    library.add_emitter("a", pri=100)
    library.add_emitter("b", pri=200)
    library.export_emitters(file)
    a, b = sorted(json.loads(file.read_text())["emitters"], key=itemgetter("name"))
    library.import_emitters(library_file(file, a | {"name": "b"}, b | {"name": "a"}))
    assert (pri_of(library, "a"), pri_of(library, "b")) == (200, 100)
    changes = library.import_emitters(library_file(file, a | {"name": "c"}, a | {"name": "b"}))
    assert actions(changes) == {"c": "added", "b": "unchanged"}


def test_later_exports_bring_deletions_and_values_that_were_changed_back(library, new_place, file):
    with Library.open(new_place()) as other:
        other.add_emitter("a", pri=1000, rf=2800, pw=1)
        other.add_emitter("a", "second", pri=500)
        for step, edit in enumerate([{"rf": 2800}, {"rf": 2900}, {"rf": 2800}, {"pw": ""}, None]):
            other.edit_emitter("a", "main", **edit) if edit else other.remove_emitter("a", "second")
            other.export_emitters(file.with_stem(str(step)))
            library.import_emitters(file.with_stem(str(step)))
            assert library.emitter("a").modes == other.emitter("a").modes
        library.edit_emitter("a", source="ours")
        other.edit_emitter("a", description="theirs")
        library.export_emitters(file)
        other.import_emitters(file)
        assert (other.emitter("a").source, other.emitter("a").description) == ("ours", "theirs")


def test_a_table_says_nothing_of_the_columns_that_it_lacks(library, tmp_path):
    library.add_emitter("a", pri=1000, rf=2800, pw=1, tags=["x"], description="kept")
    library.export_emitters(file := tmp_path / "a.csv")
    table = pl.read_csv(file).drop("description", "tags", "rf_mhz")
    table.with_columns(pw_us=None).write_csv(file)
    library.import_emitters(file)
    found = library.emitter("a")
    assert (found.description, found.tags, [*found.modes[0]]) == ("kept", ["x"], ["name", "pri", "rf_mhz"])


def test_an_export_of_release_0_2_is_known_by_its_revision(library, file):
    library.add_emitter("a", pri=1000)
    mark = "r" + digest(emitter("a"))[:12]
    library.edit_emitter("a", rf=2800)
    library.import_emitters(library_file(file, emitter("b", 900, revision=mark)))
    (found,) = library.emitters()
    assert (found.name, pri_of(library, "b"), found.modes[0]["rf_mhz"]) == ("b", 900, 2800)


def test_a_starter_overwrites_no_emitter_of_ones_own(library):
    library.add_emitter("ASR-9", pri=1000)
    with pytest.raises(ConflictError, match="ASR-9"):
        library.import_emitters(starter="civil")


def test_a_starter_that_was_undone_is_imported_again(run):
    added = run.json("emitter import --starter dfs")
    run("emitter undo")
    assert run.json("emitter list") == []
    again = run.json("emitter import --starter dfs")
    assert [each["action"] for each in again] == ["added"] * len(added)
    assert len(run.json("emitter list")) == len(added)


def test_sync_knows_a_renamed_emitter_of_a_file_with_no_uids(library, file):
    library.import_emitters(library_file(file, emitter("a", 100), emitter("b", 200)))
    changes = library.import_emitters(library_file(file, emitter("c", 100)), sync=True)
    assert (actions(changes), len(library.emitter_history("c"))) == ({"c": "changed", "b": "removed"}, 2)


def test_an_import_warns_of_new_look_alikes_only(library, file, caplog):
    library.add_emitter("mine", pri=1000)
    library.import_emitters(library_file(file, emitter("twin")), dry_run=True)
    library.import_emitters(file)
    library.import_emitters(library_file(file, emitter("twin", description="the same as before")))
    assert caplog.text.count("twin (main) is ambiguous with mine (main)") == 2


def test_an_edited_export_applies_its_edit_once(library, file):
    library.add_emitter("a", pri=1000)
    library.export_emitters(file)
    edit_file(file, pri={"kind": "fixed", "pri_us": 1100})
    library.import_emitters(file)
    library.edit_emitter("a", pri=1000)
    assert (actions(library.import_emitters(file)), pri_of(library, "a")) == ({"a": "kept"}, 1000)


def test_one_export_may_be_edited_and_imported_again_and_again(library, file):
    library.add_emitter("a", pri=100, rf=2800)
    library.export_emitters(file)
    for rf_mhz in (2900, 3000, 2900, 2800, 2700):
        edit_file(file, rf_mhz=rf_mhz)
        library.import_emitters(file)
        assert library.emitter("a").modes[0]["rf_mhz"] == rf_mhz
    library.edit_emitter("a", rf=5600)
    assert actions(library.import_emitters(file)) == {"a": "kept"}
    edit_file(file, rf_mhz=2750)
    with pytest.raises(WorkbenchError, match="both in the file and in the library"):
        library.import_emitters(file)


@pytest.mark.parametrize(("name", "user"), [("copy", "first"), ("library", "second")])
def test_two_edits_of_one_export_still_conflict(library, file, monkeypatch, name, user):
    monkeypatch.setenv("LOGNAME", "first")
    library.add_emitter("a", pri=100, rf=2800)
    library.export_emitters(file)
    edit_file(file, rf_mhz=2900)
    library.import_emitters(file)
    edit_file(file := file.rename(file.with_stem(name)), rf_mhz=3000)
    monkeypatch.setenv("LOGNAME", user)
    with pytest.raises(WorkbenchError, match="both in the file and in the library"):
        library.import_emitters(file)


def test_an_export_of_release_0_2_may_be_edited_back_to_the_first_value(library, file):
    library.import_emitters(library_file(file.with_stem("first"), emitter("a", 100)))
    library.edit_emitter("a", pri=200)
    library.import_emitters(
        library_file(file, emitter("a", 100, revision="r" + digest(emitter("a", 200.0))[:12]))
    )
    assert pri_of(library, "a") == 100


def test_an_export_far_ahead_starts_from_the_last_import_of_its_path(library, new_place, file):
    with Library.open(new_place()) as other:
        other.add_emitter("a", pri=100)
        other.export_emitters(file)
        library.import_emitters(file)
        library.edit_emitter("a", source="ours")
        exports = []
        for _ in range(2):
            for _ in range(LONGEST_LINEAGE):
                other.edit_emitter("a", pri=pri_of(other, "a") + 1)
            other.export_emitters(file)
            exports.append(file.read_text())
    library.import_emitters(file)
    assert (pri_of(library, "a"), library.emitter("a").source) == (pri := 100 + 2 * LONGEST_LINEAGE, "ours")
    file.write_text(exports[0])  # An older export is not made from a newer one.
    library.import_emitters(file, keep_mine=True)
    assert pri_of(library, "a") == pri


def test_a_second_hand_written_file_warns_of_what_it_replaces(library, file, caplog):
    first, second = file.with_name("m.csv"), file.with_name("o.csv")
    for path, row in ((first, "900,9410"), (first, "1000,9410"), (second, "2500,3050")):
        assert "replaces" not in caplog.text
        path.write_text(f"emitter,pri_us,rf_mhz\nHarbour,{row}\n")
        library.import_emitters(path)
    for told in ('values of "Harbour"', "1000 µs → fixed 2500 µs", "9410 → 3050", "emitter undo"):
        assert told in caplog.text
    library.undo_emitter_change()
    assert pri_of(library, "Harbour") == 1000
