"""Emitters that are known again in any library, what files said of them, and how runs were read."""

import json
from hashlib import sha256
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

Whole = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
LONGEST_LINEAGE = 8
ADDED: dict[str, Any] = {
    "uid": sa.Text(),
    "lineage": sa.Text(),
    "change_id": Whole,
    "undoes": Whole,
    "reason": sa.Text(),
    "successor_id": Whole,
    "moved": sa.JSON(),
}
revisions = sa.table(
    "emitter_revisions",
    *(sa.column(name, Whole) for name in ("id", "emitter_id")),
    *(sa.column(name, sa.JSON()) for name in ("definition", "offered")),
    *(sa.column(name) for name in ("action", "changed_at", "changed_by", "path")),
    *(sa.column(name, kind) for name, kind in ADDED.items()),
)


def upgrade() -> None:
    for name, kind in ADDED.items():
        op.add_column("emitter_revisions", sa.Column(name, kind))
    imports = op.create_table(
        "emitter_imports",
        sa.Column("id", Whole, primary_key=True, autoincrement=False),
        sa.Column("emitter_id", Whole, sa.ForeignKey("emitters.id"), nullable=False),
        sa.Column("uid", sa.Text()),
        sa.Column("lineage", sa.Text()),
        sa.Column("definition", sa.JSON(), nullable=False),
        sa.Column("path", sa.Text()),
        sa.Column("imported_by", sa.Text(), nullable=False),
        sa.Column("change_id", Whole),
    )
    op.add_column("runs", sa.Column("read_as", sa.JSON()))
    _fill(imports)
    op.drop_column("emitter_revisions", "offered")
    for table, column in (
        ("emitter_revisions", "uid"),
        ("emitter_revisions", "change_id"),
        ("emitter_imports", "emitter_id"),
        ("emitter_imports", "uid"),
    ):
        op.create_index(f"ix_{table}_{column}", table, [column])


def _fill(imports: sa.Table) -> None:
    db = op.get_bind()
    rows = db.execute(sa.select(revisions).order_by(revisions.c.id)).all()
    together: dict[Any, list[int]] = {}  # Until now, the revisions of one change shared only their time.
    for row in rows:
        together.setdefault(row.changed_at, []).append(row.id)
    filled, imported, taken = list[dict[str, Any]](), list[dict[str, Any]](), set[str]()
    for _, own in groupby(sorted(rows, key=lambda row: row.emitter_id), lambda row: row.emitter_id):
        history, marks = list(own), list[str]()
        uid = _digest(history[0].definition)[:12]
        while uid in taken:
            uid = _digest(uid)[:12]
        taken.add(uid)
        # Only the undoing of an import removed several emitters at once.
        undone = [row.action for row in history[:2]] == ["imported", "removed"]
        undone = undone and len(together[history[1].changed_at]) > 1
        for number, row in enumerate(history, 1):
            digest = _digest(row.definition)[:7]
            if not (marks and marks[0].endswith(digest)):
                marks.insert(0, f"{len(marks) + 1}-{digest}")
            change_id = together[row.changed_at][0]
            filled.append(
                {
                    "which": row.id,
                    "uid": f"u{uid}",
                    "lineage": " ".join(marks[:LONGEST_LINEAGE]),
                    "change_id": change_id,
                    "undoes": filled[-1]["change_id"] if undone and number == 2 else None,
                }
            )
            if row.action == "imported" and not (undone and number == 1):
                imported.append(
                    {
                        "id": row.id,
                        "emitter_id": row.emitter_id,
                        "definition": row.offered or row.definition,
                        "path": row.path,
                        "imported_by": row.changed_by,
                        "change_id": change_id,
                    }
                )
    if filled:
        db.execute(revisions.update().where(revisions.c.id == sa.bindparam("which")), filled)
    if imported:
        db.execute(imports.insert(), imported)


def _digest(data: Any) -> str:
    return sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
