"""What a keeper should know of a change that is allowed: likely slips, names alike, and new look-alikes."""

import logging
from collections.abc import Iterator, Sequence
from itertools import islice

from workbench.errors import WorkbenchError
from workbench.pri import Mode, parse_mode
from workbench.pri.ambiguity import clashes
from workbench.pri.slips import likely_slips
from workbench.records import Data
from workbench.store import Database, emitters, modes
from workbench.store.revising import Revision

log = logging.getLogger(__name__)
MOST_OF_A_KIND = 3

Named = tuple[str, Mode]
"""A mode, after its emitter's name."""


def warn_of(database: Database, revisions: Sequence[Revision], *, among_themselves: bool = True) -> None:
    """The revisions may be stored already, or be those of a dry run."""
    live = [each for each in revisions if each.action != "removed"]
    new: list[Named] = []
    rest: list[Named] = []
    for each in live:
        had = (
            [*map(_figures, each.before.definition["modes"])]
            if each.before and not each.before.removed
            else []
        )
        for mode, data in zip(each.emitter.modes, each.definition["modes"], strict=True):
            (rest if _figures(data) in had else new).append((each.emitter.name, mode))
    names = [each.emitter.name for each in live]
    if live and database.exists():
        with database.reading() as db:
            revised = {*names, *(each.before.id for each in revisions if each.before)}
            others = {id: name for id, name in emitters.live_names(db).items() if not {id, name} & revised}
            stored = [mode for mode in modes.live(db) if mode.emitter_id in others] if new else []
        rest += [(others[mode.emitter_id], parse_mode(mode.definition)) for mode in stored]
        names += others.values()
    christened = {
        each.emitter.name for each in live if not each.before or each.before.name != each.emitter.name
    }
    tell(f"{name} ({mode.name}): {slip}" for name, mode in new for slip in likely_slips(mode))
    tell(_names_alike(names, christened))
    try:
        tell(_look_alikes(new, rest, among_themselves), " See: workbench emitter ambiguities")
    except WorkbenchError as error:  # There are too many to list.
        log.warning("%s", error)


def _figures(mode: Data) -> Data:
    return {field: value for field, value in mode.items() if field not in ("name", "description")}


def _names_alike(names: Sequence[str], new: set[str]) -> Iterator[str]:
    spellings: dict[str, str] = {}
    for name in reversed(names):
        other = spellings.setdefault("".join(filter(str.isalnum, name.casefold())) or name, name)
        if other != name and name in new:
            yield f'"{name}" and "{other}" are two emitters. If they are one, run: workbench emitter merge'


def _look_alikes(new: Sequence[Named], rest: Sequence[Named], among_themselves: bool) -> Iterator[str]:
    own = [mode for _, mode in new]
    found = [(clash, rest) for clash in clashes(own, [mode for _, mode in rest])] if new and rest else []
    if among_themselves and len({name for name, _ in new}) > 1:
        found += [(clash, new) for clash in clashes(own)]
    for clash, others in found:
        (name, mode), (other, its_mode) = new[clash.first], others[clash.second]
        if name != other:
            yield f"{name} ({mode.name}) is ambiguous with {other} ({its_mode.name}). {clash.why}"


def tell(warnings: Iterator[str], advice: str = "") -> None:
    for warning in islice(warnings, MOST_OF_A_KIND):
        log.warning("%s", warning)
    if more := sum(1 for _ in warnings):
        log.warning("There are %d more such.%s", more, advice)
