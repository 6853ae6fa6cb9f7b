"""YAML whose values stay as typed: `no` and `007` can be names, and `1e3` a number, as each field needs."""

from collections.abc import Iterator
from typing import Any

import yaml

from workbench.errors import WorkbenchError

DEEPEST_NESTING = 32  # A library file needs 8.
MOST_ALIASED_VALUES = 1_000_000  # Aliases of aliases can stand for billions of values in a few lines.
NULLS = ("", "~", "null", "Null", "NULL")
MERGE_KEY = "<<"
LINE_WIDTH = 110


def yaml_text(data: Any) -> str:
    return yaml.dump(
        data,
        Dumper=yaml.CSafeDumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=LINE_WIDTH,
    )


def yaml_data(text: str) -> Any:
    """The document as dicts, lists, text and None."""
    try:
        return _Builder(yaml.parse(text.replace("\xa0", " "), yaml.CSafeLoader)).document()
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        line = "".join(text.splitlines()[number : number + 1])
        problem = "indent with spaces, not tabs" if line.lstrip(" ").startswith("\t") else error.problem
        raise WorkbenchError(f"line {number + 1} is not valid YAML: {problem}, in {line!r:.60}.") from None
    except yaml.YAMLError as error:
        raise WorkbenchError(f"it is not valid YAML: {str(error).splitlines()[0]}.") from None


class _Builder:
    """Builds values from the parser's events, so that a limit stops the parser where it is passed."""

    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = self._aliased = 0

    def document(self) -> Any:
        documents = [
            self._value(next(self._events), 0)
            for event in self._events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        filled = [document for document in documents if document is not None]
        if len(filled) > 1:
            raise WorkbenchError(
                'it holds several documents. Remove each "---" and make one list of emitters.'
            )
        return filled[0] if filled else None

    def _value(self, event: Any, depth: int, as_typed: bool = False) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if depth > DEEPEST_NESTING:
            raise _fault(event, f"it is nested more deeply than the limit of {DEEPEST_NESTING} levels")
        before = self._values
        self._values += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = None if event.value in NULLS and not event.style and not as_typed else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1, as_typed) for item in self._until(yaml.SequenceEndEvent)]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for event in self._until(yaml.MappingEndEvent):
            key = self._value(event, depth, as_typed=True)
            if not isinstance(key, str):
                raise _fault(event, "a key must be a plain word")
            if key in fields:
                raise _fault(event, f"duplicate key {key!r:.60}. Keep one of the two")
            fields[key] = value = self._value(next(self._events), depth, as_typed=key == "name")
            if key == MERGE_KEY and not all(isinstance(part, dict) for part in _parts(value)):
                raise _fault(event, f"{MERGE_KEY} must be followed by fields, or by an alias of some")
        for merged in _parts(fields.pop(MERGE_KEY, [])):
            fields = merged | fields
        return fields

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise _fault(event, f"the alias *{event.anchor:.60} has no anchor above it")
        value, size = self._anchors[event.anchor]
        self._values += size
        self._aliased += size
        if self._aliased > MOST_ALIASED_VALUES:
            raise _fault(
                event, f"its aliases stand for more than the limit of {MOST_ALIASED_VALUES:,} values"
            )
        return value

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self._events), end):
            yield event


def _parts(merged: Any) -> list[Any]:
    return merged if isinstance(merged, list) else [merged]


def _fault(event: Any, complaint: str) -> WorkbenchError:
    return WorkbenchError(f"line {event.start_mark.line + 1}: {complaint}.")
