"""`workbench detect`: from I/Q samples to pulses."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Annotated, Any

import typer

from workbench.cli.context import open_library
from workbench.cli.options import IQ_READING, reading_of, taking
from workbench.cli.output import note
from workbench.text.wording import counted

app = typer.Typer()


@app.command()
@taking(reading=IQ_READING)
def detect(
    ctx: typer.Context,
    file: Annotated[
        str, typer.Argument(help="An I/Q file, such as SigMF, WAV or raw samples. - is standard input.")
    ],
    reading: Any,
    out: Annotated[
        str, typer.Option(help="CSV, TSV or Parquet, or .sigmf-meta for annotations. - is standard output.")
    ] = "-",
    start: Annotated[
        str | None, typer.Option(help="The UTC time of the first sample, as in 2026-12-01T02:00.")
    ] = None,
    band: Annotated[
        str | None, typer.Option(help="Listen to this band alone: 2790..2795.", metavar="MHZ..MHZ")
    ] = None,
    since: Annotated[
        float | None,
        typer.Option(help="Leave out what comes before this second of the recording.", metavar="S"),
    ] = None,
    until: Annotated[float | None, typer.Option(help="Stop at this second.", metavar="S")] = None,
) -> None:
    """Find the pulses in an I/Q recording. It needs no library."""
    from workbench.intake.files import is_pipe

    with open_library(ctx) as library, _outlasting_interrupt() if is_pipe(file) else nullcontext():
        found = library.detect(
            file, out, start=start, band=band, since=since, until=until, **reading_of(reading)
        )
    written = "" if out == "-" else f" Wrote {out}."
    note(f"Found {counted(found.pulses, 'pulse')} in {found.seconds:.4g} s of samples.{written}")
    if not found.has_rf:
        note("The centre frequency is not recorded, so they have no RF. To get it, pass --center.")


@contextmanager
def _outlasting_interrupt() -> Iterator[None]:
    """Ctrl-C also stops the radio's program, which ends the pipe. What was found until then is kept."""

    def wait(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        note("Waiting for the pipe to end. To stop now and write nothing, press Ctrl-C again.")

    usual = signal.signal(signal.SIGINT, wait)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
