"""Column types that behave the same on SQLite and Postgres."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Column, DateTime, Dialect, ForeignKey, Integer, Text, TypeDecorator


class _SqliteWhole(Integer):
    """Only INTEGER makes SQLite's key the row's own id."""

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], Any]:
        return _bindable


def _bindable(value: Any) -> Any:
    """The driver would take a NumPy integer for a blob, which equals no id."""
    return value if value is None else int(value)


Whole = BigInteger().with_variant(_SqliteWhole, "sqlite")
Name = Text().with_variant(Text(collation="C"), "postgresql")  # Sorts as SQLite does.
Json = JSON(none_as_null=True)


class Moment(TypeDecorator[datetime]):
    """A UTC time. SQLite drops the zone, so it is put back on reading."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def key() -> Column[int]:
    """A row's id. The one writer counts on from the highest, so that bulk rows need no sequence."""
    return Column("id", Whole, primary_key=True, autoincrement=False)


def required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def reference(name: str, table: str, *, nullable: bool = False, **options: Any) -> Column[int]:
    return Column(name, Whole, ForeignKey(f"{table}.id"), nullable=nullable, **options)
