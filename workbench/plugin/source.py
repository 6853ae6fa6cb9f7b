"""A hash of a plugin's source, so that what an edited plugin computed earlier is never used again."""

import sys
import uuid
from functools import cache
from hashlib import sha256
from pathlib import Path

from workbench.plugin.contracts import Plugin


@cache  # A running program keeps the code that it imported, whatever happens to the files later.
def source_hash(plugin: type[Plugin]) -> str:
    """Covers each package that the class or a base of it comes from, as its helpers may be anywhere."""
    digest = sha256(plugin.__qualname__.encode())
    homes = {base.__module__.partition(".")[0] for base in plugin.__mro__ if issubclass(base, Plugin)}
    for home in sorted(homes - {"workbench"}):
        files = [] if "<locals>" in plugin.__qualname__ else _files(home)
        for content in [file.read_bytes() for file in files] or [
            uuid.uuid4().bytes
        ]:  # No file: trust nothing.
            digest.update(sha256(content).digest())
    return digest.hexdigest()[:32]


def _files(top_module: str) -> list[Path]:
    module = sys.modules.get(top_module)
    if folders := getattr(module, "__path__", None):
        return sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
    file = getattr(module, "__file__", None)
    return [Path(file)] if file and Path(file).is_file() else []
