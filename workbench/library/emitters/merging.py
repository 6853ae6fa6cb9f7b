"""The three-way merge of an emitter's definitions, for imports and for forms.

Two sides started from one base. What only one of them changed is taken, and what both changed differently is
a conflict. Each field, tag, attribute and mode is merged as a part of its own.
"""

from typing import Any, Literal, NamedTuple

from workbench.errors import WorkbenchError
from workbench.library.emitters.differences import (
    NOTHING,
    PRI_SETTINGS,
    Difference,
    earlier_names,
    text_of,
    timing_of,
)
from workbench.pri import parse_emitter
from workbench.records import Data
from workbench.text.wording import mode_text

Side = Literal["ours", "theirs"]


class Parts(dict[str, Any]):
    """Things that are merged one by one."""


class Merged(NamedTuple):
    definition: Data
    conflicts: list[Difference]
    """Each with our value first."""


def parts_of(definition: Data, base: Data | None = None) -> Parts:
    """Its modes go by the names that they had in `base`."""
    names = earlier_names(base["modes"] if base else [], definition["modes"])
    return Parts(
        definition,
        tags=Parts.fromkeys(definition.get("tags", ()), True),
        attributes=Parts(definition.get("attributes", {})),
        modes=Parts({names[mode["name"]]: _mode_parts(mode) for mode in definition["modes"]}),
    )


def merge(base: Parts, ours: Parts, theirs: Parts, winner: Side = "theirs") -> Merged:
    """Both sides' changes. The `winner` has its way in each conflict."""
    conflicts: list[Difference] = []

    def merged(path: tuple[str, ...], start: Any, own: Any, other: Any) -> Any:
        if other in (start, own):
            return own
        if own == start:
            return other
        if isinstance(own, Parts) and isinstance(other, Parts):
            start = start or {}
            found = {
                key: merged((*path, key), start.get(key), own.get(key), other.get(key)) for key in own | other
            }
            return Parts({key: value for key, value in found.items() if value is not None})
        conflicts.append(Difference(_label(path), _text(path, own), _text(path, other)))
        return own if winner == "ours" else other

    try:
        return Merged(parse_emitter(_definition(merged((), base, ours, theirs))).as_data(), conflicts)
    except WorkbenchError:  # Each side's modes are sound, but together they are not: two have one name, say.
        modes = (side["modes"] for side in (ours, theirs))
        conflict = Difference(
            "modes", *(" | ".join(_text(("modes", key), own[key]) for key in own) for own in modes)
        )
        same = {"modes": (ours if winner == "ours" else theirs)["modes"]}
        about = merge(base, Parts(ours | same), Parts(theirs | same), winner)
        return Merged(about.definition, [*about.conflicts, conflict])


def joined(ours: Data, theirs: Data) -> Data:
    """All that two definitions say about an emitter, apart from its name and modes."""

    def both(first: Data, second: Data, field: str, between: str) -> str:
        return between.join(dict.fromkeys(filter(None, (first.get(field), second.get(field)))))

    own, other = (each.get("attributes", {}) for each in (ours, theirs))
    return {field: both(ours, theirs, field, "\n") for field in ("description", "source")} | {
        "tags": list(dict.fromkeys([*ours.get("tags", ()), *theirs.get("tags", ())])),
        "attributes": {key: both(own, other, key, "; ") for key in own | other},
    }


def limited(parts: Parts, *to: Parts) -> Parts:
    """Those of the parts that any of the others has too. A PRI model comes with all of its settings."""
    kept = Parts()
    for key, value in parts.items():
        others = [each[key] for each in to if key in each]
        if others or (key in PRI_SETTINGS and "pri" in parts):
            kept[key] = limited(value, *others) if isinstance(value, Parts) else value
    return kept


def _mode_parts(mode: Data) -> Parts:
    settings = {field: value for field, value in mode["pri"].items() if field in PRI_SETTINGS}
    return Parts(mode | settings, pri=timing_of(mode))


def _mode(parts: Parts) -> Data:
    mode = dict(parts)
    settings = {field: mode.pop(field) for field in PRI_SETTINGS if field in mode}
    return mode | {"pri": mode["pri"] | settings}


def _definition(parts: Parts) -> Data:
    return parts | {"tags": list(parts["tags"]), "modes": [*map(_mode, parts["modes"].values())]}


def _label(path: tuple[str, ...]) -> str:
    match path:
        case ("modes" | "attributes" as kind, name, *field):
            return " ".join((f'{kind.removesuffix("s")} "{name}"', *field))
    return path[0]


def _text(path: tuple[str, ...], value: Any) -> str:
    if value is None:
        return NOTHING
    return (
        mode_text(_mode(value))
        if isinstance(value, Parts)
        else text_of("" if path[0] == "attributes" else path[-1], value)
    )
