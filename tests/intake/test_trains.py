"""From tables and arrays to trains: marks, labels, recordings, and sorting in little memory."""

import tempfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest

from workbench.errors import WorkbenchError
from workbench.intake.intercepts import Layout
from workbench.intake.reading import read_trains
from workbench.plugin import Deinterleaver, hookimpl
from workbench.plugin.registry import Registry
from workbench.pulses import Trains

LABELLED = "toa_us,emitter,mode\n0,ship,long\n1,airport,\n2,ship,long\n3,,\n4,ship,short\n"


def random_pulses(count, trains):
    rng = np.random.default_rng(count)
    owners = rng.integers(trains + 1, size=count)
    return pl.DataFrame(
        {
            "train": [f"t{owner}" if owner else None for owner in owners],
            "toa_us": rng.integers(-50, 400, count),
            "rf_mhz": 1000 * owners + rng.integers(1, 999, count),
        }
    )


def obviously_grouped(pulses, key, kept=None):
    groups = {}
    for row in pulses.rows(named=True):
        groups.setdefault(key(row), []).append(row)
    groups.pop(None, None)
    ordered = [sorted(rows, key=lambda row: row["toa_us"]) for rows in groups.values()]
    return [
        (
            rows[0]["toa_us"] * 1000,
            [row["rf_mhz"] for row in rows],
            len(rows),
            rows[-1]["toa_us"] - rows[0]["toa_us"],
        )
        for rows in ordered
    ]


def essentials(trains):
    return [(train.origin_ns, train.measured["rf_mhz"], train.pulses, train.duration_us) for train in trains]


