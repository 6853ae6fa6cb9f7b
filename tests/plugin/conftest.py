import sys
import tomllib

import pytest


@pytest.fixture
def install(tmp_path_factory, monkeypatch):
    """Makes a package's folder look installed, as `pip install -e` would, for the length of a test."""
    modules = []

    def install(folder):
        project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        points, site = project["entry-points"]["workbench"], tmp_path_factory.mktemp("site")
        record = site / f"{project['name'].replace('-', '_')}-{project['version']}.dist-info"
        record.mkdir()
        (record / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
        lines = [f"{name} = {module}" for name, module in points.items()]
        (record / "entry_points.txt").write_text("\n".join(["[workbench]", *lines]))
        monkeypatch.syspath_prepend(folder)
        monkeypatch.syspath_prepend(site)
        modules.extend(points.values())
        return site

    yield install
    for module in modules:
        sys.modules.pop(module, None)
