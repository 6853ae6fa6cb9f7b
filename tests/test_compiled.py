"""Compiled code and stored catalogues never outlive the source that they were made from."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import workbench
from tests.helpers import unprivileged

FILES = {
    "__init__.py": "",
    "limits.py": "LIMIT = 1\n",
    "steps.py": "from workbench.compiled import inner\nfrom .limits import LIMIT\n"
    "@inner\ndef step(x):\n    return x + LIMIT\n",
    "loop.py": "from workbench.compiled import kernel\nfrom radar.steps import (\n    step,\n)\n"
    "@kernel\ndef run(x):\n    return step(x)\n",
    "unrelated.py": "LIMIT = 1\n",
}


def python(folder, code):
    command = [sys.executable, "-B", "-c", code]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.split()


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_change_in_another_file_reaches_the_compiled_code(tmp_path):
    (tmp_path / "radar").mkdir()
    for name, source in FILES.items():
        (tmp_path / "radar" / name).write_text(source)

    def answer_and_cache_hits():
        return python(tmp_path, "from radar.loop import run; print(run(10), len(run.stats.cache_hits))")

    assert answer_and_cache_hits() == ["11", "0"]
    edit(tmp_path / "radar/unrelated.py", "1", "2")
    assert answer_and_cache_hits() == ["11", "1"]
    edit(tmp_path / "radar/steps.py", "x + LIMIT", "x - LIMIT")
    assert answer_and_cache_hits() == ["9", "0"]
    edit(tmp_path / "radar/limits.py", "1", "2")
    assert answer_and_cache_hits() == ["8", "0"]


def test_code_compiled_for_a_type_that_has_since_moved_is_passed_over(tmp_path):
    (package := tmp_path / "radar").mkdir()
    (package / "__init__.py").touch()
    (package / "old.py").write_text("from collections import namedtuple\nPair = namedtuple('Pair', 'a b')\n")
    (package / "loop.py").write_text(
        "from workbench.compiled import kernel\nfrom radar.old import Pair\n"
        "@kernel\ndef run(x):\n    return x.a\n"
    )
    code = "from radar.loop import Pair, run; print(run(Pair(1, 2)))"
    assert python(tmp_path, code) == ["1"]
    (package / "old.py").rename(package / "new.py")
    edit(package / "loop.py", "radar.old", "radar.new")
    assert python(tmp_path, code) == ["1"]


@pytest.mark.parametrize(("file", "changes"), [("pri/kinds.py", True), ("cli/db.py", False)])
def test_stored_catalogue_is_keyed_on_the_code_that_builds_it(tmp_path, file, changes):
    source = Path(workbench.__file__).parent
    shutil.copytree(source, tmp_path / "workbench", ignore=shutil.ignore_patterns("__pycache__"))
    code = (
        "from workbench.plugin.source import source_hash; from workbench_plugins.pri_match import PriMatch;"
        "print(source_hash(PriMatch))"
    )
    before = python(tmp_path, code)
    edit(tmp_path / "workbench" / file, '"""\n\n', '"""\n\n# Edited.\n')
    assert (python(tmp_path, code) != before) == changes


def test_a_read_only_install_with_no_home_keeps_its_code_in_a_private_folder(tmp_path):
    (package := tmp_path / "radar").mkdir()
    for name, source in FILES.items():
        (package / name).write_text(source)
    package.chmod(0o555)
    code = "from radar.loop import run; print(run(10), len(run.stats.cache_hits))"

    def run():
        env = {"HOME": str(package), "TMPDIR": str(tmp_path), "PATH": os.environ["PATH"]}
        return unprivileged(sys.executable, "-c", code, cwd=tmp_path, env=env)

    assert [run().stdout, run().stdout] == ["11 0\n", "11 1\n"]
    next(tmp_path.glob("emitter-workbench-*")).chmod(0o777)  # Anyone could now have put code there.
    assert "Set NUMBA_CACHE_DIR" in run().stderr


def test_the_users_own_numba_functions_are_left_alone(caplog):
    import numba

    import workbench.compiled  # noqa: F401

    exec("def doubled(x): return 2 * x", typed := {})
    with caplog.at_level("INFO", "workbench"):
        assert (typed["doubled"].__module__, numba.njit(typed["doubled"])(2)) == (None, 4)
    assert "Compiling" not in caplog.text
