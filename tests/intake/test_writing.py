"""What is written reads back the same, and nothing else is harmed."""

import numpy as np
import polars as pl
import pytest

from workbench.errors import WorkbenchError
from workbench.intake.intercepts import Layout
from workbench.intake.writing import Radar, write_split, write_trains
from workbench.pulses import Train, Trains

SUFFIXES = [".csv", ".tsv", ".csv.gz", ".parquet"]
LAYOUT = Layout(deinterleaver="by-gigahertz")
RECORDING = "toa_us,rf_mhz,aoa_deg\n30,2802,10\n10,2800,350\n20,500,90\n40,9400,\n"


def two_trains(origin_ns=0):
    first = Train(np.array([0, 1000.001]), np.array([2800.5, np.nan]), origin_ns=origin_ns + 1)
    return Trains.of([first, Train(np.array([0.0]), np.array([9410.0]), origin_ns=-1500)])


@pytest.mark.parametrize("origin_ns", [0, 1_796_091_247 * 10**9])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_written_trains_read_back_the_same(read, tmp_path, suffix, origin_ns):
    names, emitters = ["=1+1", '\'-a, "b"'], ["@ship", None]
    write_trains(path := tmp_path / f"out{suffix}", two_trains(origin_ns), names, emitters, ["long", None])
    trains = read(path, labelled=True)
    assert [train[1:4] for train in trains] == [train[1:4] for train in read(two_trains(origin_ns))]
    assert [(train.name, train.emitter) for train in trains] == list(zip(names, emitters, strict=True))
    assert trains[0].mode == "long"


def test_standard_output_gets_csv_in_which_no_name_is_a_formula(capsys):
    write_trains("-", two_trains(), ["=cmd()", "b"])
    assert (
        capsys.readouterr().out
        == "train,toa_us,rf_mhz\n'=cmd(),0.001,2800.5\n'=cmd(),1000.002,\nb,-1.500,9410.0\n"
    )


def test_a_split_has_every_pulse_in_time_order_and_no_train_for_clutter(read, tmp_path):
    radars = write_split(read.file(RECORDING), tmp_path / "split.csv", read.registry, LAYOUT)
    written = pl.read_csv(tmp_path / "split.csv")
    assert written.select("toa_us", "train").rows() == [
        (10, "radar-1"),
        (20, None),
        (30, "radar-1"),
        (40, "radar-2"),
    ]
    assert radars[0] == Radar("radar-1", 2, 10_000, 20, 2801, None, pytest.approx(0, abs=1e-9))
    assert radars[1] == Radar("radar-2", 1, 40_000, 0, 9400, None, None)


@pytest.mark.usefixtures("cramped")
@pytest.mark.parametrize("highest_mhz", [900, 5000], ids=["clutter alone", "radars"])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_split_reads_back_as_the_same_trains(read, tmp_path, suffix, highest_mhz):
    rng = np.random.default_rng(0)
    toa_ns = 1_796_091_247 * 10**9 + rng.integers(10**9, size=400)
    recording = {"toa_ns": toa_ns, "rf_mhz": rng.uniform(100, highest_mhz, 400)}
    radars = write_split(recording, tmp_path / f"split{suffix}", read.registry, LAYOUT)
    trains = read(recording)
    assert read(tmp_path / f"split{suffix}") == trains
    found = [(train.name, train.pulses, train.duration_us) for train in trains if train.name != "all"]
    assert [(radar.train, radar.pulses, radar.duration_us) for radar in radars] == found


def test_a_split_never_replaces_its_recording(read, tmp_path):
    (tmp_path / "link.csv").symlink_to(source := read.file(RECORDING))
    with pytest.raises(WorkbenchError, match="the recording itself"):
        write_split(source, tmp_path / "link.csv", read.registry, LAYOUT)
    assert source.read_text() == RECORDING


def test_a_failed_write_leaves_the_old_file_and_nothing_else(read, tmp_path):
    (old := tmp_path / "split.csv").write_text("old")
    with pytest.raises(WorkbenchError, match="row 6"):
        write_split(read.file(RECORDING + "oops,1,1\n"), old, read.registry, LAYOUT)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(old, "old")]


@pytest.mark.parametrize(
    ("name", "complaint"), [("radars.db", ".csv, .tsv"), ("absent/a.csv", "cannot be written")]
)
def test_a_bad_destination_is_refused(tmp_path, name, complaint):
    with pytest.raises(WorkbenchError, match=complaint):
        write_trains(tmp_path / name, two_trains(), ["a", "b"])
