"""Start-up, bulk files, retraining and queries in large libraries, each as a ratio.

`python -m benchmarks.scale [PART...]`. With WORKBENCH_TEST_POSTGRES set, Postgres is timed too.
"""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.cases import SCENARIOS, balanced_cases, random_cases, random_modes
from benchmarks.libraries import filled_library, register, write_library
from benchmarks.measuring import DATABASES, best, call, command, empty_place, one_core, yardstick
from workbench import Library
from workbench.intake.writing import write_trains
from workbench.pulses import Trains

FILTERS = [
    "",
    "--emitter radar-00007",
    "--verdict unknown",
    "--verdict ambiguous",
    "--source night-0.csv",
    "--site roof --emitter radar-00007",
    "--since 2026-01-01 --until 2026-01-02",
    "--min-confidence 0.99",
    "--model pri-match --history",
    "--pri 320",
    "--rf 2800",
    "--rf 50",
    "--aoa 350..10",
]


def write(path: Path, trains: Trains) -> Path:
    write_trains(path, trains, [f"t{index}" for index in range(len(trains))])
    return path


def start_up(database: str, folder: Path) -> None:
    """Commands against `python -c "import sqlalchemy.orm, typer"`."""
    modes = random_modes(10_000, rf_pw=True)
    one = write(folder / "one.csv", random_cases(modes[:200], 1, SCENARIOS["paper"]).trains)
    for count in (200, 10_000):
        with empty_place(database) as where:
            file, unit_s = write_library(folder / "library.json", modes[:count]), yardstick()
            print(f"  {count:,} emitters; the yardstick takes {unit_s:.3f} s")
            print(f"    emitter import: {command(where, 'emitter', 'import', file).seconds / unit_s:.2f}")
            command(where, "--help")
            print(f"    first recognize after it: {command(where, 'recognize', one).seconds / unit_s:.2f}")
            for arguments in (["--help"], ["emitter", "list"], ["recognition", "list"], ["recognize", one]):
                ratio = best(partial(command, where, *arguments), 5).seconds / unit_s
                print(f"    {' '.join(each for each in arguments if each != one)}: {ratio:.2f}")


def bulk_file(database: str, folder: Path) -> None:
    """`recognize` of 20,000 trains in a CSV, saved, against the same trains in memory."""
    modes = random_modes(200)
    trains = random_cases(modes, 20_000, SCENARIOS["mixed"]).trains
    many, one = write(folder / "many.csv", trains), write(folder / "one.csv", trains.take([0]))
    arrays = [train.toa_us for train in trains]
    with empty_place(database) as where, Library.open(where) as library:
        register(library, modes)
        memory_s = best(lambda: call(lambda: library.recognize(arrays, save=False))).seconds
        start_s = best(lambda: command(where, "recognize", one)).seconds
        sites = iter(range(100))  # Another site makes them new trains, so each run stores all the pulses.
        saved = best(lambda: command(where, "recognize", many, "--format", "json", "--site", next(sites)))
        print(f"  in memory {memory_s:.2f} s, start-up {start_s:.2f} s, file {saved.seconds:.2f} s")
        print(f"  (file − start-up) ÷ memory: {(saved.seconds - start_s) / memory_s:.2f}")
        with one_core():
            slow_start_s = best(lambda: command(where, "recognize", one)).seconds
            slow_s = best(
                lambda: command(where, "recognize", many, "--format", "json", "--site", next(sites))
            ).seconds
            slow_memory_s = best(lambda: call(lambda: library.recognize(arrays, save=False))).seconds
        from_file = (slow_s - slow_start_s) / (saved.seconds - start_s)
        print(f"  every core against one: file {from_file:.2f}, memory {slow_memory_s / memory_s:.2f}")


def retraining(database: str, folder: Path) -> None:
    """Adding one type to 1,000 of 100 samples each and retraining, against training with an empty cache."""
    modes = random_modes(1003)
    with empty_place(database) as where, Library.open(where) as library:
        register(library, modes[:1000])
        for index, mode in enumerate(modes):
            if index == 1000:
                library.train("warm-up", settings={"radius": 0.031})
                scratch_s = call(lambda: library.train("tree")).seconds
            samples = balanced_cases([mode], 100, SCENARIOS["paper"], index).trains
            if index >= 1000:
                library.add_emitter(f"radar-{index:05d}", mode)
            library.add_samples(samples, f"radar-{index:05d}")
            if index >= 1000:
                again_s = call(lambda: library.retrain("tree")).seconds
                print(f"  scratch {scratch_s:.2f} s, retrain {again_s:.3f} s: {scratch_s / again_s:.1f}×")


def queries(database: str, folder: Path) -> None:
    """`recognition list` on a million recognitions, against a thousand."""
    with empty_place(database) as small, empty_place(database) as large:
        for where, count in ((small, 1000), (large, 1_000_000)):
            filled_library(where, 200, count).close()
        for filters in FILTERS:
            few, many = (
                best(partial(command, where, "recognition", "list", *filters.split()))
                for where in (small, large)
            )
            print(f"  {filters or 'no filter'}: {many.seconds / few.seconds:.2f}")
        for where, label in ((small, "a thousand"), (large, "a million")):
            seconds, megabytes = command(where, "recognition", "list", "--format", "jsonl")
            print(f"  exporting {label}: {seconds:.1f} s, {megabytes:.0f} MB")


PARTS = {part.__name__: part for part in (start_up, bulk_file, retraining, queries)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        for database in DATABASES:
            print(f"{database}: {PARTS[name].__doc__}", flush=True)
            with TemporaryDirectory() as scratch:
                PARTS[name](database, Path(scratch))
