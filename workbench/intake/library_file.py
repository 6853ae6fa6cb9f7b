"""Library files: emitters and their modes in YAML, JSON or a spreadsheet."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError
from workbench.intake.destination import replacing, suffix_of
from workbench.intake.files import MEGABYTE, ZIP, StrPath, name_of, naming, plain_file
from workbench.pri import Emitter, parse_emitter

log = logging.getLogger(__name__)

LARGEST_FILE = 64 * MEGABYTE  # About 200,000 emitters.
SUFFIXES = (".yaml", ".yml", ".json", ".csv", ".tsv")
TABLE_SUFFIXES = (".csv", ".tsv")
INNER_FIELDS = ("modes", "tags", "pri", "rf_mhz", "pw_us")

Located = tuple[str, Any]
"""Where in the file an emitter is, for messages, and its fields."""


@dataclass(frozen=True)
class Entry:
    emitter: Emitter
    revision: str | None = None
    """Whatever the exporter wrote to know this state of the emitter again."""


def read_emitters(path: StrPath) -> list[Entry]:
    """Every emitter of a library file, or an error that names the emitter and the field at fault."""
    with plain_file(path, LARGEST_FILE) as file, naming(name_of(path)):
        entries = [_entry(where, data) for where, data in _located_emitters(file)]
        for name, count in Counter(entry.emitter.name for entry in entries).items():
            if count > 1:
                raise WorkbenchError(f'duplicate emitter "{name}": list it once, with all of its modes.')
        return entries


def write_emitters(path: StrPath, entries: Iterable[Entry]) -> None:
    """Write a library file in the format of the path's suffix. "-" is YAML on standard output."""
    suffix = suffix_of(path, SUFFIXES)
    emitters = [e.emitter.as_data() | ({"revision": e.revision} if e.revision else {}) for e in entries]
    if suffix == ".json":
        text = json.dumps({"emitters": emitters}, indent=2, ensure_ascii=False) + "\n"
    elif suffix in TABLE_SUFFIXES:
        from workbench.intake.library_table import table_text

        text = table_text(emitters, "\t" if suffix == ".tsv" else ",")
    else:
        from workbench.intake.library_yaml import yaml_text

        text = yaml_text({"emitters": emitters})
    with replacing(path) as file:
        file.write(text.encode())


def _located_emitters(file: Path) -> Iterable[Located]:
    data, suffix = file.read_bytes(), file.suffix.lower()
    if data.startswith(ZIP):
        from workbench.intake.library_table import workbook_emitters

        return workbook_emitters(data)
    text = _decoded(data)
    suffix = suffix if suffix in SUFFIXES else _apparent_suffix(text)
    if suffix in TABLE_SUFFIXES:
        from workbench.intake.library_table import table_emitters

        return table_emitters(text)
    if suffix == ".json":
        return _listed(_json_data(text))
    from workbench.intake.library_yaml import yaml_data

    return _listed(yaml_data(text))


def _decoded(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise WorkbenchError(f"line {line} is not UTF-8 text. Save the file as UTF-8.") from None


def _apparent_suffix(text: str) -> str:
    if text.lstrip().startswith(("{", "[")):
        return ".json"
    return ".yaml" if "emitters:" in text or "name:" in text else ".csv"


def _json_data(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_json_object)
    except json.JSONDecodeError as error:
        where, found = f"line {error.lineno}, column {error.colno}", text[error.pos : error.pos + 20]
        raise WorkbenchError(f"{where} is not valid JSON: {error.msg}, at {found!r}.") from None
    except RecursionError:
        raise WorkbenchError("it is nested more deeply than any library file.") from None
    except ValueError:
        raise WorkbenchError("a number has too many digits.") from None


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        owner = f" in {fields['name']!r:.60}" if "name" in fields else ""
        raise WorkbenchError(f"duplicate key {key!r:.60}{owner}. Keep one of the two.")
    return fields


def _listed(document: Any) -> Iterator[Located]:
    if isinstance(document, dict) and "emitters" in document:
        for key in document.keys() - {"emitters"}:
            if key in INNER_FIELDS:
                raise WorkbenchError(f'"{key}" stands outside the list of emitters. Check its indentation.')
            log.warning("Only the emitters of a library file are read, so %.60r is ignored.", key)
        document = document["emitters"] or []
    if not isinstance(document, list):
        raise WorkbenchError('it is not a library file, which holds a list named "emitters".')
    for place, data in enumerate(document, 1):
        name = data.get("name") if isinstance(data, dict) else None
        named = isinstance(name, str) and name.strip() and name.isprintable()
        yield f'emitter "{name:.60}"' if named else f"emitter {place}", data


def _entry(where: str, data: Any) -> Entry:
    if not isinstance(data, dict):
        raise WorkbenchError(f"{where}: it must have fields, such as name and modes.")
    revision = data.get("revision")
    fields = {key: value for key, value in data.items() if key != "revision"}
    if not isinstance(revision, str | int | None):
        raise WorkbenchError(f"{where}: revision: must be text, as it was exported.")
    return Entry(parse_emitter(fields, where), None if revision in (None, "") else str(revision))
