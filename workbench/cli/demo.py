"""`workbench demo`: the whole job, as the commands that a user would type."""

import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from workbench.cli.output import say

app = typer.Typer()

Run = Callable[[list[str]], None]
"""Runs the program with these arguments. Unlike the program itself, it can be sent to another process."""

STEPS = {
    "Register three radars.": [
        "emitter add harbour --pri 833 --rf 9410 --pw 0.3",
        "emitter add airport --pri 900,1100,1000,1250 --rf 2700..2900 --pw 1",
        "emitter add weather --pri 780,3140 --pulses 16,4 --rf 2700..3000 --pw 1.6",
    ],
    "Make noisy pulses of each, and of a stranger.": [
        "simulate --missing 0.2 --spurious 0.2 --toa-error 1 --out night.csv",
        "simulate --pri 900,1000,1100,1250 --rf 2800 --pw 1 --missing 0.2 --toa-error 1 --out stranger.csv",
    ],
    "Recognise them. The stranger has the airport's intervals in another order.": [
        "recognize night.csv stranger.csv",
        "recognition show 1",
    ],
    "Train the interval tree, and ask it too.": ["train tree", "recognize night.csv --model tree"],
    "Ask what was heard.": ["recognition stats --by emitter"],
    "Make five minutes of a site, with radars that turn, come and go. Each physical radar is one track.": [
        "simulate --seconds 300 --radars 5 --start 2026-12-01T14:00 --no-labels --out roof.parquet",
        "recognize roof.parquet --site roof",
        "track list --at 2026-12-01T14:02",
    ],
}
# Numba compiles each kernel when it is first used. A second process runs these commands unseen, so that
# on a first run the later steps' kernels are compiled while this process compiles those of the first steps.
AHEAD = [
    "emitter add harbour --pri 833 --rf 9410 --pw 0.3",
    "train tree",
    "simulate --seconds 20 --radars 3 --no-labels --out ahead.parquet",
    "recognize ahead.parquet --model tree",
]
NEXT = """The scratch library is gone. Next, try this in a folder of your own:

  workbench emitter import --starter civil   # creates workbench.db
  workbench simulate ARSR-4 --out test.csv   # or bring a recording
  workbench recognize test.csv
  workbench analyze test.csv                 # the PRI model, with no library
  workbench watch FOLDER --site roof         # follow a receiver as it writes
  workbench --help"""


@app.command()
def demo(ctx: typer.Context) -> None:
    """Show the whole job on a scratch library."""
    program = ctx.find_root().command
    with TemporaryDirectory() as folder, chdir(folder), _compiling_ahead(ctx.meta["run"]):
        for purpose, commands in STEPS.items():
            say(f"# {purpose}", bold=True)
            for command in commands:
                say(f"$ workbench {command}", bold=True)
                if status := program.main(["--db", "demo.db", *shlex.split(command)], standalone_mode=False):
                    raise typer.Exit(status)
            say()
    say(NEXT)


@contextmanager
def _compiling_ahead(run: Run) -> Iterator[None]:
    helper = get_context("spawn").Process(target=_run_ahead, args=[run], daemon=True)
    helper.start()
    try:
        yield
    finally:
        helper.terminate()
        helper.join()


def _run_ahead(run: Run) -> None:
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        for command in AHEAD:
            run(["--db", "ahead.db", *shlex.split(command)])
