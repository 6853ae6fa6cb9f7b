"""Writing a new plugin package that already works, for its author to change."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from workbench.errors import WorkbenchError, no_such
from workbench.plugin.registry import KINDS, NAME, NAME_RULE, Registry

OWN_PACKAGES = ("workbench_plugins", "workbench_migrations")


def new_plugin(name: str, kind: str, folder: Path | str = ".") -> Path:
    """Write an installable package, with a test, into a new folder `folder/name`. Return that folder."""
    if kind not in KINDS:
        raise no_such("kind of plugin", kind, KINDS)
    if not NAME.fullmatch(name):
        raise WorkbenchError(f'"{name}" cannot name a plugin. Use {NAME_RULE}.')
    words = re.split("[-_]", name)
    module, root = "_".join(["workbench", *words]).lower(), Path(folder, name)
    if module in OWN_PACKAGES or any(found.plugin.name == name for found in Registry()):
        raise WorkbenchError(f'The name "{name}" is taken. Choose another.')
    if root.exists() and not (root.is_dir() and not any(root.iterdir())):
        raise WorkbenchError(f"{root} already exists. Choose another name or folder.")

    fields = {"name": name, "kind": kind, "module": module, "cls": "".join(map(str.title, [*words, kind]))}
    layout = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"{module}.py": f"{kind}.py",
        f"tests/test_{module}.py": "test_reader.py" if kind == "reader" else "test.py",
    }
    try:
        (root / "tests").mkdir(parents=True)
        for target, source in layout.items():
            template = Template((files(__name__) / "templates" / f"{source}.in").read_text("utf-8"))
            (root / target).write_text(template.substitute(fields), "utf-8")
    except OSError as error:
        raise WorkbenchError(f"{root}: {error.strerror}. Choose another folder.") from None
    return root
