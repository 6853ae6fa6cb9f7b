"""When each receiver was tuned where."""

from collections.abc import Iterator
from datetime import UTC
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

Whole = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
Moment = sa.DateTime(timezone=True)

# Trains that have no track yet are placed as they will be when they get one.
SPANS = sa.text("""
    SELECT r.run_id, u.recording, u.site AS run_site, t.site, t.clock, t.zero_ns, min(r.heard_at) AS heard_at,
           min(r.first_toa_us) AS first_us, max(r.first_toa_us + r.duration_us) AS last_us
    FROM runs u
    JOIN recognitions r ON r.run_id = u.id
    LEFT JOIN track_trains t ON t.train_id = r.train_id
    WHERE u.recording IS NOT NULL
    GROUP BY r.run_id, u.recording, u.site, t.site, t.clock, t.zero_ns
    ORDER BY r.run_id
""").columns(heard_at=Moment)


def required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def upgrade() -> None:
    table = op.create_table(
        "listening",
        sa.Column("id", Whole, primary_key=True, autoincrement=False),
        sa.Column("run_id", Whole, sa.ForeignKey("runs.id"), nullable=False),
        required("recording", sa.Text()),
        sa.Column("site", Name),
        sa.Column("clock", sa.Text()),
        required("zero_ns", Whole),
        required("start_s", sa.Double()),
        required("length_s", sa.Double()),
        required("origin", sa.Text()),
        required("removed", sa.Boolean()),
        sa.Column("data", sa.LargeBinary()),
    )
    op.create_index("ix_listening_run_id", "listening", ["run_id"])
    op.create_index("ix_listening_length_s", "listening", ["length_s"])
    op.create_index("ix_listening_clock", "listening", ["clock", "start_s"])
    op.bulk_insert(table, list(_spans()))


def _spans() -> Iterator[dict[str, Any]]:
    """Each recording was listened to from its first stored pulse to its last, in a band that is not known."""
    for id, row in enumerate(op.get_bind().execute(SPANS).all(), 1):
        site, clock, zero_ns = row.site, row.clock, row.zero_ns
        if zero_ns is None:
            site, clock, zero_ns = row.run_site, f"run {row.run_id}", 0
            if row.heard_at:
                heard_at = row.heard_at.replace(tzinfo=row.heard_at.tzinfo or UTC)
                clock, zero_ns = None, round(heard_at.timestamp() * 1e6 - row.first_us) * 1000
        yield {
            "id": id,
            "run_id": row.run_id,
            "recording": row.recording,
            "site": site,
            "clock": clock,
            "zero_ns": zero_ns,
            "start_s": row.first_us / 1e6 + zero_ns / 1e9,
            "length_s": (row.last_us - row.first_us) / 1e6,
            "origin": "inferred",
            "removed": False,
        }
