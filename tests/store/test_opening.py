import sqlite3

import pytest
from sqlalchemy import make_url

from tests.helpers import contents, register
from workbench import Library, WorkbenchError

SECRET = "hunter2"


def test_missing_library_is_not_created_by_reading(where):
    with Library(where) as library:
        with pytest.raises(WorkbenchError, match="does not exist"):
            library.emitters()
        assert not library.database.exists()


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "notes.db").write_text("toa_us\n" + "100\n" * 500)
    foreign = sqlite3.connect(tmp_path / "other.db")
    foreign.execute("CREATE TABLE recipes (name)")
    foreign.close()
    for file in list(tmp_path.iterdir()):
        before = file.read_bytes()
        with pytest.raises(WorkbenchError, match="is not a library"):
            Library.open(file)
        assert file.read_bytes() == before


def test_library_from_a_newer_release_asks_for_a_newer_program(library, where):
    with library.database.writing() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    for attempt in (Library.emitters, Library.upgrade):
        with Library(where) as newer, pytest.raises(WorkbenchError, match="newer release"):
            attempt(newer)


@pytest.mark.parametrize("name", ["with space.db", "50%.db", "what?.db", "ü#1.db"])
def test_any_file_name_will_do(tmp_path, name):
    with Library.open(tmp_path / name) as library:
        register(library)
    assert [file.name for file in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    "address",
    [
        f"postgresql://me:{SECRET}@127.0.0.1:1/radars",
        f"postgres://me@127.0.0.1:1/radars?password={SECRET}",
        f"postgresql://me:x@{SECRET}@127.0.0.1:1/radars",
        f"postgresql://me:{SECRET}/radars",
        f"postgresql:/me:{SECRET}@127.0.0.1/radars",
        f"mysql://me:{SECRET}@127.0.0.1:1/radars",
        f"host=127.0.0.1 password={SECRET}",
        f"me:{SECRET}@127.0.0.1",
    ],
)
def test_password_is_never_printed(run, tmp_path, address):
    assert SECRET not in run.error("--db", address, "emitter", "add", "x", "--pri", "100")
    assert list(tmp_path.iterdir()) == []


def test_wrong_password_is_named_but_not_shown(new_postgres):
    url = make_url(new_postgres()).set(password=SECRET).render_as_string(hide_password=False)
    with pytest.raises(WorkbenchError, match="authentication failed") as refusal:
        Library.open(url)
    assert SECRET not in str(refusal.value)


def test_read_only_library_refuses_changes(library, where):
    register(library)
    before = contents(where)
    with Library.open(where, read_only=True) as reader, pytest.raises(WorkbenchError, match="read-only"):
        reader.remove_emitter("harbour")
    assert contents(where) == before
