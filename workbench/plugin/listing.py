"""What `plugin list` says about a plugin."""

import ast
import inspect
import textwrap
from itertools import pairwise
from typing import Any

from pydantic_core import to_jsonable_python

from workbench.plugin.contracts import Plugin
from workbench.plugin.registry import Installed


def listing(found: Installed) -> dict[str, Any]:
    """`settings` holds each default, or None where there is none."""
    plugin = found.plugin
    defaults = {
        name: None if field.is_required() else field.get_default(call_default_factory=True)
        for name, field in plugin.model_fields.items()
    }
    return {
        "name": plugin.name,
        "kind": found.kind,
        "origin": found.package,
        "version": found.version,
        "summary": plugin.summary(),
        "learns_from": getattr(plugin, "learns_from", None),
        "settings": to_jsonable_python(defaults, fallback=repr),
        "descriptions": _descriptions(plugin),
        "presets": to_jsonable_python(dict(plugin.presets), fallback=repr),
    }


def _descriptions(plugin: type[Plugin]) -> dict[str, str]:
    # Pydantic can read these docstrings too, but does so on import, which every command would pay for.
    written: dict[str, str] = {}
    for base in reversed(plugin.__mro__):
        if issubclass(base, Plugin) and base.model_fields:
            written |= _attribute_docstrings(base)
    meanings = {name: field.description or written.get(name) for name, field in plugin.model_fields.items()}
    return {name: " ".join(meaning.split()) for name, meaning in meanings.items() if meaning}


def _attribute_docstrings(cls: type) -> dict[str, str]:
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(cls))).body[0]
    except (OSError, TypeError, SyntaxError):  # It was not defined in a source file of its own.
        return {}
    docstrings = {}
    for statements in pairwise(ast.iter_child_nodes(definition)):
        match statements:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                docstrings[name] = text
    return docstrings
