"""What surrounds every route: its library, its turn, and the warnings that its work gives."""

import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request

from workbench.library import Library

MOST_WARNINGS = 5


async def _library(request: Request) -> Any:
    return request.app.state.library


Served = Annotated[Library, Depends(_library)]


async def _writable(library: Served) -> None:
    if library.database.read_only:
        raise HTTPException(403, "This server is read-only.")


def _in_turn(kind: str) -> Any:
    async def wait(request: Request) -> AsyncIterator[None]:
        async with request.app.state.turns[kind]:
            yield

    return Depends(wait)


WRITABLE = Depends(_writable)
CHANGE = [WRITABLE, _in_turn("change")]
JOB = [_in_turn("job")]
PICTURE = [_in_turn("picture")]

_warnings: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


class _Listener(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        heard = _warnings.get()
        if heard is not None and len(heard) < MOST_WARNINGS:
            heard.append(record.getMessage())


_LISTENER = _Listener(logging.WARNING)


@contextmanager
def warnings_heard() -> Iterator[list[str]]:
    """What this request's work warns of. Whoever sent it cannot see the server's terminal."""
    for package in ("workbench", "workbench_plugins"):
        logging.getLogger(package).addHandler(_LISTENER)
    heard: list[str] = []
    before = _warnings.set(heard)
    try:
        yield heard
    finally:
        _warnings.reset(before)
