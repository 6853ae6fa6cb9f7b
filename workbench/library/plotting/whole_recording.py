"""Every pulse of a table with its track, clutter included, in bounded memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import polars as pl

from workbench.errors import Advice, NotFoundError, Option, WorkbenchError, leave_out
from workbench.intake.clock import NS_PER_US
from workbench.intake.gathering import measurements_of
from workbench.intake.intercepts import Layout
from workbench.intake.labels import NO_TRAIN
from workbench.intake.sources import raw_table
from workbench.intake.splitting import in_time_order, windows_in
from workbench.intake.table import PulseTable
from workbench.intake.windows import Window
from workbench.library.analysis.train_summary import as_ns, heard_at, zero_of
from workbench.library.keywords import Pulses
from workbench.library.plotting.views import RecordingView
from workbench.library.recognition.loaded_model import LoadedModel
from workbench.library.recognition.placing import Placing
from workbench.library.recognition.recordings import NoLibrary, WindowTask, answer_window
from workbench.library.workspace import Workspace
from workbench.pulses import CLUTTER, Ints, Train
from workbench.radar.state import States, joined
from workbench.radar.summary import Said, Summary
from workbench.radar.tracker import members_of
from workbench.store import Database, emitters, tracks
from workbench.store.answers import Answer
from workbench.store.filters import RF_SHARE
from workbench.text.spans import Sought, positive_span
from workbench.text.times import When, parse_time
from workbench.text.wording import track_name

MOST_PULSES = 2_000_000  # A picture has fewer pixels than this.

Rows = dict[int, tuple[str, list[int]]]
"""By the number that a user picks it with: a row's name, and the trains in it."""


@dataclass(frozen=True)
class Excerpt:
    """Which pulses to draw. A time is a UTC time, or a number of seconds from the first pulse."""

    since: When | float | None = None
    until: When | float | None = None
    rf: Sought | None = None
    tracks: Sequence[int] = ()

    def span_ns(self, first_ns: int, zero_ns: int | None) -> tuple[int, int]:
        """On the receiver's clock."""

        def end_ns(when: When | float | None, open_ns: int) -> int:
            if when is None:
                return open_ns
            if isinstance(when, int | float) or (
                isinstance(when, str) and when.replace(".", "", 1).isdecimal()
            ):
                return first_ns + round(min(float(when), 1e9) * 1e9)
            if zero_ns is None:
                raise WorkbenchError(
                    "This recording has no date. Give times as seconds from its first pulse."
                )
            return max(min(as_ns(parse_time(when, end_of_day=open_ns > 0)) - zero_ns, 2**62), -(2**62))

        return end_ns(self.since, -(2**62)), end_ns(self.until, 2**62)

    def of(self, pulses: pl.DataFrame, span_ns: tuple[int, int]) -> pl.DataFrame:
        pulses = pulses.filter(pl.col("toa_ns").is_between(*span_ns))
        if self.rf is None:
            return pulses
        if "rf_mhz" not in pulses.columns:
            raise WorkbenchError("This recording has no RF to choose by.", leave_out("--rf"))
        return pulses.filter(pl.col("rf_mhz").is_between(*positive_span(self.rf, "rf", share=RF_SHARE)))


@dataclass
class _Finder:
    """Numbers a recording's pulses: by their stored tracks if it has been recognised, and else by train."""

    database: Database | None
    model: LoadedModel | NoLibrary
    placing: Placing | None = None
    stored: set[int] = field(default_factory=set)
    signatures: list[States] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)

    def numbered(self, window: Window) -> pl.DataFrame:
        numbers = np.full(len(window.pulses), NO_TRAIN)
        if self.database and self.placing and not self.signatures:
            with self.database.reading() as db:
                for track_id, rows in self.placing.tracks_in(db, window):
                    numbers[rows] = track_id
                    self.stored.add(track_id)
        if not self.stored:
            found = answer_window(
                WindowTask(window.pulses, window.recording.plugins.deinterleaver), self.model
            )
            for number, rows in enumerate(found.members, len(self.answers)):
                numbers[rows] = number
            assert found.signatures is not None
            self.signatures.append(found.signatures)
            self.answers += found.answers
        return window.pulses.with_columns(train=numbers)

    def rows(self) -> Rows:
        names: dict[int, str] = {}
        if self.database:
            with self.database.reading() as db:
                if self.stored:
                    found = tracks.by_ids(db, self.stored)
                    return {
                        each.id: (f"{each.id}  {track_name(each)}", [each.id]) for each in found if each.id
                    }
                names = emitters.names(db)
        signatures, rows = joined(*self.signatures), Rows()
        for number, members in enumerate(members_of(signatures), 1):
            summary = Summary()
            summary.count(
                signatures[members], [Said(*self.answers[row][:2], None, None) for row in members], 1
            )
            verdict, emitter_id = summary.verdict()
            rows[number] = f"{number}  {names.get(emitter_id or 0, verdict if names else 'radar')}", members
        return rows


