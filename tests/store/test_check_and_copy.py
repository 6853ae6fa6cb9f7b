import pytest

from tests.helpers import STRANGER, contents, heard, register
from workbench import Library, WorkbenchError


def live_a_little(library):
    register(library)
    library.add_samples(heard("harbour", 3, rf_mhz=9400), "harbour")
    library.relabel_samples([1], "airport")
    library.train("tree", top_up=10)
    library.recognize(heard(STRANGER, 2), site="roof", start="2026-12-01T02:14:07.5")
    library.rerun()
    library.correct(1, "weather")
    library.edit_emitter("weather", description="Météo")


def test_copy_to_postgres_and_back_keeps_every_row(new_postgres, tmp_path):
    places = [tmp_path / "first.db", new_postgres(), tmp_path / "again.db"]
    with Library.open(places[0]) as first:
        live_a_little(first)
        first.copy_to(places[1])
    with Library.open(places[1]) as served:
        served.copy_to(places[2])
        assert contents(places[0]) == contents(places[1]) == contents(places[2])
        assert served.recognize(heard("airport"), "tree")[0].id == 6
        assert served.check() == []


def test_copy_is_one_moment_of_a_library_in_use(library, where, new_place):
    live_a_little(library)
    before, backup, writes = contents(where), new_place(), iter(range(1000))
    with Library.open(where, progress=lambda *_: library.add_emitter(f"e{next(writes)}", pri=50)) as copier:
        copier.copy_to(backup)
    assert contents(backup) == before != contents(where)


def test_copy_never_overwrites(library, where):
    with pytest.raises(WorkbenchError, match="never overwrites"):
        library.copy_to(where)


@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        ("UPDATE trains SET pulses = digest WHERE id = 1", "pulses of train 1"),
        ("DELETE FROM model_states", 'model "tree" is damaged'),
        ("UPDATE modes SET retired_in = 1 WHERE id = 1", 'modes of emitter "harbour"'),
        ("UPDATE recognitions SET standing = 'current'", "wrongly marked"),
        ("DROP INDEX ix_recognitions_time", "schema differs"),
    ],
)
def test_check_finds_damage(library, damage, finding):
    live_a_little(library)
    assert library.check() == []
    with library.database.writing() as db:
        db.exec_driver_sql(damage)
    assert finding in " ".join(library.check())
