import runpy
import sys

import pytest

from workbench import WorkbenchError
from workbench.plugin.registry import KINDS
from workbench.plugin.scaffold import new_plugin


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_package_is_listed_and_passes_its_checks_and_its_test(kind, run, install, tmp_path):
    assert "pip install -e" in run("plugin new my-idea --kind", kind).stdout
    install(tmp_path / "my-idea")
    (listed,) = run.json("plugin list my-idea")
    assert (listed["kind"], listed["origin"], listed["version"]) == (kind, "workbench-my-idea", "0.1.0")
    assert all(result["passed"] for result in run.json("plugin check my-idea"))
    test = runpy.run_path("my-idea/tests/test_workbench_my_idea.py")["test_it_conforms"]
    test(*[tmp_path] * (kind == "reader"))


def test_new_plugins_of_every_kind_work_together_and_are_missed_when_gone(run, install, tmp_path):
    sites = {kind: install(new_plugin(f"my-{kind}", kind, tmp_path)) for kind in KINDS}
    run("emitter add harbour --pri 833")
    run("emitter add airport --pri 1900,2100,2300")
    run("train mine --extractor my-extractor --classifier my-classifier")
    (tmp_path / "night.dat").write_text(
        "my-reader pulses\n" + "".join(f"{833 * n} 9400\n" for n in range(99))
    )
    (result,) = run.json("recognize night.dat --model mine --deinterleaver my-deinterleaver")
    assert result["emitter"] == "harbour"
    sys.path.remove(str(sites["classifier"]))
    assert "Install workbench-my-classifier 0.1.0" in run.error("recognize night.dat --model mine")


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("svm", "is taken"), ("plugins", "is taken"), ("../up", "cannot name"), ("3d", "cannot name")],
)
def test_a_bad_name_is_refused_and_nothing_is_written(name, complaint, run, tmp_path):
    assert complaint in run.error("plugin new --kind reader", name)
    assert not any(tmp_path.iterdir())


def test_an_existing_package_is_not_overwritten(tmp_path):
    source = new_plugin("idea", "reader", tmp_path) / "workbench_idea.py"
    source.write_text("mine")
    with pytest.raises(WorkbenchError, match="already exists"):
        new_plugin("idea", "extractor", tmp_path)
    assert source.read_text() == "mine"


def test_the_list_shows_settings_and_explains_one_plugin(run):
    assert {each["kind"] for each in run.json("plugin list --kind extractor")} == {"extractor"}
    assert run.json("plugin list svm")[0]["settings"] == {"c": 10.0, "gamma": None}
    assert "c, gamma" in run("plugin list").stdout
    assert "c = 10.0\n  The penalty" in run("plugin list svm").stdout
    assert 'Did you mean "svm"' in run.error("plugin list svn")


def test_a_failed_check_is_shown_and_sets_the_exit_status(run, install, tmp_path):
    source = new_plugin("idea", "extractor", tmp_path) / "workbench_idea.py"
    source.write_text(source.read_text().replace("== 0", "== -1"))
    install(source.parent)
    result = run("plugin check idea", status=1)
    assert "empty and tiny trains  FAILED" in result.stdout
    assert "failed 1 of" in result.stderr


def test_a_check_takes_settings_and_examples(run):
    run("plugin check mean-shift --set preset=paper --set rf=true")
    assert "bins" in run.error("plugin check histogram --set bins=0")
    assert "no such file" in run.error("plugin check csv --example absent.csv")
    assert "only a reader" in run.error("plugin check svm --example absent.csv")
