"""Naming the methods to compare."""

from collections.abc import Mapping, Sequence
from typing import Any

from workbench.errors import NotFoundError, WorkbenchError
from workbench.plugin.pipeline import Pipeline
from workbench.plugin.registry import Registry

FORM = "EXTRACTOR:CLASSIFIER or CLASSIFIER, and then any ,SETTING=VALUE"


def methods_of(registry: Registry, pairs: Sequence[str], settings: Mapping[str, Any]) -> dict[str, Pipeline]:
    """A pipeline for each pair. Each of `settings` goes to every pair that has it, and a pair's own wins."""
    parsed = {
        pair.removeprefix(":"): _parsed(pair) for pair in ([pairs] if isinstance(pairs, str) else pairs)
    }
    for extractor, classifier, own in parsed.values():
        Pipeline.choose(registry, extractor, classifier, own)  # So that only a setting can be at fault below.
    shared: dict[str, dict[str, Any]] = {name: {} for name in parsed}
    for key, value in settings.items():
        takers = [name for name, pair in parsed.items() if _takes(registry, *pair[:2], {key: value})]
        if not takers:
            raise WorkbenchError(f'None of these pairs takes "{key}={value}". See: workbench plugin list')
        for name in takers:
            shared[name][key] = value
    return {
        name: Pipeline.choose(registry, extractor, classifier, shared[name] | own)
        for name, (extractor, classifier, own) in parsed.items()
    }


def _parsed(pair: str) -> tuple[str, str, dict[str, str]]:
    plugins, *settings = (part.strip() for part in pair.split(","))
    extractor, _, classifier = plugins.rpartition(":")
    if not classifier or not all("=" in setting for setting in settings):
        raise WorkbenchError(f'"{pair}" is not a pair. Write {FORM}.')
    return extractor, classifier, dict(setting.split("=", 1) for setting in settings)


def _takes(registry: Registry, extractor: str, classifier: str, setting: Mapping[str, Any]) -> bool:
    try:
        Pipeline.choose(registry, extractor, classifier, setting)
    except NotFoundError:
        return False
    except WorkbenchError:
        pass  # It has the setting. The value is judged together with the others.
    return True
