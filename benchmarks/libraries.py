"""Large libraries, for timing queries."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.cases import SCENARIOS, as_emitters, random_cases, random_modes
from workbench import Library
from workbench.pri import Mode
from workbench.pulses import Trains
from workbench.store import answers, models, recognitions, trains
from workbench.store.answers import Answer
from workbench.store.tables import recognitions as table

TRAINS_A_FILE = 1000
FIRST_DAY = datetime(2026, 1, 1, tzinfo=UTC)
SITES = ("roof", "hill", "harbour")


def write_library(path: Path, modes: Sequence[Mode], prefix: str = "radar") -> Path:
    path.write_text(json.dumps({"emitters": [emitter.as_data() for emitter in as_emitters(modes, prefix)]}))
    return path


def register(library: Library, modes: Sequence[Mode]) -> None:
    with TemporaryDirectory() as folder:
        library.import_emitters(write_library(Path(folder) / "library.json", modes))


def filled_library(where: str | Path, emitters: int, recognitions: int) -> Library:
    """Emitters `radar-00000` and on, and files `night-0.csv` and on, one every eight hours.

    The first file is really recognised, with a fifth of strangers. The rest repeat its answers.
    """
    modes = random_modes(emitters + 50, rf_pw=True)
    library = Library.open(where)
    register(library, modes[:emitters])
    senders = [*modes[: min(emitters, 200)], *modes[emitters:]]
    cases = random_cases(senders, min(recognitions, TRAINS_A_FILE), SCENARIOS["paper"])
    library.recognize(cases.trains, source="night-0.csv", site=SITES[0], start=FIRST_DAY)
    _repeat_first_file(library, recognitions // TRAINS_A_FILE)
    return library


def _repeat_first_file(library: Library, files: int) -> None:
    with library.database.writing() as db:
        run, version = next(recognitions.latest_runs(db, 1)), models.named(db, None)
        heard = [subject.heard for subject in recognitions.subjects(db, {})]
        said = [
            Answer._make(row)
            for row in db.execute(
                table.select().with_only_columns(*table.c[Answer._fields]).order_by(table.c.id)
            )
        ]
        stubs = Trains.from_toas(np.arange(8.0) * (100 + index) for index in range(len(heard)))
        for number in range(1, files):
            start = FIRST_DAY + timedelta(hours=8 * number)
            run.source, run.site = f"night-{number}.csv", SITES[number % len(SITES)]
            run.id = answers.save_run(db, run, version)
            train_ids = trains.save(db, [each.apart(str(number)) for each in trains.Packer().pack(stubs)])
            later = [
                each._replace(heard_at=start + timedelta(seconds=index)) for index, each in enumerate(heard)
            ]
            answers.save(db, run, version, train_ids, later, said)
