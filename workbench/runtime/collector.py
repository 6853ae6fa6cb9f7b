"""Python's garbage collector, which scans the whole heap again and again while many objects are made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_seldom() -> None:
    """For a process of the workbench's own. Imports and results make many objects and little garbage."""
    gc.set_threshold(200_000)


@contextmanager
def collection_paused() -> Iterator[None]:
    """For work that makes many objects and little garbage."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
