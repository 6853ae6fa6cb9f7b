"""Views for plain SQL. Their columns are a promise to users; the tables under them are not."""

from alembic import op

revision = "0002"
down_revision = "0001"

VIEWS = {
    "recognition_history": """
        SELECT r.id, r.source, r.train, r.pulses, models.name AS model, v.version AS model_version, r.site,
               r.time, r.heard_at, runs.recognized_at, r.verdict, e.name AS emitter, m.name AS mode,
               r.confidence, r.reason, r.duration_us, r.pri_us, r.rf_mhz, r.pw_us, r.aoa_deg,
               runs.library_revision, r.run_id AS run, r.train_id, r.standing,
               r.review, r.reviewed_at, r.reviewed_by
        FROM recognitions r
        JOIN runs ON runs.id = r.run_id
        JOIN model_versions v ON v.id = runs.version_id
        JOIN models ON models.id = v.model_id
        LEFT JOIN emitters e ON e.id = r.emitter_id
        LEFT JOIN modes m ON m.id = r.mode_id
        WHERE r.standing <> 'removed'
    """,
    "current_recognitions": "SELECT * FROM recognition_history WHERE standing = 'current'",
    "current_modes": """
        SELECT e.name AS emitter, m.name AS mode, m.kind, m.learned, m.definition
        FROM modes m JOIN emitters e ON e.id = m.emitter_id
        WHERE m.retired_in IS NULL
    """,
    "current_bands": """
        SELECT e.name AS emitter, m.name AS mode, m.kind, b.quantity, b.low, b.high
        FROM mode_bands b JOIN modes m ON m.id = b.mode_id JOIN emitters e ON e.id = m.emitter_id
        WHERE m.retired_in IS NULL
    """,
    "current_samples": """
        SELECT s.id, e.name AS emitter, s.mode, s.source, s.train, s.pulses, s.origin, s.added_at, s.added_by
        FROM samples s JOIN emitters e ON e.id = s.emitter_id
        WHERE NOT s.removed AND NOT e.removed
    """,
}


def upgrade() -> None:
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")


def downgrade() -> None:
    for name in reversed(VIEWS):
        op.execute(f"DROP VIEW {name}")