def overview(
    workspace: Workspace, source: Pulses, layout: Layout, excerpt: Excerpt, model: LoadedModel | None
) -> RecordingView:
    """The rows are the trains of the table's `train` column or, if it has none, the tracks in it."""
    finder = _Finder(workspace.database if model else None, model or NoLibrary())
    with raw_table(source, workspace.plugins, layout, workspace.progress) as raw:
        table = PulseTable(raw, layout, ("train",), workspace.progress)
        chunks = iter(table)
        chunks = chain([first := next(chunks)], chunks)
        first_ns = int(first["toa_ns"].to_numpy().min())
        zero_ns = 0 if zero_of(first_ns, None, table.dated) else None
        if table.marked:
            span_ns = excerpt.span_ns(first_ns, zero_ns)
            pulses, odds = _drawn_by_lot(excerpt.of(chunk, span_ns) for chunk in chunks)
            rows = {
                row + 1: (name, [row])
                for row, name in enumerate(table.roster.names() if table.roster else [])
            }
        else:
            with in_time_order(chunks) as recording:
                windows = windows_in(raw, recording, table.dated, workspace.progress)
                windows = chain([top := next(windows)], windows)
                first_ns = top.recording.first_ns
                if finder.database:
                    with finder.database.reading() as db:
                        finder.placing = Placing(db, top, None, zero_ns)
                    zero_ns = None if finder.placing.place.clock else finder.placing.place.zero_ns
                span_ns = excerpt.span_ns(first_ns, zero_ns)
                shown = (each for each in windows if len(excerpt.of(each.pulses, span_ns)))
                pulses, odds = _drawn_by_lot(excerpt.of(finder.numbered(each), span_ns) for each in shown)
            rows = finder.rows()
    title = raw.name if odds == 1 else f"{raw.name} (1 pulse in {odds:,})"
    start = None if zero_ns is None else heard_at(first_ns + zero_ns, zero_of(0, None, True))
    return _view(
        f"{title}, from {start:%Y-%m-%d %H:%M:%S} UTC" if start else title, pulses, first_ns, rows, excerpt
    )


def _view(title: str, pulses: pl.DataFrame, first_ns: int, rows: Rows, excerpt: Excerpt) -> RecordingView:
    if not len(pulses):
        raise WorkbenchError("No pulse lies within those times and that band.")
    if missing := set(excerpt.tracks) - rows.keys():
        raise NotFoundError(
            f"No track {min(missing)} was heard there.",
            Advice("Leave %s out to see which were.", Option("--track")),
        )
    heard = set(pulses["train"].unique())
    kept = [rows[number] for number in excerpt.tracks or rows if not heard.isdisjoint(rows[number][1])]
    places = {train: place for place, (_, trains) in enumerate(kept) for train in trains}
    pulses = pulses.with_columns(
        pl.col("train").replace_strict(places, default=CLUTTER, return_dtype=pl.Int64)
    )
    if excerpt.tracks:
        pulses = pulses.remove(pl.col("train") == CLUTTER)
    toa_ns: Ints = pulses["toa_ns"].to_numpy()
    toa_us = (toa_ns - toa_ns.min(initial=first_ns)) / NS_PER_US
    drawn = Train(toa_us, **measurements_of(pulses), origin_ns=0)
    return RecordingView(title, drawn, pulses["train"].to_numpy(), [name for name, _ in kept])


def _drawn_by_lot(chunks: Iterable[pl.DataFrame]) -> tuple[pl.DataFrame, int]:
    """At most MOST_PULSES, and how many each stands for. Taking every nth could skip a radar altogether."""
    rng, kept, odds = np.random.default_rng(0), pl.DataFrame(), 1
    for chunk in chunks:
        kept = pl.concat([kept, chunk.filter(rng.random(len(chunk)) * odds < 1)], how="diagonal")
        while len(kept) > MOST_PULSES:
            kept, odds = kept.filter(rng.random(len(kept)) < 0.5), odds * 2
    return kept, odds
