"""Where a library is: a path or a URL, and how to name it without its password."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from workbench.errors import WorkbenchError

URL_FORM = "postgresql://user:password@host:5432/database"
LIKE_A_LOGIN = re.compile(r"^postgres\w*(\+\w+)?:|password\s*=|\w:[^/\\].*@")


class Location(NamedTuple):
    url: URL
    name: str
    """Safe to print."""
    path: Path | None
    """The file, if this is SQLite."""


def locate(where: str | os.PathLike[str]) -> Location:
    """No message here repeats the text: a mistyped URL may hold a password anywhere."""
    text = os.fspath(where)
    if "://" not in text:
        if isinstance(where, str) and LIKE_A_LOGIN.search(text):
            raise WorkbenchError(f"The library's address looks like a mistyped URL. Write {URL_FORM}.")
        return _file(text)
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise WorkbenchError(f"The library's URL cannot be read. Write {URL_FORM}.") from None
    if url.get_backend_name() == "sqlite":
        return _file(url.database or "")
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise WorkbenchError(f"A library is an SQLite file or a Postgres database ({URL_FORM}).")
    if text.count("@") > 1:
        raise WorkbenchError("The library's URL has more than one @. Write one in a name or password as %40.")
    name = url.set(query={}).render_as_string(hide_password=True)
    return Location(url.set(drivername="postgresql+psycopg"), name, None)


def _file(text: str) -> Location:
    if text in ("", ":memory:"):
        raise WorkbenchError("A library needs a file name or a Postgres URL.")
    path = Path(text).expanduser().absolute()
    return Location(URL.create("sqlite", database=str(path)), text, path)
