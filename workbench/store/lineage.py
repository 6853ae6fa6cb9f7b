"""The marks by which any library knows a state of an emitter again, and which states it came from.

A mark such as `3-9f2c1ab` is a count of changes and a hash of the definition. So a value that was changed and
changed back has a new mark. A lineage is a state's own mark and then those of its ancestors. An export
writes it as `revision`.
"""

import json
import re
from collections.abc import Iterable
from hashlib import sha256
from secrets import token_hex
from typing import Any

from workbench.records import Data

LONGEST_LINEAGE = 8  # Libraries that are further apart have a common start only in a path's last import.
MARK = re.compile(
    r"\b(?:(\d{1,9})-|r)([0-9a-f]{7}(?:\.[0-9a-f]{4})?)"
)  # Releases up to 0.2 wrote an r and the hash alone.


def digest(data: Any) -> str:
    return sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def marks_in(lineage: str | None) -> list[str]:
    return [f"{count or 0}-{content}" for count, content in MARK.findall(lineage or "")]


def parts_of(mark: str) -> tuple[int, str]:
    """Its count and its hash."""
    count, _, content = mark.partition("-")
    return int(count), content.partition(".")[0]


def is_mark_of(mark: str, definition: Data) -> bool:
    return parts_of(mark)[1] == digest(definition)[:7]


def lineage_of(definition: Data, parents: Iterable[str | None], *, is_edit: bool = False) -> str:
    """The lineage of a definition that was made from states with these lineages.

    An edit's mark ends at random: two libraries that happen to make the same edit have not exchanged it.
    A mark with no count, as release 0.2 wrote, may be of any state. So the next one ends with the start of
    its hash, or it would pass for the emitter's first state whenever it has that definition again.
    """
    marks = list(dict.fromkeys(mark for parent in parents for mark in marks_in(parent)))
    marks.sort(key=lambda mark: -parts_of(mark)[0])
    count, latest = parts_of(marks[0]) if marks else (0, "")
    if (content := digest(definition)[:7]) != latest:
        ending = token_hex(2) if is_edit else "" if count else latest[:4]
        marks.insert(0, f"{count + 1}-{content}" + (ending and f".{ending}"))
    return " ".join(marks[:LONGEST_LINEAGE])
