"""`workbench db`: looking after the database."""

from typing import Annotated

import typer

from workbench.cli.context import open_library
from workbench.cli.output import note, say

app = typer.Typer(name="db", help="Upgrade, check and copy the library.")


@app.command()
def upgrade(ctx: typer.Context) -> None:
    """Migrate the library to this release's schema, all or nothing."""
    with open_library(ctx) as library:
        before, after = library.upgrade()
    say(
        f"The schema is up to date ({after})."
        if before == after
        else f"Upgraded the schema from {before} to {after}."
    )


@app.command()
def check(ctx: typer.Context) -> None:
    """Check that the library is whole: its tables, emitters, pulses, models and answers."""
    with open_library(ctx) as library:
        problems = library.check()
    for problem in problems:
        note(problem)
    if problems:
        raise typer.Exit(1)
    say("The library is whole.")


@app.command()
def copy(
    ctx: typer.Context,
    target: Annotated[
        str, typer.Argument(metavar="PATH_OR_URL", help="A new file, or an empty Postgres database.")
    ],
) -> None:
    """Back up a live library, or move it between SQLite and Postgres."""
    with open_library(ctx) as library:
        say(f"Copied the library to {library.copy_to(target)}.")
