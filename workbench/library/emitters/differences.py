"""How two definitions of an emitter differ, in words."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from workbench.records import Data
from workbench.text.wording import group_text, mode_text, pri_text, values_text

NOTHING = "(none)"
PRI_SETTINGS = ("order", "jitter", "jitter_shape", "tolerance")
"""Each of these merges by itself. The rest of a PRI model, such as its levels and counts, is one part."""
WORDING: dict[str, Callable[[Any], str]] = {"pri": pri_text, "group": group_text}


class Difference(NamedTuple):
    what: str
    """Such as `mode "short" pw_us`."""
    first: str
    second: str


def timing_of(mode: Data) -> Data:
    return {field: value for field, value in mode["pri"].items() if field not in PRI_SETTINGS}


def earlier_names(old: list[Data], new: list[Data]) -> dict[str, str]:
    """For each new mode, the name of the old one that it is, or else its own.

    A mode is known by its name. One that has a new name, and the timing of one that has gone, was renamed.
    """
    names = {mode["name"]: mode["name"] for mode in new}
    gone = [mode for mode in old if mode["name"] not in names]
    known = {mode["name"] for mode in old}
    for mode in (mode for mode in new if gone and mode["name"] not in known):
        if alike := [each for each in gone if timing_of(each) == timing_of(mode)]:
            gone.remove(was := max(alike, key=lambda each: sum(mode.get(key) == each[key] for key in each)))
            names[mode["name"]] = was["name"]
    return names


def compared(first: Data, second: Data) -> Iterator[Difference]:
    """Each field that differs, and each mode that only one of the two has."""
    if first == second:
        return
    earlier = earlier_names(first["modes"], second["modes"])
    ours, theirs = ({mode["name"]: mode for mode in each["modes"]} for each in (first, second))
    theirs = {earlier[name]: mode for name, mode in theirs.items()}
    yield from _fields("", _about(first), _about(second))
    for name in ours | theirs:
        if name in ours and name in theirs:
            yield from _fields(f'mode "{name}" ', ours[name], theirs[name])
        else:
            texts = (mode_text(modes[name]) if name in modes else NOTHING for modes in (ours, theirs))
            yield Difference(f'mode "{name}"', *texts)


def differences(old: Data | None, new: Data) -> list[str]:
    """What changed, one line for each mode gained or lost and for each other field."""
    if old is None:
        return [f'mode "{mode["name"]}" added: {mode_text(mode)}' for mode in new["modes"]]
    return [_line(*each) for each in compared(old, new)]


def text_of(field: str, value: Any) -> str:
    return WORDING.get(field, values_text)(value) or NOTHING


def _line(what: str, old: str, new: str) -> str:
    if what.startswith('mode "') and what.endswith('"'):
        return f"{what} added: {new}" if old == NOTHING else f"{what} removed: {old}"
    return f"{what}: {old} → {new}"


def _about(definition: Data) -> Data:
    own = {field: value for field, value in definition.items() if field not in ("modes", "attributes")}
    return own | {f'attribute "{key}"': text for key, text in definition.get("attributes", {}).items()}


def _fields(owner: str, first: Data, second: Data) -> Iterator[Difference]:
    for field in first | second:
        if first.get(field) != second.get(field):
            yield Difference(
                owner + field, text_of(field, first.get(field)), text_of(field, second.get(field))
            )
