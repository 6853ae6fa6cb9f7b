"""Alembic's environment: the caller's connection or, under the `alembic` command, WORKBENCH_DB."""

import os

from alembic import context
from sqlalchemy import Connection

from workbench.store import Database
from workbench.store.tables import metadata


def run(db: Connection) -> None:
    context.configure(connection=db, target_metadata=metadata, render_as_batch=True, transactional_ddl=True)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    run(given)
else:
    with Database(os.environ.get("WORKBENCH_DB", "workbench.db")).restructuring() as opened:
        run(opened)
