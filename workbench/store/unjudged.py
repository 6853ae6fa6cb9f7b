"""When the tracks that writes have marked are judged: at once, or after the last of many writes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from workbench.store.marking import DUE
from workbench.store.tables import tracks

if TYPE_CHECKING:
    from workbench.store.database import Database

track = tracks.c


def put_off(db: Connection) -> None:
    """This write is one of many, whose maker calls `catch_up` when it has done."""
    db.info[DUE] = False


def catch_up(database: Database, site: str | None = None, until_s: float = math.inf) -> None:
    """Judge every marked track. With `until_s`, only a site's, and what was heard from then on is left."""
    due = [track.unjudged_s < until_s, *([track.site + "" == site] if math.isfinite(until_s) else [])]
    while True:
        with database.reading() as db:
            if not db.scalar(select(track.id).where(*due).limit(1)):
                return
        from workbench.store.judging import judge_some  # It loads Numba, which most writes do not need.

        with database.writing() as db:
            judge_some(db, due, until_s)
