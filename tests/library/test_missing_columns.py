"""A table that lacks a column changes none of that column's values."""

import polars as pl
import pytest

from tests.helpers import library_file
from workbench import Library, WorkbenchError
from workbench.intake.libraries.columns import COLUMNS

SETTINGS = {"jitter": 0.02, "jitter_shape": "gaussian", "tolerance": 0.03}
DWELL = {"kind": "dwell", "levels_us": [800, 1030], "pulses": [8, 10], **SETTINGS}
OTHER_PRIS = [
    {"kind": "fixed", "pri_us": 476},
    {"kind": "fixed", "prf_hz": 600},
    {"kind": "staggered", "levels_us": [100, 300, 500], "order": "random"},
    {"kind": "sliding", "start_us": 2000, "stop_us": 3000, "steps": 5},
    {"kind": "wobulated", "mean_us": 4000, "depth": 0.1, "steps": 8},
]
NEEDED = {"emitter", "mode", "kind", "pri_us", "prf_hz", "levels_us", "mean_us", "start_us", "stop_us"}
NEEDED |= {"steps", "depth"}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "a.csv"


def exported(library, file, *pris):
    about = {"description": "d", "tags": ["t"], "source": "s", "attributes": {"maker": "m", "rf": "r"}}
    figures = {"rf_mhz": 2800, "pw_us": 1, "bandwidth_mhz": 2, "scan_s": 4, "burst_pulses": 40}
    first = {"name": "long", "description": "e", "pri": DWELL, **figures}
    modes = [first, *({"name": f"m{place}", "pri": pri} for place, pri in enumerate(pris))]
    library.import_emitters(library_file(file.with_suffix(".json"), {"name": "a", "modes": modes, **about}))
    library.edit_emitter("a", "long", group="pw=1 | pw=2 delay=50")
    library.export_emitters(file)
    return pl.read_csv(file, infer_schema=False)


@pytest.mark.parametrize("force", [False, True])
def test_no_missing_column_erases_a_value(library, file, force):
    table = exported(library, file, *OTHER_PRIS)
    assert set(table.columns) == {*COLUMNS, "maker", "attribute: rf"}
    assert all(table[column].replace("", None).count() for column in table.columns)
    before, refused = library.emitters(), set()
    for column in table.columns:
        table.drop(column).write_csv(path := file.with_stem(column.replace(": ", "")))
        try:
            library.import_emitters(path, force=force)
        except WorkbenchError:
            refused.add(column)
        assert library.emitters() == before, column
    assert refused == NEEDED


def test_a_bare_table_changes_only_what_it_has(library, file):
    table = exported(library, file).select("emitter", "uid", "revision", "levels_us")
    (before,) = library.emitter("a").modes
    table.with_columns(levels_us=pl.lit("800; 1030; 1200")).write_csv(file)
    with pytest.raises(WorkbenchError, match=r"columns that the table lacks.*one count for each"):
        library.import_emitters(file)
    table.with_columns(levels_us=pl.lit("810; 1030")).write_csv(file)
    library.import_emitters(file)
    assert library.emitter("a").modes == [before | {"pri": DWELL | {"levels_us": [810, 1030]}}]


def test_a_renamed_mode_keeps_its_values_and_empty_cells_delete(library, file):
    table = exported(library, file).drop("pulses", "scan_s", "bandwidth_mhz")
    table.with_columns(mode=pl.lit("far"), maker=None, rpm=None).write_csv(file)
    library.import_emitters(file)
    (mode,) = (found := library.emitter("a")).modes
    assert (mode["name"], mode["pri"], mode["bandwidth_mhz"]) == ("far", DWELL, 2)
    assert ("scan_s" in mode, found.attributes) == (False, {"rf": "r"})


def test_an_export_brings_the_deletion_of_a_columns_last_value(library, new_place, file):
    exported(library, file)
    with Library.open(new_place()) as other:
        other.import_emitters(file)
        library.edit_emitter("a", scan="")
        library.export_emitters(file)
        other.import_emitters(file)
        assert "scan_s" not in other.emitter("a").modes[0]
