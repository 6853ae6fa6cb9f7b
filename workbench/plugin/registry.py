"""Finding the installed plugins. One that is broken is named, and the rest keep working."""

import logging
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any, TypeVar, cast

import pluggy
from pydantic import ValidationError

from workbench.errors import WorkbenchError, in_one_line, invalid, no_such
from workbench.plugin import hooks
from workbench.plugin.contracts import Classifier, Deinterleaver, Detector, Extractor, Plugin, Reader

log = logging.getLogger(__name__)

Kind = TypeVar("Kind", bound=Plugin)
KINDS: dict[str, type[Plugin]] = {
    "reader": Reader,
    "detector": Detector,
    "deinterleaver": Deinterleaver,
    "extractor": Extractor,
    "classifier": Classifier,
}
BUNDLED, OWN = "emitter-workbench", "this program"
NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")  # A dot or colon would split a setting or pair.
NAME_RULE = "a ClassVar[str] of letters and digits that starts with a letter, with - between words"


@dataclass(frozen=True)
class Installed:
    """A plugin class, and the package that it came from."""

    kind: str
    plugin: type[Plugin]
    package: str
    version: str


class Registry:
    """The plugins of every installed package, by name. Names are shared by all five kinds."""

    def __init__(self) -> None:
        self.problems: list[str] = []
        self.when_replaced: list[Callable[[], object]] = []
        """Called when a plugin gives way to a new class, so that nothing made by the old one is kept."""
        self._installed: dict[str, Installed] = {}
        # pluggy's own loader stops at the first broken package, and hides duplicate names.
        points = [(*_package(point.dist), point) for point in entry_points(group=hooks.PROJECT)]
        for package, version, point in sorted(points, key=lambda found: (found[0] != BUNDLED, found[0])):
            try:
                with redirect_stdout(sys.stderr):  # What a plugin prints is no part of the results.
                    self.register(point.load(), package, version)
            except (Exception, SystemExit) as error:
                self._report(f'Plugin "{point.name}" of {package} failed to load: {in_one_line(error)}')

    def register(self, module: object, package: str = OWN, version: str = "") -> None:
        """Add a plugin class, or those that the hooks of a module or of any object return.

        One of this program's own with the same name gives way, as when a notebook's cell is run again.
        """
        for kind, plugin in _offered_by(module):
            self._add(Installed(kind, plugin, package, version))

    def name_of(self, plugin: "str | type[Plugin]") -> str:
        """The name by which to find a plugin. A class is registered first."""
        if isinstance(plugin, str):
            return plugin
        if not (isinstance(plugin, type) and issubclass(plugin, tuple(KINDS.values()))):
            raise WorkbenchError(f"{plugin!r:.80} is neither the name of a plugin nor its class.")
        if not has_valid_name(plugin):
            raise WorkbenchError(f"{plugin.__name__} needs a name: {NAME_RULE}.")
        if (known := self._installed.get(plugin.name)) is None or known.package == OWN:
            self.register(plugin)
        elif known.plugin is not plugin:
            raise WorkbenchError(
                f'{known.package} has a plugin named "{plugin.name}". Give yours another name.'
            )
        return plugin.name

    def __iter__(self) -> Iterator[Installed]:
        return iter(self._installed.values())

    def find(self, name: str, kind: type[Plugin] = Plugin) -> Installed:
        """The plugin of this name and kind."""
        choices = {found.plugin.name: found for found in self if issubclass(found.plugin, kind)}
        if name not in choices:
            raise no_such(kind.__name__.lower(), name, choices)
        return choices[name]

    def create(self, kind: type[Kind], name: str, settings: Mapping[str, Any] | None = None) -> Kind:
        """The named plugin with these settings, which may be given as text."""
        plugin = cast(type[Kind], self.find(name, kind).plugin)
        for setting in settings or {}:
            if setting not in plugin.model_fields:
                raise no_such(f"setting of {name}", setting, plugin.model_fields)
        return instantiate(plugin, settings or {})

    def _add(self, found: Installed) -> None:
        base, plugin = KINDS[found.kind], found.plugin
        if not (isinstance(plugin, type) and issubclass(plugin, base)):
            self._report(f"{found.package} offers {plugin!r}, which is not a subclass of {base.__name__}.")
        elif not has_valid_name(plugin):
            self._report(f"{plugin.__name__} of {found.package} is ignored: its name must be {NAME_RULE}.")
        elif (first := self._installed.setdefault(plugin.name, found)).plugin is plugin:
            return
        elif first.package == found.package == OWN:
            self._installed[plugin.name] = found
            for forget in self.when_replaced:
                forget()
        else:
            self._report(
                f'Plugin "{plugin.name}" of {found.package} is ignored: {first.package} has that name.'
            )

    def _report(self, problem: str) -> None:
        self.problems.append(problem)
        log.warning(problem)


def _offered_by(source: object) -> list[tuple[str, Any]]:
    """Each plugin class, after its kind."""
    if isinstance(source, Plugin):
        raise WorkbenchError(
            f"Register the class {type(source).__name__}, and give its settings where it is used."
        )
    if isinstance(source, type):
        if kinds := [(kind, source) for kind, base in KINDS.items() if issubclass(source, base)]:
            return kinds
        source = source() if any(name.startswith("workbench_") for name in dir(source)) else source
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(source)
    manager.check_pending()
    if not manager.get_hookcallers(source):
        raise WorkbenchError(f"{source!r:.80} is no plugin class, and has no hook that is marked @hookimpl.")
    calls = {kind: getattr(manager.hook, f"workbench_{kind}s") for kind in KINDS}
    return [(kind, plugin) for kind, call in calls.items() for plugins in call() for plugin in plugins]


def has_valid_name(plugin: type[Plugin]) -> bool:
    name = getattr(plugin, "name", None)
    return isinstance(name, str) and NAME.fullmatch(name) is not None


def instantiate(plugin: type[Kind], settings: Mapping[str, Any]) -> Kind:
    """The plugin with these settings, or an error that names it and the setting at fault."""
    name = getattr(plugin, "name", plugin.__name__)
    try:
        created = plugin.model_validate(settings)
        created.model_dump_json()  # A model's settings are stored as JSON.
        return created
    except ValidationError as error:
        raise invalid(name, error) from None
    except Exception as error:
        raise WorkbenchError(f'Plugin "{name}" has faulty settings: {in_one_line(error)}') from error


@cache
def _package(distribution: Any) -> tuple[str, str]:
    metadata = distribution.metadata  # Parsed afresh at each use, README and all.
    return metadata["Name"], metadata["Version"]
