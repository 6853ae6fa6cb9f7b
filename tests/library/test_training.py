import importlib
import random
import sys
from types import ModuleType

import numpy as np
import pytest

from tests.helpers import RADARS, STRANGER, heard, new_library, register
from workbench import Library, WorkbenchError
from workbench.plugin.source import _installed_hash, source_hash
from workbench.pulses import Trains

ARSR_4 = [
    3337.03,
    2382.05,
    3891.40,
    4203.45,
    3336.61,
    2839.61,
    3336.90,
    4901.66,
    3337.08,
    1956.84,
    3604.05,
    4540.30,
]


def answers(library, model, trains):
    return [
        (
            each.verdict,
            each.emitter,
            each.confidence,
            [(rival.emitter, rival.score) for rival in each.candidates],
        )
        for each in library.recognize(trains, model, save=False)
    ]


def change_something(library, rng, step):
    live, samples = [each.name for each in library.emitters()], [each.id for each in library.samples()]
    name, pri = rng.choice(live), {"kind": "fixed", "pri_us": rng.uniform(200, 2000)}
    changes = [
        lambda: library.add_emitter(f"new-{step}", pri=pri),
        lambda: library.add_emitter(name, f"mode-{step}", pri=pri),
        lambda: library.rename_emitter(name, f"renamed-{step}"),
        lambda: library.add_samples(heard(rng.choice(list(RADARS)), rng.randint(1, 12), step), name),
        lambda: library.add_samples(heard(pri, 12, step), f"learned-{step}"),
        lambda: len(live) > 2 and library.remove_emitter(name),
        lambda: [library.restore_emitter(each.name) for each in library.emitters(removed=True)],
        lambda: [
            library.edit_emitter(name, mode["name"], pri=pri) for mode in library.emitter(name).modes[:1]
        ],
        lambda: samples and library.relabel_samples(rng.sample(samples, 1), name),
        lambda: samples and library.remove_samples(rng.sample(samples, 1)),
    ]
    rng.choice(changes)()


@pytest.mark.parametrize("seed", range(3))
def test_retrain_equals_training_from_scratch(library, seed):
    rng, outcomes = random.Random(seed), set()
    register(library)
    probes = Trains.concat([heard(radar, 15, 99) for radar in (*RADARS, STRANGER)])
    library.train("grown", top_up=10)
    for step in range(12):
        for extra in range(rng.randint(1, 2)):
            change_something(library, rng, step * 2 + extra)
        outcomes.add(library.retrain("grown")[0].outcome)
        with library.database.writing() as db:
            if step % 2:
                db.exec_driver_sql("DELETE FROM cache")
        library.train("fresh", top_up=10)
        assert answers(library, "grown", probes) == answers(library, "fresh", probes)
        assert library.model("grown").behind is None
    assert "refitted" in outcomes


def test_retrain_extracts_only_what_is_new_and_says_what_it_did(library):
    register(library, "harbour", "airport")
    library.train("tree", top_up=20)
    library.train("margin", classifier="svm", top_up=20)
    library.add_samples(heard("weather", 25), "weather")
    margin, default, tree = library.retrain()
    assert (margin.outcome, margin.why, margin.extracted) == ("refitted", "svm cannot update", 25)
    assert (tree.outcome, tree.version, tree.extracted, tree.samples, tree.simulated) == (
        "updated",
        2,
        0,
        25,
        40,
    )
    assert default.outcome == library.retrain("tree")[0].outcome == "current"
    assert library.model("tree").version == 2


def test_model_that_is_behind_says_so_and_never_matches_a_removed_emitter(library, caplog):
    register(library)
    library.train("tree")
    assert library.recognize(heard("harbour"), "tree")[0].emitter == "harbour"
    library.remove_emitter("harbour")
    (result,) = library.recognize(heard("harbour"), "tree")
    assert result.verdict == "unknown"
    assert "harbour" not in [each.emitter for each in result.candidates]
    assert "behind the library: 1 emitter changed" in caplog.text


def test_long_stagger_is_recognised_with_default_settings(library):
    register(library)
    library.add_emitter("ARSR-4", pri=ARSR_4)
    library.train("tree")
    results = library.recognize(heard({"kind": "staggered", "levels_us": ARSR_4}, 40), "tree")
    assert [(each.emitter, each.mode) for each in results] == [("ARSR-4", "main")] * 40


def test_versions_can_be_used_rolled_back_and_removed(library):
    register(library, "harbour", "airport")
    library.train("tree", top_up=30)
    register(library, "weather")
    library.retrain("tree")
    assert library.model().name == "pri-match"
    library.use_model("tree")
    assert library.recognize(heard("weather"))[0].emitter == "weather"
    assert library.rollback_model("tree").version == 1
    (result,) = library.recognize(heard("weather"))
    assert (result.model_version, result.emitter) == (1, None)
    with pytest.raises(WorkbenchError, match="is the default"):
        library.remove_model("tree")
    library.use_model("pri-match")
    library.remove_model("tree")
    assert [each.name for each in library.models(every_version=True)] == ["pri-match"]
    assert [each.model_version for each in library.recognitions(history=True)] == [1, 2]
    assert library.train("tree", top_up=5).version == 3
    assert library.check() == []


def test_a_removed_model_can_be_restored_until_it_is_pruned(library, run, where):
    register(library, "harbour", "airport")
    for top_up in (20, 21, 22):
        library.train("tree", top_up=top_up)
    library.remove_model("tree", 1)
    before = library.models(every_version=True)
    library.remove_model("tree")
    assert [each["version"] for each in run.json("--db", where, "model", "list", "--removed")] == [2, 3]
    with pytest.raises(WorkbenchError, match="no version 1"):
        library.restore_model("tree", 1)
    assert "version 3" in run("--db", where, "model", "restore", "tree").stdout
    assert library.models(every_version=True) == before
    assert library.recognize(heard("harbour"), "tree")[0].emitter == "harbour"

    library.remove_model("tree")
    assert "1 removed model" in run("--db", where, "db", "prune", "--before", "9d", input="y\n").stdout
    with pytest.raises(WorkbenchError, match='no removed model "tree"'):
        library.restore_model("tree")
    assert library.check() == []


