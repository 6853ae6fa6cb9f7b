"""A text file as blocks of whole lines, so that one of any size is parsed in bounded memory."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from workbench.errors import WorkbenchError

BLOCK_CHARACTERS = 8 << 20
LONGEST_LINE = 1 << 20


def open_text(path: Path) -> TextIO:
    """The file as text, whatever its byte-order mark and its line ends."""
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    return path.open(encoding=encoding, errors="replace")


def blocks(file: TextIO, size: int | None = None) -> Iterator[str]:
    """The rest of the file. No block ends inside a line, or inside a quoted cell."""
    while block := file.read(size or BLOCK_CHARACTERS):
        block += file.readline(LONGEST_LINE + 1)
        if '"' in block and block.count('"') % 2:
            block += _rest_of_cell(file)
        _refuse_long_lines(block)
        yield block


def _rest_of_cell(file: TextIO) -> str:
    rest = ""
    while len(rest) < LONGEST_LINE and (line := file.readline(LONGEST_LINE + 1)):
        rest += line
        if line.count('"') % 2:
            break
    return rest


def _refuse_long_lines(block: str) -> None:
    start = 0
    while len(block) - start > LONGEST_LINE:
        start = block.rfind("\n", start, start + LONGEST_LINE + 1) + 1
        if not start:
            raise WorkbenchError(f"a line is longer than the limit of {LONGEST_LINE:,} characters.")
