"""Opening what users name: a file, a compressed file, a pipe or standard input."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from workbench.errors import WorkbenchError

StrPath = str | os.PathLike[str]

STANDARD_STREAM = "-"
COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\xfd7zXZ\0": "lzma"}
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")
ZIP = b"PK\x03\x04"
HEAD_BYTES = 4096
PIECE_BYTES = 1 << 20
MEGABYTE = 10**6
LARGEST_ARCHIVE = 1000 * MEGABYTE  # An xlsx or npz file is unpacked in memory.
GREATEST_EXPANSION = 100  # Tables of pulses shrink 3 to 20 times,
ANY_EXPANSION_BYTES = 100 * MEGABYTE  # but a small one of equal intervals may shrink far more.


def name_of(path: StrPath) -> str:
    """What results and messages call a file: its name without its folder."""
    name = "stdin" if path == STANDARD_STREAM else Path(path).name or str(path)
    return os.fsencode(name).decode(errors="replace")


def is_same_file(source: StrPath, destination: StrPath) -> bool:
    """Whether writing the one would destroy the other, by whatever name or redirection it is read."""
    try:
        read = os.fstat(sys.stdin.fileno()) if source == STANDARD_STREAM else Path(source).expanduser().stat()
        return os.path.samestat(read, Path(destination).expanduser().stat())
    except OSError:
        return False


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Start the message of any problem inside with the name of the file."""
    try:
        yield
    except WorkbenchError as error:
        raise type(error)(f"{name}: {error}") from error
    except OSError as error:
        raise WorkbenchError(f"{name}: {error.strerror or error}.") from error


@contextmanager
def plain_file(path: StrPath, largest: int) -> Iterator[Path]:
    """An uncompressed file that can be read twice: the one named, or else a temporary copy."""
    with ExitStack() as stack:

        def copy(stream: IO[bytes], name: str, most: int) -> Path:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="workbench-")))
            return _copied(stream, folder / name, most)

        file = Path(path).expanduser()
        if path != STANDARD_STREAM and not file.exists():
            raise WorkbenchError(f"{os.fspath(path)}: no such file.")
        with naming(name_of(path)):
            if path == STANDARD_STREAM:
                file = copy(sys.stdin.buffer, "stdin", largest)
            elif not file.is_file():
                file = copy(stack.enter_context(file.open("rb")), file.name, largest)
            _refuse_size(file.stat().st_size, largest)
            most = min(largest, max(ANY_EXPANSION_BYTES, GREATEST_EXPANSION * file.stat().st_size))
            if module := next(
                (m for magic, m in COMPRESSIONS.items() if head_of(file).startswith(magic)), None
            ):
                name = file.stem if file.suffix.lower() in COMPRESSED_SUFFIXES else file.name
                with _unpacking(), import_module(module).open(file) as stream:
                    file = copy(stream, name, most)
            if head_of(file).startswith(ZIP):
                _refuse_size(_unzipped_bytes(file), min(most, LARGEST_ARCHIVE))
            if not file.stat().st_size:
                raise WorkbenchError("the file is empty.")
        yield file


def _copied(stream: IO[bytes], target: Path, most: int) -> Path:
    with target.open("wb") as file:
        while piece := stream.read(PIECE_BYTES):
            file.write(piece)
            _refuse_size(file.tell(), most)
    return target


def _refuse_size(size: int, most: int) -> None:
    if size > most:
        raise WorkbenchError(
            f"its contents are larger than the limit of {most // MEGABYTE:,} MB. "
            "Unpack it if it is compressed, or split it into smaller files."
        )


def _unzipped_bytes(path: Path) -> int:
    from zipfile import ZipFile

    with _unpacking(), ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except WorkbenchError:
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        raise WorkbenchError(f"it cannot be unpacked ({error}). Is it damaged, or cut short?") from error
