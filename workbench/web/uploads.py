"""Files that were sent to the server. They are kept while a person says how to read them."""

import re
import shutil
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from secrets import token_urlsafe
from tempfile import TemporaryDirectory

from fastapi import UploadFile

from workbench.errors import NotFoundError
from workbench.records import Recognition
from workbench.web.fields import Recognizing
from workbench.web.jobs import Job
from workbench.web.messages import Problem

NAMELESS = "upload"
# A name may say what a file holds, as night.zip and g001_433.92M_250k.cu8 do. So most of it is kept.
ODD_CHARACTER = re.compile(r"^\W|[^\w .,+()-]")
LONGEST_NAME = 255  # Bytes, as file systems allow.
KEPT_S, MOST_KEPT = 2 * 3600, 10


@dataclass
class Sent:
    path: Path
    source: str
    """Its name, as it was sent."""
    form: Recognizing = field(default_factory=Recognizing)
    problem: Problem | None = None
    summary: str | None = None
    """What was found, once it has been recognised."""
    run: int | None = None
    unsaved: list[Recognition] = field(default_factory=list)


class Batch:
    """Files that were sent together. They share a folder, as one may be read with another."""

    def __init__(self, uploads: Iterable[UploadFile]) -> None:
        self.key, self.used_s = token_urlsafe(), time.monotonic()
        self.job: Job | None = None
        self._folder = TemporaryDirectory(prefix="workbench-")
        self.files = [self._keep(upload) for upload in uploads]

    @property
    def waiting(self) -> list[Sent]:
        return [each for each in self.files if each.summary is None]

    @property
    def busy(self) -> bool:
        return bool(self.job and not self.job.finished.is_set())

    def close(self) -> None:
        self._folder.cleanup()

    def _keep(self, upload: UploadFile) -> Sent:
        source = PureWindowsPath(upload.filename or "").name or NAMELESS  # It knows both kinds of slash.
        path = Path(self._folder.name, _file_name(source))
        if path.exists():
            path = path.parent / token_urlsafe() / path.name
            path.parent.mkdir()
        with path.open("wb") as copy:
            shutil.copyfileobj(upload.file, copy)
        return Sent(path, source)


def _file_name(source: str) -> str:
    """A name that is too long loses whole words from its start, so that 2800MHz never becomes 800MHz."""
    name = ODD_CHARACTER.sub("_", source[-2 * LONGEST_NAME :])
    while len(name.encode()) > LONGEST_NAME:
        name = re.sub(r"^(.[^ _-]*[ _-]|.)", "", name)
    return ODD_CHARACTER.sub("_", name)


class Uploads:
    """The latest batches, by key."""

    def __init__(self) -> None:
        self._batches: dict[str, Batch] = {}

    def add(self, uploads: Iterable[UploadFile]) -> Batch:
        idle = sorted((each for each in [*self._batches.values()] if not each.busy), key=lambda b: -b.used_s)
        for age, old in enumerate(idle, 1):
            if age >= MOST_KEPT or time.monotonic() - old.used_s > KEPT_S:
                self.discard(old.key)
        batch = Batch(uploads)
        self._batches[batch.key] = batch
        return batch

    def discard(self, key: str) -> None:
        if batch := self._batches.pop(key, None):
            batch.close()

    def close(self) -> None:
        for key in [*self._batches]:
            self.discard(key)

    def __getitem__(self, key: str) -> Batch:
        if not (batch := self._batches.get(key)):
            raise NotFoundError("The server no longer has those files. Send them again.")
        batch.used_s = time.monotonic()
        return batch
