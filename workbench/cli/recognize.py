"""`workbench recognize`: the main job."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workbench.cli.context import open_library
from workbench.cli.options import READING, ListeningFile, reading_of, taking
from workbench.cli.output import Format, note, show
from workbench.cli.recognition import HEARD_COLUMNS
from workbench.cli.track import show_tracks
from workbench.records import FileOutcome
from workbench.text.wording import counted

if TYPE_CHECKING:
    from workbench.library import Library

app = typer.Typer()


@app.command()
@taking(reading=READING)
def recognize(
    ctx: typer.Context,
    files: Annotated[list[str], typer.Argument(help="Pulse files or folders. - is standard input.")],
    reading: Any,
    model: Annotated[str | None, typer.Option(help="By default, the default model.")] = None,
    site: Annotated[str | None, typer.Option(help="Where the pulses were recorded.")] = None,
    start: Annotated[
        str | None, typer.Option(help="The UTC time of TOA zero, as in 2026-12-01T02:00.")
    ] = None,
    listening: ListeningFile = None,
    save: Annotated[bool, typer.Option(help="Whether to store the results.")] = True,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread files over a Dask cluster.")
    ] = None,
    format: Format = "table",
) -> None:
    """Recognise the trains of each file, or the radars in recordings: a table has a row for each track."""
    failed: list[str] = []
    with open_library(ctx) as library:
        outcomes = library.recognize_files(
            files,
            model,
            save=save,
            site=site,
            start=start,
            listening=listening,
            scheduler=scheduler,
            **reading_of(reading),
        )
        try:
            read = _read(outcomes, failed)
            if format == "table":
                _show_table(library, list(read))
            else:
                show((result for outcome in read for result in outcome.results), format, HEARD_COLUMNS)
        except _NothingRead:
            raise typer.Exit(1) from None
    if failed:
        raise typer.Exit(1)


class _NothingRead(Exception):
    """Every file failed, so there is no list of results to print: not even an empty one."""


def _show_table(library: "Library", outcomes: list[FileOutcome]) -> None:
    """A row for each track of the recordings, and for each train of the other files."""
    tracks = library.tracks_in(outcomes)
    recorded = [bool(tracks and (each.sightings or any(r.track for r in each.results))) for each in outcomes]
    others = [
        r for each, tracked in zip(outcomes, recorded, strict=True) if not tracked for r in each.results
    ]
    if others or not tracks:
        show(others, "table", HEARD_COLUMNS, empty="No pulses were found.")
    if shown := [each for each in tracks if not each.ignored]:
        show_tracks(shown)
    if ignored := len(tracks) - len(shown):
        note(f"Also heard: {counted(ignored, 'ignored track')}.")


def _read(outcomes: Iterable[FileOutcome], failed: list[str]) -> Iterator[FileOutcome]:
    read = resumed = 0
    for outcome in outcomes:
        if outcome.error:
            failed.append(outcome.path)
            note(outcome.error)
        read += not outcome.error
        resumed += outcome.resumed
        yield outcome
    if resumed:
        note(f"An earlier run had done {counted(resumed, 'file')} already. Its answers are given.")
    if not read:
        raise _NothingRead
