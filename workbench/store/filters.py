"""Which recognitions a query is about."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, TypedDict, get_args

from sqlalchemy import ColumnElement, Connection, or_, select

from workbench.errors import WorkbenchError, no_such
from workbench.spans import Sought, parse_span, positive_span
from workbench.store import emitters
from workbench.store.modes import with_band
from workbench.store.tables import models, recognitions, runs
from workbench.times import When, parse_time
from workbench.verdict import Verdict

PRI_SHARE, RF_SHARE, AOA_MARGIN_DEG = 0.01, 0.005, 5.0  # How far a single number reaches.
column = recognitions.c


class Filters(TypedDict, total=False):
    emitter: str
    verdict: str
    since: When
    until: When
    min_confidence: float
    source: str
    site: str
    model: str
    pri: Sought
    """The train's commonest interval, or any interval of the mode that it matched."""
    rf: Sought
    aoa: Sought
    """`350..10` passes through north."""
    run: int
    history: bool
    """Older answers too, and not only each train's current one."""
    removed: bool
    """Only the answers that were taken back."""


def conditions(db: Connection, filters: Filters) -> list[ColumnElement[Any]]:
    for name in filters.keys() - Filters.__optional_keys__:
        raise no_such("filter", name, Filters.__optional_keys__)
    return [_standing(filters), *_naming(db, filters), *_measured(filters)]


def stored_source(db: Connection, source: str) -> str:
    """A source is stored without its folder, but people type the path that they recognised."""
    known = db.scalar(select(runs.c.id).where(runs.c.source == source).limit(1))
    return source if known else PurePath(source).name


def _standing(filters: Filters) -> ColumnElement[bool]:
    if filters.get("removed"):
        return column.standing == "removed"
    return column.standing != "removed" if filters.get("history") else column.standing == "current"


def _naming(db: Connection, filters: Filters) -> Iterator[ColumnElement[Any]]:
    if "emitter" in filters:
        yield column.emitter_id == emitters.named(db, filters["emitter"], or_removed=True).id
    if "verdict" in filters:
        if filters["verdict"] not in get_args(Verdict):
            raise no_such("verdict", filters["verdict"], get_args(Verdict))
        yield column.verdict == filters["verdict"]
    if "model" in filters:
        ids = dict(db.execute(select(models.c.name, models.c.id)).all())
        if filters["model"] not in ids:
            raise no_such("model", filters["model"], ids)
        yield column.model_id == ids[filters["model"]]
    if "source" in filters:
        yield column.source == stored_source(db, filters["source"])
    if "site" in filters:
        yield column.site == filters["site"]
    if "run" in filters:
        yield column.run_id == filters["run"]


def _measured(filters: Filters) -> Iterator[ColumnElement[Any]]:
    if "since" in filters:
        yield column.time >= parse_time(filters["since"])
    if "until" in filters:
        yield column.time <= parse_time(filters["until"], end_of_day=True)
    if "min_confidence" in filters:
        if not 0 <= filters["min_confidence"] <= 1:
            raise WorkbenchError("min-confidence must be from 0 to 1, as in 0.99.")
        yield column.confidence >= filters["min_confidence"]
    if "pri" in filters:
        of_mode = column.mode_id.in_(with_band("pri_us", *positive_span(filters["pri"], "pri")))
        yield or_(column.pri_us.between(*positive_span(filters["pri"], "pri", share=PRI_SHARE)), of_mode)
    if "rf" in filters:
        yield column.rf_mhz.between(*positive_span(filters["rf"], "rf", share=RF_SHARE))
    if "aoa" in filters:
        yield _in_sector(*parse_span(filters["aoa"], "aoa", margin=AOA_MARGIN_DEG))


def _in_sector(start_deg: float, stop_deg: float) -> ColumnElement[bool]:
    width_deg = 360 if stop_deg - start_deg >= 360 else (stop_deg - start_deg) % 360
    low_deg = start_deg % 360
    return or_(
        column.aoa_deg.between(low_deg, low_deg + width_deg), column.aoa_deg <= low_deg + width_deg - 360
    )
