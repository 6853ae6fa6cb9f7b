"""Opening a library, and its transactions."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from workbench.errors import Advice, Command, DatabaseError, NotFoundError, Option, WorkbenchError
from workbench.store import engines, marking, schema, unjudged
from workbench.store.location import locate

Check = Callable[[Connection], None]
_provisos: ContextVar[list[Check]] = ContextVar("provisos")


class Database:
    """One library's database. Nothing is touched, or created, until the first transaction."""

    def __init__(
        self, where: str | os.PathLike[str], *, create: bool = False, read_only: bool = False
    ) -> None:
        self.location = locate(where)
        self.name = self.location.name
        self._sealed = bool(self.location.path and engines.is_sealed(self.location.path))
        self.read_only = read_only or self._sealed
        self._create = create and not self.read_only
        self._engine = engines.connect(self.location, self._sealed)
        self._ready = False

    def close(self) -> None:
        self._engine.dispose()

    def reading(self) -> AbstractContextManager[Connection]:
        self.make_ready()
        return self._transaction(write=False)

    def writing(self) -> AbstractContextManager[Connection]:
        """All or nothing. Other writers wait meanwhile, so do long computation before it."""
        self.make_ready()
        return self._transaction(write=True)

    @contextmanager
    def provided(self, check: Check) -> Iterator[None]:
        """Run `check` now, and again as the block's first write begins. It raises to prevent that write."""
        with self.reading() as db:
            check(db)
        before = _provisos.set([*_provisos.get([]), check])
        try:
            yield
        finally:
            _provisos.reset(before)

    def create(self) -> None:
        """Make the library if there is none, even if it was opened without `create`."""
        if not self.exists():
            self._migrate(schema.newest())
        self.make_ready()

    def exists(self) -> bool:
        return self._ready or self._revision() is not None

    def make_ready(self) -> None:
        """Check that this is a library of this release, or create one where that is allowed."""
        if self._ready:
            return
        revision = self._revision()
        if revision is None and not self._create:
            raise self._missing()
        if revision is None:
            self._migrate(schema.newest())
        elif revision != schema.newest():
            how = "Copy it to a folder that you may write to, and there run" if self._sealed else "Run"
            raise WorkbenchError(
                f"{self.name} is from an older release.",
                Advice("%s: %s", how, Command("workbench db upgrade")),
            )
        self._ready = True

    def upgrade(self) -> tuple[str, str]:
        """Migrate to the newest schema. Gives the revisions before and after."""
        revision = self._revision()
        if revision is None:
            raise self._missing()
        if revision != schema.newest():
            self._migrate(schema.newest())
        return revision, schema.newest()

    def vacuum(self) -> None:
        """Let SQLite's file shrink, and Postgres use again the space of what was deleted."""
        with self._connection() as db:
            steps = (
                ["VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"] if engines.is_sqlite(db) else ["VACUUM trains"]
            )
            db.detach()  # So that no later transaction inherits the setting below.
            if not engines.is_sqlite(db):
                db.connection.dbapi_connection.autocommit = True  # type: ignore[union-attr]
            for step in steps:
                db.exec_driver_sql(step)

    @contextmanager
    def restructuring(self) -> Iterator[Connection]:
        """A writing transaction in which tables may be created and rebuilt, whatever the schema now is."""
        self._refuse_if_read_only()
        with self._connection() as db:
            driver: Any = db.connection.driver_connection
            if engines.is_sqlite(db):
                engines.use_write_ahead_log(driver)
                driver.execute("PRAGMA foreign_keys = OFF")  # Rebuilding a table must not cascade.
            db.detach()  # So that no later transaction inherits that setting.
            engines.begin(db, write=True)
            yield db
            if engines.is_sqlite(db) and db.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise WorkbenchError(f"{self.name} is unchanged: some rows would refer to missing ones.")
            db.commit()

    def _migrate(self, revision: str) -> None:
        with self.restructuring() as db:
            schema.migrate(db, revision)

    def _revision(self) -> str | None:
        path = self.location.path
        if path and path.is_dir():
            raise WorkbenchError(f"{self.name} is a folder. A library is a file, such as workbench.db.")
        if path and not path.exists():
            return None
        with self._transaction(write=False) as db:
            return schema.revision_of(db, self.name)

    def _missing(self) -> NotFoundError:
        return NotFoundError(
            f"The library {self.name} does not exist.",
            Advice(
                "Check %s, or create it with: %s, emitter import or sample add.",
                Option("--db"),
                Command("workbench emitter add"),
            ),
        )

    def _refuse_if_read_only(self) -> None:
        if self.read_only:
            reason = ", as you may not write to it or its folder" * self._sealed
            raise WorkbenchError(f"{self.name} is open read-only{reason}.")

    @contextmanager
    def _unchanged_meanwhile(self) -> Iterator[None]:
        """A sealed file at rest is read without locks, so a change by its owner must be noticed otherwise."""
        path = self.location.path
        before = self._sealed and path and engines.is_at_rest(path) and path.stat().st_mtime_ns
        yield
        if before and path and path.stat().st_mtime_ns != before:
            raise DatabaseError(f"{self.name} was changed while it was being read. Try again.")

    @contextmanager
    def _transaction(self, write: bool) -> Iterator[Connection]:
        if write:
            self._refuse_if_read_only()
        with self._connection() as db, self._unchanged_meanwhile():
            engines.begin(db, write)
            db.info.pop(marking.DUE, None)
            while write and (checks := _provisos.get([])):
                checks.pop()(db)
            yield db
            db.commit()
            is_due = db.info.get(marking.DUE)
        if is_due:
            unjudged.catch_up(self)

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        path = self.location.path
        if path and not path.parent.is_dir():
            raise DatabaseError(f"{self.name}: the folder {path.parent} does not exist.")
        try:
            with self._engine.connect() as db:
                yield db
        except (
            DBAPIError,
            self._engine.dialect.loaded_dbapi.Error,
            OverflowError,
            UnicodeEncodeError,
        ) as error:
            raise engines.explained(getattr(error, "orig", error), self.name) from None
