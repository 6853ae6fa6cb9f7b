"""A digest of a module's source and of all that it imports, so that nothing made by older code is reused."""

import re
import sys
import uuid
from collections.abc import Callable, Iterator
from functools import cache
from hashlib import sha256
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType

# Imports inside functions count too. Parsing every file would add a tenth of a second to each command.
IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|.*)", re.MULTILINE)


Source = tuple[bytes, list[str]]
"""A module's text, and the names in its imports that may be modules."""


@cache  # A running program keeps the code that it imported, whatever happens to the files later.
def fingerprint(module: ModuleType) -> str:
    """Follows imports within the module's own package and the workbench, but not into other libraries."""
    homes = {module.__name__.partition(".")[0], "workbench"}
    sources = sources_of([module.__name__], homes.__contains__)
    if module.__name__ not in sources:  # Typed at a prompt, so nothing made earlier can be trusted.
        return uuid.uuid4().hex
    return digest_of(sources)


def sources_of(modules: list[str], is_followed: Callable[[str], bool]) -> dict[str, bytes]:
    """The source of these modules and of all that they import, within the top-level packages to follow."""
    sources: dict[str, bytes] = {}
    waiting = list(modules)
    while waiting:
        top = (name := waiting.pop()).partition(".")[0]
        read = _read_once if top == "workbench" else _read
        if name not in sources and is_followed(top) and (source := read(name)):
            sources[name], imported = source
            waiting += imported
    return sources


def _read(name: str) -> Source | None:
    if not (file := file_of(name)):
        return None
    text, package = file.read_bytes(), name if file.stem == "__init__" else name.rpartition(".")[0]
    return text, list(_imported(text.decode("latin-1"), package))


_read_once = cache(_read)  # Every kernel imports much the same modules. A user's own may be edited meanwhile.


def digest_of(sources: dict[str, bytes]) -> str:
    return sha256(b"".join(sha256(sources[name]).digest() for name in sorted(sources))).hexdigest()[:32]


def _imported(source: str, package: str) -> Iterator[str]:
    """The names that may be modules. In `from a import b`, that is both `a` and `a.b`."""
    for origin, names in IMPORT.findall(source):
        parent = resolve_name(origin, package) if package and origin else origin
        yield parent
        yield from (f"{parent}.{name}".lstrip(".") for name in re.findall(r"[\w.]+", names))


def file_of(name: str) -> Path | None:
    """Found without importing it, since a late import is late for a reason."""
    top, *parts = name.split(".")
    origin, folders = home_of(top)
    stems = [Path(folder, *parts) for folder in folders]
    files = [file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py"))]
    return next((file for file in (files if parts else [Path(origin)]) if file.is_file()), None)


def home_of(top: str) -> tuple[str, list[str]]:
    """The file of a top-level module, and its folders if it is a package. Either may be empty."""
    if module := sys.modules.get(top):
        return getattr(module, "__file__", None) or "", list(getattr(module, "__path__", ()))
    spec = find_spec(top) if top else None
    return (spec.origin or "", list(spec.submodule_search_locations or ())) if spec else ("", [])
