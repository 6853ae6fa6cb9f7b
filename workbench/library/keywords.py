"""Python's methods take the command line's spellings too."""

from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from workbench.errors import WorkbenchError, no_such

if TYPE_CHECKING:
    from workbench.intake.intercepts import Layout

SPELLINGS = {"column": "columns", "unit": "units", "set": "settings", "toa_error": "toa_error_us"}


def in_python_spelling(
    options: Mapping[str, Any], more: Mapping[str, str] = {}, beside: Mapping[str, Any] = {}
) -> dict[str, Any]:
    """These options and those `beside` them, each under one name, and without those that are None."""
    spellings, found = {**SPELLINGS, **more}, {}
    for name, value in (*beside.items(), *options.items()):
        if value is not None:
            if (own := spellings.get(name, name)) in found:
                raise WorkbenchError(f'"{own}" is given twice. Leave one out.')
            found[own] = value
    return found


def layout_of(reading: Mapping[str, Any]) -> "Layout":
    """What a method's keywords say of its source."""
    from workbench.intake.intercepts import Layout

    options, known = in_python_spelling(reading), [field.name for field in fields(Layout) if field.repr]
    for name in options.keys() - known:
        raise no_such("option", name, known)
    return Layout(**options)
