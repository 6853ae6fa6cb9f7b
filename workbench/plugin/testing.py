"""The conformance checks, for a plugin's own tests."""

from collections.abc import Sequence
from pathlib import Path

from workbench.plugin.conformance import check_plugin
from workbench.plugin.contracts import Plugin


def assert_conforms(plugin: Plugin | type[Plugin], examples: Sequence[Path | str] = ()) -> None:
    """Fail, with a line for each check that the plugin does not pass. `examples` are files for a reader."""
    __tracebackhide__ = True  # Makes pytest show the caller's line, and not this one.
    failed = [result for result in check_plugin(plugin, examples) if not result.passed]
    if failed:
        raise AssertionError("\n".join(f"{result.check}: {result.detail}" for result in failed))
