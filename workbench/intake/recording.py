"""Passing a recording through a deinterleaver, in time order and a window at a time."""

from collections.abc import Iterator

import polars as pl

from workbench.intake.labels import renumbered
from workbench.intake.sorting import Sorter
from workbench.intake.windows import Modes, radars_in, windows_of
from workbench.plugin import Deinterleaver
from workbench.plugin.pipeline import blaming
from workbench.runtime.progress import Progress


def radar_name(number: int) -> str:
    return f"radar-{number + 1}"


def split(
    recording: Sorter, deinterleaver: Deinterleaver, modes: Modes, progress: Progress
) -> Iterator[pl.DataFrame]:
    """Every pulse with its `train`: radars count from 0 as they are first heard, and clutter is NO_TRAIN."""
    with blaming(deinterleaver):
        splitter = deinterleaver.start(modes)
    numbers: dict[int, int] = {}
    done = 0
    for chunk in windows_of(recording):
        progress("Finding radars", done, recording.pulses)
        with blaming(deinterleaver):
            radars = pl.Series(radars_in(splitter, chunk))
        heard = radars.filter(radars >= 0).unique(maintain_order=True)
        trains = [numbers.setdefault(radar, len(numbers)) for radar in heard]
        yield chunk.with_columns(train=renumbered(radars, heard, trains))
        done += len(chunk)
    progress("Finding radars", done, recording.pulses)
