"""Stored findings. Each keeps its id, and its dismissal, when its track is judged again."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple, get_args

from sqlalchemy import ColumnElement, Connection, func, select, update

from workbench.errors import NotFoundError, no_such, see
from workbench.filters import FindingFilters
from workbench.records import Finding, FindingKind
from workbench.store import licences
from workbench.store.bulk import in_chunks, insert_rows, new_ids, rows_with, update_rows, user
from workbench.store.filters import heir
from workbench.store.keywords import stated
from workbench.store.tables import emitters, findings, tracks
from workbench.text.times import moment_of, now, period_of
from workbench.text.wording import radar_name

SAME_TIME = timedelta(minutes=5)  # Recognising again may move a finding by a window or two.

finding, track = findings.c, tracks.c
ROWS = select(
    *(
        *finding["id", "kind", "at"],
        track.site,
        finding.track_id,
        *finding["station", "before", "after", "text"],
    ),
    *(track.name, func.coalesce(emitters.c.name, track.verdict), finding.dismissed_at, finding.dismissed_by),
).select_from(findings.join(tracks, track.id == finding.track_id).outerjoin(emitters))
STORED = select(*finding["id", "track_id", "kind", "at", "known_s", "stands"])
SHOWN = finding.stands & ~track.ignored & (track.trains > 0)


class Found(NamedTuple):
    kind: FindingKind
    at_s: float
    before: float | None
    after: float | None
    text: str
    known_s: float
    station: str | None


def find(
    db: Connection, filters: FindingFilters, limit: int | None = None, after: int | None = None
) -> list[Finding]:
    """The latest, oldest first. With `after`, those that were made next after that one, in that order."""
    query = ROWS.where(*_conditions(db, filters)).limit(limit)
    if after is not None:
        return _read(db.execute(query.where(finding.id > after).order_by(finding.id)))
    return _read(db.execute(query.order_by(finding.at.desc(), finding.id.desc())))[::-1]


def dismiss(db: Connection, ids: Sequence[int], dismissed: bool) -> list[Finding]:
    for id in set(ids) - {row.id for row in rows_with(db, STORED, finding.id, ids) if row.stands}:
        raise NotFoundError(f"No finding {id}.", see("workbench finding list"))
    values = {"dismissed_at": now(), "dismissed_by": user()}
    change = update(findings).where(finding.dismissed_at.is_(None) == dismissed)
    for chunk in in_chunks(ids):
        db.execute(change.where(finding.id.in_(chunk)).values(values if dismissed else dict.fromkeys(values)))
    return _read(rows_with(db, ROWS, finding.id, ids))


def settled(db: Connection, site: str | None, since_s: float, until_s: float) -> set[int]:
    """The ids of those that the pulses of that time have settled, and that nobody has dismissed."""
    then = finding.known_s >= since_s, finding.known_s < until_s
    query = ROWS.where(SHOWN, *then, finding.dismissed_at.is_(None), track.site + "" == site)
    return set(db.scalars(query.with_only_columns(finding.id)))


def by_ids(db: Connection, ids: Collection[int]) -> list[Finding]:
    """Oldest first."""
    return sorted(_read(rows_with(db, ROWS, finding.id, ids)), key=lambda each: (each.at, each.id))


def announced(db: Connection) -> set[int]:
    """The ids of those that any `watch` has told of."""
    return set(db.scalars(select(finding.id).where(finding.announced)))


def note_announced(db: Connection, id: int) -> None:
    db.execute(update(findings).where(finding.id == id).values(announced=True))


def revise(db: Connection, judged: Mapping[int, tuple[float, Sequence[Found]]], until_s: float) -> None:
    """For each track: a time, and all of the findings that were settled from then to `until_s`."""
    stored: dict[int, list[Any]] = {id: [] for id in judged}
    for row in rows_with(db, STORED, finding.track_id, judged):
        if row.known_s >= judged[row.track_id][0] or not row.stands:
            stored[row.track_id].append(row)
    kept, fresh = [], []
    for id, (_, found) in judged.items():
        for each in found:
            at = moment_of(each.at_s)
            values = at, each.known_s, each.station, each.before, each.after, each.text, True
            alike = (row for row in stored[id] if row.kind == each.kind and abs(row.at - at) < SAME_TIME)
            if same := min(alike, key=lambda row: abs(row.at - at), default=None):
                stored[id].remove(same)
                kept.append((same.id, *values))
            else:
                fresh.append((*values, id, each.kind))
    names = "at", "known_s", "station", "before", "after", "text", "stands"
    update_rows(db, findings, ("id", *names), kept)
    gone = [
        (row.id, False) for rows in stored.values() for row in rows if row.stands and row.known_s < until_s
    ]
    update_rows(db, findings, ("id", "stands"), gone)
    fresh.sort(key=lambda row: row[0])
    rows = [(id, *row) for id, row in zip(new_ids(db, findings, len(fresh)), fresh, strict=True)]
    insert_rows(db, findings, ("id", *names, "track_id", "kind"), rows, announced=False)


def _conditions(db: Connection, filters: FindingFilters) -> Iterator[ColumnElement[bool]]:
    filters = stated(filters, FindingFilters, "filter")
    period = period_of(filters.get("since"), filters.get("until"))
    yield finding.dismissed_at.is_not(None) if filters.get("dismissed") else finding.dismissed_at.is_(None)
    yield finding.stands & (finding.track_id == heir(db, filters["track"])) if "track" in filters else SHOWN
    if period.since:
        yield finding.at >= period.since
    if period.until:
        yield finding.at <= period.until
    if "site" in filters:
        yield track.site + "" == filters["site"]
    if "kind" in filters:
        if filters["kind"] not in get_args(FindingKind):
            raise no_such("kind of finding", filters["kind"], get_args(FindingKind))
        yield finding.kind == filters["kind"]
    if "station" in filters:
        yield finding.station == licences.named(db, filters["station"])


def _read(rows: Any) -> list[Finding]:
    return [Finding(*row[:9], radar_name(*row[9:11]), *row[11:]) for row in rows]  # type: ignore[call-arg]
