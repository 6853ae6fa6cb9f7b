"""Recognising a file that was sent to the server."""

import shutil
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from fastapi import UploadFile

from workbench.library import Library
from workbench.records import Recognition
from workbench.web.fields import Recognizing

STORED_AS = "upload"  # Readers know a file by its content, so the name that came with it is only a label.


class Upload(Recognizing):
    file: UploadFile
    """A pulse table or a recording, in any format that `workbench recognize` reads."""

    def recognize(self, library: Library) -> list[Recognition]:
        options = self.keywords(library.database.read_only)
        source = PureWindowsPath(self.file.filename or "").name or STORED_AS  # It knows both kinds of slash.
        with TemporaryDirectory(prefix="workbench-") as folder:
            with (path := Path(folder, STORED_AS)).open("wb") as copy:
                shutil.copyfileobj(self.file.file, copy)
            return library.recognize(path, source=source, **options)
