"""What every group of methods shares: the database, the plugins, and reading pulses."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self, TypedDict

from workbench.errors import WorkbenchError
from workbench.library.keywords import layout_of
from workbench.runtime.progress import Progress, unwatched
from workbench.store import Database, modes

if TYPE_CHECKING:
    from workbench.intake.intercepts import Intercepts
    from workbench.plugin.registry import Registry
    from workbench.pri import Mode

IN_MEMORY = ":memory:"

Place = str | os.PathLike[str]
Pulses = Any
"""A path, a data frame, one train as an array of TOAs in µs, a list of such arrays, or a `Trains`."""


class TableReading(TypedDict, total=False):
    """What a file does not say about itself, as in `columns={"toa": "Time"}, units={"toa": "s"}`."""

    columns: Mapping[str, str | int]
    units: Mapping[str, str]
    where: Mapping[str | int, Any]
    skip_bad_rows: bool
    decimal: str
    date_order: str
    wrap: str | float
    reader: str
    deinterleaver: str


class Reading(TableReading, total=False):
    """Also the plugins' settings, and what I/Q does not say, as in `samples="cu8", rate="2.4M"`."""

    detector: str
    settings: Mapping[str, Any]
    rate: float | str
    center: float | str
    samples: str


class Base:
    def __init__(
        self, where: Place, *, create: bool = False, read_only: bool = False, progress: Progress = unwatched
    ) -> None:
        """Unlike `open`, this touches the database only when a method needs it."""
        self.database = Database(where, create=create, read_only=read_only)
        self.progress = progress
        self._scratch: TemporaryDirectory[str] | None = None

    @classmethod
    def open(
        cls, where: Place, *, create: bool = True, read_only: bool = False, progress: Progress = unwatched
    ) -> Self:
        """The library at a path or a URL, created if need be. ":memory:" is gone once closed."""
        # Threads and worker processes must share it, which SQLite allows only for a file.
        scratch = (
            TemporaryDirectory(prefix="workbench-", ignore_cleanup_errors=True)
            if where == IN_MEMORY
            else None
        )
        where = Path(scratch.name, "memory.db") if scratch else where
        library = cls(where, create=create, read_only=read_only, progress=progress)
        library._scratch = scratch
        library.database.make_ready()
        return library

    def close(self) -> None:
        """Close the connections to the database. Leaving a `with` block does this."""
        self.database.close()
        if self._scratch:
            self._scratch.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @cached_property
    def plugins(self) -> Registry:
        """The installed plugins. `plugins.register` adds a class or a module, for this program alone."""
        from workbench.plugin.registry import Registry

        return Registry()

    def _read(
        self, pulses: Pulses, reading: Reading, *, labelled: bool = False, library_revision: int | None = None
    ) -> Iterator[Intercepts]:
        from workbench.intake.reading import read_trains

        return read_trains(
            pulses,
            self.plugins,
            layout_of(reading),
            modes=partial(self._known_modes, library_revision),
            labelled=labelled,
            progress=self.progress,
        )

    def _known_modes(self, library_revision: int | None = None) -> list[Mode]:
        from workbench.pri import parse_mode

        if not self.database.exists():
            return []
        with self.database.reading() as db:
            return [parse_mode(mode.definition) for mode in modes.live(db, library_revision)]


def checked_name(name: str, what: str) -> str:
    """The name without surrounding space, if it is one short line."""
    from workbench.pri.values import check_name

    try:
        return check_name(name)
    except ValueError as error:
        raise WorkbenchError(f"The name of {what} {error}.") from None
