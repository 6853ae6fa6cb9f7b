"""`workbench recognize`: the main job."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

import typer

from workbench.cli.context import open_library
from workbench.cli.options import READING, reading_of, taking
from workbench.cli.output import Format, note, show
from workbench.cli.recognition import HEARD_COLUMNS
from workbench.records import FileOutcome, Recognition
from workbench.wording import counted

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
    save: Annotated[bool, typer.Option(help="Whether to store the results.")] = True,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread files over a Dask cluster.")
    ] = None,
    format: Format = "table",
) -> None:
    """Recognise the trains of each file, or the radars in a recording."""
    failed: list[str] = []
    with open_library(ctx) as library:
        outcomes = library.recognize_files(
            files, model, save=save, site=site, start=start, scheduler=scheduler, **reading_of(reading)
        )
        try:
            show(_results(outcomes, failed), format, HEARD_COLUMNS, empty="No pulses were found.")
        except _NothingRead:
            raise typer.Exit(1) from None
    if failed:
        raise typer.Exit(1)


class _NothingRead(Exception):
    """Every file failed, so there is no list of results to print: not even an empty one."""


def _results(outcomes: Iterable[FileOutcome], failed: list[str]) -> Iterator[Recognition]:
    read = resumed = 0
    for outcome in outcomes:
        if outcome.error:
            failed.append(outcome.path)
            note(outcome.error)
        read += not outcome.error
        resumed += outcome.resumed
        yield from outcome.results
    if resumed:
        note(f"An earlier run had done {counted(resumed, 'file')} already. Its answers are given.")
    if not read:
        raise _NothingRead
