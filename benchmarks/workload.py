"""The inputs on which every feature is timed: a library in use, and the files that its users bring."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.cases import SCENARIOS, balanced_cases, random_cases, random_modes
from benchmarks.libraries import filled_library, write_library
from benchmarks.scenes import Setting, random_scene, table_of
from workbench.intake.writing import write_trains

EMITTERS, RECOGNITIONS, TRAINS, SAMPLES_AN_EMITTER, RECORDING_S = 200, 5000, 1000, 10, 2
UNTUNED_SEED = 4711


@dataclass(frozen=True)
class Workload:
    """`scale` times the usual size, in `folder`."""

    folder: Path
    scale: int

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    def prepare(self) -> None:
        count = EMITTERS * self.scale
        filled_library(self / "master.db", count, RECOGNITIONS * self.scale).close()
        modes = random_modes(count, rf_pw=True)
        more = random_modes(count, UNTUNED_SEED, rf_pw=True)
        write_library(self / "more.json", more, prefix="more")

        for name, size in (("night.csv", TRAINS), ("few.csv", TRAINS // 50), ("one.csv", 0)):
            trains = random_cases(
                modes, max(size * self.scale, 1), SCENARIOS["mixed" if size else "paper"], UNTUNED_SEED
            ).trains
            write_trains(self / name, trains, [f"t{index}" for index in range(len(trains))])
        for name, senders, prefix in (
            ("labelled.csv", modes, "radar"),
            ("new.csv", more[: count // 20], "new"),
        ):
            trains, truth = balanced_cases(senders, SAMPLES_AN_EMITTER, SCENARIOS["paper"], UNTUNED_SEED)
            labels = [f"{prefix}-{index:05d}" for index in truth]
            write_trains(self / name, trains, [f"s{index}" for index in range(len(trains))], labels)
        scene = random_scene(
            modes[:EMITTERS], Setting(seconds=RECORDING_S * self.scale), UNTUNED_SEED
        ).recording
        table_of(scene).write_csv(self / "recording.csv")
