"""What differs between SQLite and Postgres: connecting, and starting a transaction."""

import sqlite3
import time
from typing import Any

from pydantic_core import from_json
from sqlalchemy import Connection, Engine, create_engine, event

from workbench.errors import WorkbenchError
from workbench.export import json_text
from workbench.store.location import Location

WAIT_FOR_WRITER_S = 600  # Longer than saving the largest file takes.
WAIT_FOR_SERVER_S = 10
WRITER_LOCK = 0x776F726B62656E63  # Any number will do, so long as every process uses it.
PAGE_CACHE_KIB = 65_536


def connect(location: Location) -> Engine:
    shared: dict[str, Any] = {"hide_parameters": True, "max_overflow": -1}
    shared |= {"json_serializer": json_text, "json_deserializer": from_json}
    if location.path:
        # Python's driver would commit DDL by itself, so `begin` takes transactions over from it.
        arguments = {"timeout": WAIT_FOR_WRITER_S, "isolation_level": None}
        engine = create_engine(location.url, connect_args=arguments, **shared)
        setup = ["PRAGMA foreign_keys = ON", f"PRAGMA cache_size = -{PAGE_CACHE_KIB}"]
    else:
        url = location.url.set(query={"connect_timeout": str(WAIT_FOR_SERVER_S), **location.url.query})
        try:
            # A prepared statement would keep the plan that suited its table when that was still small.
            shared["connect_args"] = {"prepare_threshold": None}
            engine = create_engine(url, pool_pre_ping=True, client_encoding="utf8", **shared)
        except ImportError:
            raise WorkbenchError('Postgres needs the postgres extra: pip install ".[postgres]".') from None
        setup = ["SET TIME ZONE 'UTC'", "SET jit = off"]  # Compiling a query takes longer than any of ours.

    @event.listens_for(engine, "connect")
    def set_up(driver: Any, record: object) -> None:
        for statement in setup:
            driver.execute(statement)
        driver.commit()

    return engine


def is_sqlite(db: Connection) -> bool:
    return db.dialect.name == "sqlite"


def begin(db: Connection, write: bool) -> None:
    """A reader sees one moment of the library. Writers take turns, so none has to retry."""
    if is_sqlite(db):
        db.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
    elif write:
        db.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        db.exec_driver_sql(f"SELECT pg_advisory_xact_lock({WRITER_LOCK})")
    else:
        db.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")


def use_write_ahead_log(driver: sqlite3.Connection) -> None:
    """Let readers work beside the writer. SQLite does not wait its turn for this switch, so this does."""
    deadline = time.monotonic() + WAIT_FOR_WRITER_S
    while True:
        try:
            driver.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
