"""From the path that a person types to the name under which its file was stored."""

from pathlib import PurePath

from sqlalchemy import ColumnElement, Connection, select


def stored_source(db: Connection, sources: ColumnElement[str], typed: str) -> str:
    """A source is stored without its leading folders, so this is the path's longest known end."""
    parts = PurePath(typed).parts
    ends = [typed, *("/".join(parts[start:]) for start in range(len(parts)))]
    return next((end for end in ends if db.scalar(select(sources).where(sources == end).limit(1))), typed)
