"""Writing a file so that it is either whole or untouched."""

import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from workbench.errors import WorkbenchError
from workbench.intake.files import STANDARD_STREAM, StrPath


def suffix_of(destination: StrPath, known: Collection[str]) -> str:
    """Which of the known suffixes the destination has. Standard output takes the first."""
    name = Path(destination).name.lower()
    for suffix in known:
        if destination == STANDARD_STREAM or name.endswith(suffix):
            return suffix
    raise WorkbenchError(f"{destination}: end the name with the format to write: {', '.join(known)}.")


@contextmanager
def replacing(destination: StrPath) -> Iterator[IO[bytes]]:
    """A file that takes the destination's place once it is complete. "-" is standard output."""
    if destination == STANDARD_STREAM:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    target = Path(destination).resolve()
    draft = target.with_name(f".{os.urandom(8).hex()}.part")
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise WorkbenchError(
                f"{destination}: this is not a file that may be written. Choose another name."
            )
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise WorkbenchError(f"{destination}: cannot be written: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()
