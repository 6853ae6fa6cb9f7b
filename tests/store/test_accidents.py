import signal
from itertools import count

import pytest
from sqlalchemy import Engine, event

from tests.helpers import contents, emitter, heard, library_file, register
from tests.store import victims
from workbench import Library, WorkbenchError


def kept(where):
    return contents(where) | {"cache": None}


def kill_at_each_step(where, method, *arguments, stride=1):
    """Yields after each kill, until the job runs to its end."""
    for step in count(0, stride):
        status = victims.outcome(victims.die_at, step, where, method, *arguments)
        if status == 0:
            assert step > stride
            return
        assert status == -signal.SIGKILL
        yield


def test_killed_import_leaves_the_old_library_or_the_new(library, where, tmp_path):
    register(library)
    file = library_file(
        tmp_path / "more.json", emitter("harbour", 800), *(emitter(f"e{n}", 100 + n) for n in range(50))
    )
    before = kept(where)
    for _ in kill_at_each_step(where, "import_emitters", file):
        assert kept(where) == before
    assert (library.check(), library.count_emitters()) == ([], 53)


def test_killed_retrain_leaves_the_old_model_or_the_new(library, where):
    register(library, "harbour", "airport")
    library.train("tree", top_up=10)
    register(library, "weather")
    before = kept(where)
    for _ in kill_at_each_step(where, "retrain", "tree", stride=2):
        assert (kept(where), library.check()) == (before, [])
    assert (library.check(), library.model("tree").version) == ([], 2)


def test_killed_migration_leaves_no_half_made_library(where):
    for _ in kill_at_each_step(where, "check", stride=9):
        with Library(where) as library:
            assert not library.database.exists() or library.check() == []
    with Library(where) as library:
        assert library.check() == []


def test_full_disk_is_an_error_that_loses_nothing(tmp_path):
    with Library.open(where := tmp_path / "radars.db") as library:
        register(library)
    file = library_file(tmp_path / "more.json", *(emitter(f"e{n}", 100 + n) for n in range(2000)))
    before = kept(where)
    assert (
        victims.outcome(victims.run_out_of_room, 200_000, where, "import_emitters", file) == victims.REFUSED
    )
    with Library.open(where) as library:
        assert (kept(where), library.check()) == (before, [])


def test_server_that_drops_the_connection_loses_nothing(new_postgres):
    with Library.open(where := new_postgres()) as library:
        register(library)
        before = kept(where)

        def drop(connection, cursor, statement, *rest):
            if statement.startswith("INSERT INTO runs"):
                cursor.execute("SELECT pg_terminate_backend(pg_backend_pid())")

        event.listen(Engine, "before_cursor_execute", drop)
        try:
            with pytest.raises(WorkbenchError, match="terminating connection"):
                library.recognize(heard("harbour"))
        finally:
            event.remove(Engine, "before_cursor_execute", drop)
        assert (kept(where), library.check()) == (before, [])


def test_eight_processes_create_and_use_one_library_at_once(where, tmp_path):
    with Library.open(tmp_path / "warm.db") as warm:  # So that the eight need not each compile.
        register(warm)
        warm.train("tree", top_up=5)
        warm.recognize(heard("harbour"))
    together = victims.PROCESSES.Barrier(8)
    crowd = [
        victims.PROCESSES.Process(target=victims.do_everything, args=(n, where, tmp_path, together))
        for n in range(8)
    ]
    for process in crowd:
        process.start()
    for process in crowd:
        process.join()
    assert [process.exitcode for process in crowd] == [0] * 8
    with Library.open(where) as library:
        counts = library.count_emitters(), len(library.emitter("shared").modes), library.count_samples()
        assert (counts, library.count_recognitions(), library.check()) == ((17, 8, 24), 8, [])
