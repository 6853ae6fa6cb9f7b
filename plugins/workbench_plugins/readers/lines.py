"""A text file as blocks of whole lines, so that one of any size is parsed in bounded memory."""

import codecs
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from workbench.errors import WorkbenchError

Parsed = TypeVar("Parsed")

BLOCK_BYTES = 8_000_000
LONGEST_LINE = 1_000_000
LONGEST_CELL = 100_000  # Of those that hold line breaks.


def blocks(path: Path) -> Iterator[bytes]:
    """The file in UTF-8, with a plain line feed after each line. No block ends inside a quoted cell."""
    rest = b""
    for piece in _utf8_pieces(path):
        text = rest + piece
        if b"\r" in text:  # One at the very end may be half of a Windows line end, so it waits.
            held = b"\r" if text.endswith(b"\r") else b""
            text = text.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\r", b"\n") + held
        _refuse_long_lines(text)
        end = _last_row_end(text)
        rest = text[end:]
        if end:
            yield text[:end]
    if rest := rest.rstrip(b"\r\0\x1a"):  # A logger that was cut off may leave padding.
        yield rest + b"\n"


def ahead(parsed: Iterator[Parsed]) -> Iterator[Parsed]:
    """The same blocks, each read and parsed while the caller works on the one before."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, parsed, None)
        while (block := coming.result()) is not None:
            coming = pool.submit(next, parsed, None)
            yield block


def _utf8_pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.peek(4)[:4])
        pieces = iter(lambda: file.read(BLOCK_BYTES), b"")
        yield from (
            pieces if encoding == "utf-8" else map(str.encode, codecs.iterdecode(pieces, encoding, "replace"))
        )


def _last_row_end(text: bytes) -> int:
    """After the last line that closes its quotation marks, if one is near. Else they are strays."""
    last = end = text.rfind(b"\n") + 1
    is_open = b'"' in text and text.count(b'"', 0, end) % 2
    while is_open and end and last - end < LONGEST_CELL:
        start = text.rfind(b"\n", 0, end - 1) + 1
        is_open, end = text.count(b'"', start, end) % 2 == 0, start
    return last if is_open else end


def _refuse_long_lines(text: bytes) -> None:
    start = 0
    while len(text) - start > LONGEST_LINE:
        start = text.rfind(b"\n", start, start + LONGEST_LINE + 1) + 1
        if not start:
            raise WorkbenchError(f"a line is longer than the limit of {LONGEST_LINE:,} bytes.")
