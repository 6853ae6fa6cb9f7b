"""Exports of two libraries, merged by git."""

import subprocess
from itertools import product

import pytest

from workbench import Library
from workbench.intake.libraries.file import Entry, read_emitters, write_emitters
from workbench.pri import parse_emitter


def entry(uid, name=None, revision="1-aaaaaaa", **mode):
    modes = [{"name": "main", "pri": {"kind": "fixed", "pri_us": 500}, **mode}]
    return Entry(parse_emitter({"name": name or f"radar {uid}", "modes": modes}), revision, uid)


def git_merge(ours, base, theirs):
    """How many conflicts there are. The result is left in `ours`."""
    return subprocess.run(["git", "merge-file", ours, base, theirs], check=False).returncode


@pytest.mark.parametrize("suffix", ["yaml", "json"])
def test_changes_to_different_emitters_merge(tmp_path, suffix):
    base = {uid: entry(uid) for uid in ("u2", "u4", "u6")}
    edits = [{uid: entry(uid, f"a {uid}", "2-bbbbbbb")} for uid in base]
    edits += [{uid: entry(uid, None, "2-ccccccc", pw_us=1)} for uid in base]
    additions = [{uid: entry(uid, f"zulu {uid}")} for uid in ("u1", "u3", "u7")]
    removals = [{uid: None} for uid in base]
    paths = [tmp_path / f"{side}.{suffix}" for side in ("ours", "base", "theirs")]
    for ours, theirs in [*product(edits, edits + additions + removals), *product(additions, additions)]:
        if ours.keys() != theirs.keys():
            for path, change in zip(paths, (ours, {}, theirs), strict=True):
                write_emitters(path, filter(None, (base | change).values()))
            assert git_merge(*paths) == 0, (ours, theirs)
            assert {*read_emitters(paths[0])} == {*(base | ours | theirs).values()} - {None}


def test_importing_the_other_side_of_a_conflict_keeps_a_rename_and_an_edit(library, tmp_path):
    ours, base, theirs = (tmp_path / f"{side}.yaml" for side in ("ours", "base", "theirs"))
    library.add_emitter("tower", pri=500)
    library.export_emitters(base)
    with Library.open(":memory:") as other:
        other.import_emitters(base)
        other.rename_emitter("tower", "north tower")
        other.export_emitters(theirs)
    library.edit_emitter("tower", pw=2)
    library.export_emitters(ours)
    assert git_merge(ours, base, theirs) == 1
    assert ours.read_text().partition("<<<<<<<")[2].splitlines()[1].startswith("  revision:")
    library.import_emitters(theirs)
    assert [(each.name, each.modes[0]["pw_us"]) for each in library.emitters()] == [("north tower", 2)]