PLUGIN = """
import numpy as np
from workbench.plugin import Extractor, hookimpl

class Middle(Extractor):
    name = "middle"
    def extract_one(self, train):
        return [np.median(np.diff(train.toa_us)) * {scale}]

@hookimpl
def workbench_extractors():
    return [Middle]
"""


@pytest.fixture
def with_plugin(where, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def with_plugin(scale):
        (tmp_path / "middle_plugin.py").write_text(PLUGIN.format(scale=scale))
        sys.modules.pop("middle_plugin", None)
        importlib.invalidate_caches()
        library = Library.open(where)
        library.plugins.register(importlib.import_module("middle_plugin"), "middle-plugin", "1.2")
        return library

    return with_plugin


def test_a_model_answers_rightly_after_its_plugin_is_edited_and_says_that_it_is_behind(with_plugin, caplog):
    with with_plugin(1) as library:
        register(library)
        library.train("m", "middle", top_up=30)
        assert library.model("m").behind is None
    for fits in (1, 1):  # The second program finds the first one's work in the cache.
        with with_plugin(833 / 410) as library, caplog.at_level("INFO"):  # Now weather looks as harbour did.
            assert library.model("m").behind == "the code of middle has changed"
            (result,) = library.recognize(heard("harbour"), "m")
            assert (result.emitter, result.notes, result.model_version) == ("harbour", [], 1)
            assert "the code of middle has changed. Run: workbench retrain" in caplog.text
            assert caplog.text.count("again from the same trains") == fits


def test_edited_plugin_never_gets_stale_features_and_a_missing_one_is_named(where, with_plugin):
    with with_plugin(1) as library:
        register(library)
        library.train("m", "middle", top_up=10)
    with with_plugin(1) as library:
        assert library.train("m", "middle", top_up=10).extracted == 0
    with with_plugin(1000) as library:
        (done,) = library.retrain("m")
        assert (done.outcome, done.extracted) == ("refitted", 30)
        assert library.recognize(heard("harbour"), "m")[0].candidates[0].emitter == "harbour"
    with Library.open(where) as library:
        assert library.model("m").behind == 'the plugin "middle" is not installed'
        with pytest.raises(WorkbenchError, match=r"Install middle-plugin 1\.2"):
            library.recognize(np.arange(20) * 833.0, "m")


def test_a_reloaded_plugin_is_other_code_and_other_plugins_are_not(with_plugin, tmp_path):
    with with_plugin(1) as library:
        module, others = sys.modules["middle_plugin"], [source_hash(each.plugin) for each in library.plugins]
        before = source_hash(module.Middle)
        (tmp_path / "middle_plugin.py").write_text(PLUGIN.format(scale=1000))
        assert source_hash(importlib.reload(module).Middle) != before
        assert [_installed_hash.__wrapped__(each.plugin) for each in library.plugins][:-1] == others[:-1]


def test_large_state_is_stored_in_parts(library, monkeypatch):
    monkeypatch.setattr("workbench.store.models.PART_BYTES", 1000)
    register(library)
    library.train("tree", top_up=30)
    assert library.recognize(heard("airport"), "tree")[0].emitter == "airport"


def taught_anew(library):
    return library.train("m", "middle", top_up=5, settings={"open_set": False}).extracted > 0


def test_an_edit_to_a_helper_module_reaches_the_features(tmp_path, monkeypatch):
    def start_program():
        for name in ("middle_plugin", "middle_helper"):
            sys.modules.pop(name, None)
        library.plugins.register(importlib.import_module("middle_plugin"))

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (helper := tmp_path / "middle_helper.py").write_text("def scale(): return 1")
    source = "import middle_helper" + PLUGIN.format(scale="middle_helper.scale()")
    (tmp_path / "middle_plugin.py").write_text(source)
    with new_library(tmp_path / "a.db") as library:
        register(library, "harbour")
        for step, is_other_code in [
            (start_program, True),
            (start_program, False),
            (
                lambda: helper.write_text("def scale(): return 2"),
                True,
            ),  # The old code is still the one that runs,
            (start_program, True),  # so its features are not those of the new file.
            (
                lambda: (
                    helper.write_text("def scale(): return 3"),
                    importlib.reload(sys.modules["middle_helper"]),
                ),
                True,
            ),
        ]:
            step()
            assert taught_anew(library) == is_other_code


def test_a_notebooks_cells_may_be_edited_and_run_again(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", notebook := ModuleType("__main__"))
    with new_library(tmp_path / "a.db") as library:
        register(library, "harbour", "weather")
        exec("SCALES = [1]" + PLUGIN.format(scale="SCALES[0]"), vars(notebook))
        library.plugins.register(notebook.Middle)
        assert (taught_anew(library), taught_anew(library)) == (True, False)
        exec("SCALES = [2]", vars(notebook))
        assert taught_anew(library)
        assert library.recognize(heard("harbour"), "m")[0].emitter == "harbour"
        exec(PLUGIN.format(scale="(1 / 0)"), vars(notebook))
        library.plugins.register(notebook)
        with pytest.raises(WorkbenchError, match="ZeroDivisionError"):
            library.recognize(heard("harbour"), "m")
        for nothing in (np, len, notebook.Middle()):
            with pytest.raises(WorkbenchError, match=r"no plugin class|Register the class"):
                library.plugins.register(nothing)
