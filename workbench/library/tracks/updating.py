"""Giving tracks to trains that were stored without: by an earlier release, or from tables."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from workbench.library.analysis.train_summary import as_ns
from workbench.library.tracks.assigning import assign_tracks
from workbench.radar.joining import number_radars, on_one_clock
from workbench.radar.measuring import measure
from workbench.radar.state import NO_EMITTER, shifted
from workbench.runtime.progress import Progress
from workbench.store import Database, sightings, tallies, trains, unjudged
from workbench.store.sightings import Place

TRACKS_AT_ONCE, TRAINS_AT_ONCE, PULSES_AT_ONCE = 100, 64, 2_000_000


def give_tracks(database: Database, tables: bool, progress: Progress) -> int:
    """A few trains at a time, so that it may be stopped and taken up again. Gives how many there were."""
    while True:
        with database.writing() as db:
            unjudged.put_off(db)
            if not tallies.count_carriers(db, TRACKS_AT_ONCE):
                break
    with database.reading() as db:
        runs, done = sightings.untracked(db, tables), 0
    for number, (run_id, first_run) in enumerate(runs):
        progress("Finding tracks", number, len(runs))
        with database.reading() as db:
            rows = sightings.untracked_trains(db, run_id, tables)
        for place, batch in _batches(rows, f"run {first_run}"):
            ids = [row.train_id for row in batch]
            with database.reading() as db:
                pulses = trains.load(db, ids)
            signatures = measure(pulses)
            signatures["emitter"] = [row.emitter_id or NO_EMITTER for row in batch]
            number_radars(*on_one_clock(pulses), signatures, -ids[0])
            with database.writing() as db:
                unjudged.put_off(db)
                assign_tracks(db, place, shifted(signatures, place.zero_ns / 1e9), ids)
            done += len(ids)
    unjudged.catch_up(database)
    return done


def _batches(rows: Sequence[Any], clock: str) -> Iterator[tuple[Place, list[Any]]]:
    def place_of(row: Any) -> Place:
        if row.heard_at is None:
            return Place(row.site, clock, 0)
        return Place(row.site, None, as_ns(row.heard_at) - row.origin_ns // 1000 * 1000)

    for place, own in groupby(rows, place_of):
        batch: list[Any] = []
        for row in own:
            if len(batch) == TRAINS_AT_ONCE or sum(each.pulses for each in batch) > PULSES_AT_ONCE:
                yield place, batch
                batch = []
            batch.append(row)
        yield place, batch
