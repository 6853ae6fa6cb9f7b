import subprocess
import sys

import pytest

from workbench.plugin.registry import BUNDLED, Registry, instantiate
from workbench.plugin.testing import assert_conforms

REGISTRY = Registry()
PLUGINS = {found.plugin.name: found.plugin for found in REGISTRY if found.package == BUNDLED}
QUICKER = {"lstm": {"steps": 30}}
HEAVY = {"h5py", "matplotlib", "numba", "polars", "scipy", "sklearn", "sqlalchemy", "torch", "yaml"}


def test_every_bundled_plugin_loads():
    assert REGISTRY.problems == []
    assert set(PLUGINS) >= {"mean-shift", "histogram", "statistics", "csv", "tracks"}
    assert set(PLUGINS) >= {"pri-match", "interval-tree", "svm", "local-learning", "lstm"}


@pytest.mark.parametrize("name", PLUGINS)
def test_a_bundled_plugin_conforms(name):
    if name == "lstm":
        pytest.importorskip("torch")
    assert_conforms(instantiate(PLUGINS[name], QUICKER.get(name, {})))


@pytest.mark.parametrize("name", ["mean-shift", "histogram", "statistics"])
def test_an_extractor_conforms_with_rf_and_pw(name):
    assert_conforms(PLUGINS[name](rf=True, pw=True))


def test_the_csv_reader_conforms_on_a_file(tmp_path):
    (tmp_path / "pulses.csv").write_text("toa_us,rf_mhz\n0,2800\n1000,2801\n")
    assert_conforms(PLUGINS["csv"], [tmp_path / "pulses.csv"])


def test_listing_plugins_imports_nothing_heavy(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "workbench", "plugin", "list"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pluggy" in imported
    assert not imported & HEAVY
    assert not any(tmp_path.iterdir())
