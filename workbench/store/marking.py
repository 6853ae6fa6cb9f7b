"""A write marks the tracks whose findings it puts in doubt, and they are judged once it has committed."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, Double, bindparam, case, func, update

from workbench.store.tables import tracks

DUE = "findings due"
"""The key, in a connection's `info`, by which a write says whether to judge once it has committed."""

track = tracks.c


def _no_later_than(time_s: ColumnElement[float]) -> ColumnElement[float]:
    return case((track.unjudged_s < time_s, track.unjudged_s), else_=time_s)


SINCE = update(tracks).values(unjudged_s=_no_later_than(bindparam("since_s", type_=Double)))


def mark_trains(db: Connection, changed_s: Mapping[int, float]) -> None:
    """Each of these tracks has gained or lost trains, or their answers, from that time on."""
    if changed_s:
        rows = [{"changed": id, "since_s": since_s} for id, since_s in changed_s.items()]
        db.execute(SINCE.where(track.id == bindparam("changed")), rows)
        db.info.setdefault(DUE, True)


def mark_listening(db: Connection, site: str | None, since_s: float) -> None:
    """What is known of a site's listening has changed, from that time on."""
    db.execute(SINCE.where(track.awaited_s >= since_s, track.site + "" == site), {"since_s": since_s})
    db.info.setdefault(DUE, True)


def mark_compared(db: Connection, site: str | None, since_s: float) -> None:
    """A site's trains have other tracks or answers from that time on. Levels were judged against them."""
    compared = track.habits["compared_s"].as_float() >= since_s
    db.execute(
        SINCE.where(track.awaited_s >= since_s, track.site + "" == site, compared), {"since_s": since_s}
    )


def mark_terms(db: Connection, *which: ColumnElement[bool]) -> None:
    """These tracks may have another emitter, band or licence."""
    unchanged_s = func.coalesce(track.habits["time_s"].as_float(), 0)
    if db.execute(update(tracks).where(*which).values(unjudged_s=_no_later_than(unchanged_s))).rowcount:
        db.info.setdefault(DUE, True)
