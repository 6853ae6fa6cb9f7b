"""How checks are written and run, and those that apply to every kind of plugin."""

import json
from dataclasses import dataclass
from typing import Any

from workbench.errors import WorkbenchError
from workbench.plugin.contracts import Plugin
from workbench.plugin.pipeline import blaming
from workbench.plugin.registry import NAME_RULE, has_valid_name, instantiate

PREFIX = "check_"

# Matrix products round differently in batches of different sizes, and some plugins work in float32.
CLOSE: dict[str, Any] = {"rtol": 1e-4, "atol": 1e-4, "equal_nan": True}


@dataclass(frozen=True)
class CheckResult:
    check: str
    passed: bool
    detail: str
    """What held, or what went wrong."""


def expect(holds: object, complaint: str) -> None:
    if not holds:
        raise WorkbenchError(complaint)


class Checks:
    """Each `check_` method is a check. It fails by raising, and its docstring says what it demands."""

    def __init__(self, plugin: Plugin) -> None:
        self.plugin = plugin

    @classmethod
    def names(cls) -> list[str]:
        """The checks, the most general first."""
        methods = dict.fromkeys(name for base in reversed(cls.__mro__) for name in vars(base))
        return [name.removeprefix(PREFIX).replace("_", " ") for name in methods if name.startswith(PREFIX)]

    def run(self) -> list[CheckResult]:
        return [self.run_one(name) for name in self.names()]

    def run_one(self, name: str) -> CheckResult:
        check = getattr(self, PREFIX + name.replace(" ", "_"))
        try:
            with blaming(self.plugin):
                check()
        except WorkbenchError as error:
            return CheckResult(name, False, str(error))
        return CheckResult(name, True, check.__doc__)

    def check_name_and_summary(self) -> None:
        """It has a name that can be typed, and a docstring."""
        expect(has_valid_name(type(self.plugin)), f"Its name must be {NAME_RULE}.")
        expect(self.plugin.summary(), "Give it a docstring: the first line is its summary.")

    def check_settings(self) -> None:
        """Its settings can be stored as JSON, and its presets are valid."""
        stored = json.loads(self.plugin.model_dump_json())
        restored = instantiate(type(self.plugin), stored)
        expect(restored.model_dump() == self.plugin.model_dump(), "They change when stored.")
        for preset in self.plugin.presets.values():
            instantiate(type(self.plugin), stored | dict(preset))
