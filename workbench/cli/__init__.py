"""The `workbench` command. Each command parses, calls `Library`, and shows the result."""

import gc
import io
import signal
import sys
from threading import Timer
from typing import Annotated, Any

import typer

from workbench.cli import (
    db,
    demo,
    detect,
    discover,
    emitter,
    evaluate,
    finding,
    journal,
    listening,
    model,
    plot,
    plugin,
    pulses,
    recognition,
    recognize,
    sample,
    serve,
    simulate,
    station,
    track,
    watch,
)
from workbench.cli.context import Commands, HeadedHelp, report_to_standard_error
from workbench.runtime.collector import collect_seldom

# Rich's help and tracebacks are slow to load, and would take names in square brackets as markup.
app = typer.Typer(cls=Commands, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for module in (
    demo,
    recognize,
    watch,
    listening,
    detect,
    pulses,
    simulate,
    discover,
    evaluate,
    journal,
    serve,
):
    app.add_typer(module.app)
app.add_typer(model.training)
for group in (emitter, sample, model, track, finding, station, recognition, plot, plugin, db):
    app.add_typer(group.app, no_args_is_help=True)
for added in app.registered_groups:
    for command in added.typer_instance.registered_commands if added.typer_instance else ():
        command.cls = HeadedHelp


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(version("emitter-workbench"))
        raise typer.Exit


@app.callback()
def workbench(
    ctx: typer.Context,
    db: Annotated[
        str, typer.Option(envvar="WORKBENCH_DB", metavar="PATH_OR_URL", help="The library.")
    ] = "workbench.db",
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Recognise radars from recorded pulses. To see the whole job, run: workbench demo"""
    ctx.obj, ctx.meta["run"] = db, _run
    report_to_standard_error()


def _run(arguments: list[str]) -> None:
    app(arguments, standalone_mode=False)


def _repeat_lost_ctrl_c(unraisable: Any) -> None:
    """Python drops an interrupt that comes during a finalizer, and compiling runs a great many of those."""
    if issubclass(unraisable.exc_type, KeyboardInterrupt):
        Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(unraisable)


def main() -> None:
    sys.unraisablehook = _repeat_lost_ctrl_c
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    collect_seldom()
    try:
        app(prog_name="workbench")
    finally:
        gc.freeze()  # Spares a last collection over everything that was imported.