@pytest.mark.usefixtures("cramped")
@pytest.mark.parametrize("order", [[], ["toa_us"], ["train", "toa_us"]], ids=str)
@pytest.mark.parametrize("trains", [1, 5, 200])
def test_sorting_on_disk_equals_sorting_in_memory(read, trains, order):
    pulses = random_pulses(700, trains)
    pulses = pulses.sort(order) if order else pulses
    assert essentials(read(pulses)) == obviously_grouped(pulses, lambda row: row["train"])
    in_time = pulses.sort("toa_us", maintain_order=True)
    radars = obviously_grouped(in_time, lambda row: row["rf_mhz"] // 1000 or None)
    assert essentials(read(pulses.drop("train"))) == radars


@pytest.mark.usefixtures("cramped")
def test_a_large_table_comes_in_batches_and_leaves_no_files(read, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    batches = read_trains(random_pulses(700, 100), read.registry)
    first = next(batches)
    assert 0 < len(first.trains.toa_us) < 300
    assert list(tmp_path.iterdir())
    batches.close()
    assert not list(tmp_path.iterdir())


def test_arrays_are_writable_so_that_kernels_compile_once(read):
    (batch,) = read.batches(random_pulses(50, 2))
    arrays = [batch.trains.toa_us, batch.trains.rf_mhz, batch.trains.offsets, batch.trains.origin_ns]
    assert all(array.flags.writeable and array.flags.c_contiguous for array in arrays)
    assert [array.dtype for array in arrays] == [float, float, np.int64, np.int64]


def test_train_names_stay_as_typed(read):
    assert [train.name for train in read("train,toa_us\n007,1\n7,1\n1e3,1\n 7 ,2\nNA,1\n")] == [
        "007",
        "7",
        "1e3",
        "NA",
    ]


def test_labels_mark_out_samples_only_when_asked(read):
    samples = [(train.emitter, train.mode, train.pulses) for train in read(LABELLED, labelled=True)]
    assert samples == [("ship", "long", 2), ("airport", None, 1), ("ship", "short", 1)]
    assert [(train.emitter, train.pulses) for train in read(LABELLED)] == [(None, 5)]


def test_a_train_takes_its_label_from_any_of_its_rows(read):
    trains = read("train,toa_us,Label\na,0,\na,1,Me\u0301te\u0301o\nb,0,\nc,0,Météo\n", labelled=True)
    assert [train.emitter for train in trains] == ["Météo", None, "Météo"]


def test_a_train_with_two_labels_is_refused(read):
    text = "train,toa_us,emitter\n1,0,ship\n1,5,airport\n"
    assert 'row 3, column "emitter": "airport" is a second emitter' in read.error(text, labelled=True)
    assert len(read(text)) == 1


def test_only_a_table_without_trains_is_deinterleaved(read):
    recording = "toa_us,rf_mhz,train\n0,9400,\n1,500,\n2,2800,\n3,9400,\n"
    (batch,) = read.batches(recording)
    assert (batch.deinterleaved, batch.names, batch.pulses.tolist()) == (True, ["radar-1", "radar-2"], [2, 1])
    (batch,) = read.batches(recording.replace("500,", "500,mine"))
    assert (batch.deinterleaved, batch.names, batch.pulses.tolist()) == (False, ["mine"], [1])


def test_a_recording_of_clutter_is_one_train(read):
    assert [(train.name, train.pulses) for train in read("toa_us,rf_mhz\n0,500\n7,600\n")] == [("all", 2)]


def with_deinterleaver(splitter):
    class Given(Deinterleaver):
        name = "given"

        def start(self, modes):
            return lambda chunk: splitter(chunk, modes)

    registry = Registry()
    registry.register(SimpleNamespace(workbench_deinterleavers=hookimpl(lambda: [Given])))
    return registry, Layout(deinterleaver="given")


@pytest.mark.usefixtures("cramped")
def test_a_deinterleaver_gets_windows_in_time_order_and_the_modes():
    calls, steps = [], []

    def note(chunk, modes):
        calls.append((chunk.origin_ns, len(chunk), chunk.toa_us[0], modes()))
        return np.zeros(len(chunk), int)

    options = {"modes": lambda: "the modes", "progress": lambda *step: steps.append(step)}
    list(read_trains({"toa_us": np.arange(210)[::-1]}, *with_deinterleaver(note), **options))
    assert calls == [(start * 1000, 70, 0, "the modes") for start in (0, 70, 140)]
    assert steps[-1] == ("Finding radars", 210, 210)


def test_a_faulty_deinterleaver_is_named():
    with pytest.raises(WorkbenchError, match=r'"given" failed.*for each pulse'):
        list(read_trains({"toa_us": [1, 2]}, *with_deinterleaver(lambda chunk, modes: [0])))


COLUMNS = {"train": [1, None, 1, 2], "toa_us": [5.5, 6, 7.5, 8], "rf_mhz": [2800, 2801, None, 2803]}


@pytest.mark.parametrize(
    "frame",
    [
        COLUMNS,
        pl.DataFrame(COLUMNS, strict=False),
        pl.LazyFrame(COLUMNS, strict=False).cast({"train": pl.String}).cast({"train": pl.Enum(["2", "1"])}),
        pd.DataFrame(COLUMNS, index=[9, 3, 5, 1]),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).assign(train=pd.Categorical(["1", None, "1", "2"])).set_index("toa_us"),
        pd.DataFrame(COLUMNS).assign(train=["1", None, "1", "2"]),
        pd.DataFrame(COLUMNS).to_records(index=False),
    ],
    ids=lambda frame: type(frame).__name__,
)
def test_a_data_frame_reads_like_a_file(read, frame):
    assert read(frame) == read("train,toa_us,rf_mhz\n1,5.5,2800\n,6,2801\n1,7.5,\n2,8,2803\n")


def test_datetime_columns_keep_their_nanoseconds(read):
    stamps = pd.to_datetime([1_796_091_247_000_000_001, 1_796_091_247_000_001_003], utc=True)
    (train,) = read(pd.DataFrame({"Time": stamps.tz_convert("Europe/Paris")}))
    assert (train.origin_ns, train.toa_us) == (1_796_091_247_000_000_001, [0, 1.002])


@pytest.mark.parametrize(
    ("frame", "complaint"),
    [
        ({"toa_us": [1, "x"]}, 'memory: row 1, column "toa_us": "x" is not a number'),
        ({"toa_us": [True]}, "is not a number"),
        ({"toa_us": [1, 2], "rf_mhz": [1]}, '"rf_mhz" must have one plain value for each'),
        ({"toa_us": [[1, 2]]}, "one plain value"),
        ({"toa_us": 5}, "an array or a list"),
        ({"toa_us": []}, "no pulses"),
        (pd.DataFrame(), "no pulses"),
    ],
)
def test_a_bad_frame_is_refused(read, frame, complaint):
    assert complaint in read.error(frame)


@pytest.mark.parametrize("kind", [list, tuple, np.array, np.float32, pd.Series, pl.Series, iter])
def test_one_array_is_one_train_and_is_not_deinterleaved(read, kind):
    (batch,) = read.batches(kind([30.0, 10.0, 20.5]))
    assert (batch.source, batch.deinterleaved, batch.trains.toa_us.tolist()) == (
        "memory",
        False,
        [0, 10.5, 20],
    )


@pytest.mark.usefixtures("cramped")
def test_a_list_of_arrays_gives_a_train_for_each_in_order(read):
    rng = np.random.default_rng(0)
    arrays = [[], *(rng.integers(0, 10**6, size) / 8 for size in rng.integers(0, 60, 30)), [], [7, 3], []]
    trains = read(arrays)
    assert trains == read(Trains.from_toas(arrays))
    assert [(train.name, train.pulses) for train in trains] == [
        (str(n), len(a)) for n, a in enumerate(arrays)
    ]
    assert read([]) == []


def test_a_callers_array_is_left_alone(read):
    toa_us = np.array([3, 1, 2])
    read(toa_us)
    assert toa_us.tolist() == [3, 1, 2]


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ([[1.0], [], [2.0, np.nan]], "Train 2, pulse 1: nan"),
        ([[1], [2.0, np.inf]], "Train 1, pulse 1: inf"),
        (["a.csv"], "other than numbers"),
        ([1, [2, 3]], "mixed"),
        ([np.ones((2, 2))], "not a flat array"),
        (None, "Cannot read pulses from NoneType"),
    ],
)
def test_bad_arrays_are_refused(read, source, complaint):
    assert complaint in read.error(source)
