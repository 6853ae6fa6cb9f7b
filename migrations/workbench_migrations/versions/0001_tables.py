"""The tables, and the default model."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

WHOLE = sa.BigInteger().with_variant(sa.Integer, "sqlite")
NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    create_tables()
    add_default_model()
    if op.get_bind().dialect.name == "postgresql":  # Measurements hardly compress, and trying is slow.
        op.execute("ALTER TABLE trains ALTER COLUMN pulses SET STORAGE EXTERNAL")


def downgrade() -> None:
    raise NotImplementedError("Going below the first revision would delete the library.")


def add_default_model() -> None:
    tables = sa.MetaData()
    models, versions = (
        sa.Table(name, tables, autoload_with=op.get_bind()) for name in ("models", "model_versions")
    )
    op.execute(models.insert().values(id=1, name="pri-match", is_default=True, version=1))
    recipe = {"classifier": "pri-match", "settings": {}, "plugins": {}, "training": {}}
    made = {"library_revision": 0, "sample_revision": 0, "trained_at": datetime.now(UTC), "trained_by": ""}
    op.execute(versions.insert().values(id=1, model_id=1, version=1, removed=False, **recipe, **made))


def create_tables() -> None:
    op.create_table(
        "cache",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("family", sa.Text(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("contents", sa.LargeBinary(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_cache"),
    )
    op.create_index("ix_cache_family", "cache", ["family"])
    op.create_table(
        "emitters",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("revision", WHOLE, nullable=False),
        sa.Column("removed", sa.Boolean(), nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_emitters"),
    )
    op.create_index("ix_emitters_name", "emitters", ["name"])
    op.create_index(
        "uq_emitters_live_name",
        "emitters",
        ["name"],
        unique=True,
        sqlite_where=sa.text("NOT removed"),
        postgresql_where=sa.text("NOT removed"),
    )
    op.create_table(
        "models",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("is_default", sa.Boolean(), nullable=False),
        sa.Column("version", WHOLE),
        sa.PrimaryKeyConstraint("id", name="pk_models"),
    )
    op.create_index("ix_models_name", "models", ["name"], unique=True)
    op.create_table(
        "trains",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("origin_ns", WHOLE, nullable=False),
        sa.Column("measurements", sa.Text(), nullable=False),
        sa.Column("pulses", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_trains"),
    )
    op.create_index("ix_trains_digest", "trains", ["digest"], unique=True)
    op.create_table(
        "emitter_revisions",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("emitter_id", WHOLE, nullable=False),
        sa.Column("revision", WHOLE, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("definition", sa.JSON(), nullable=False),
        sa.Column("offered", sa.JSON()),
        sa.Column("changed_at", MOMENT, nullable=False),
        sa.Column("changed_by", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["emitter_id"], ["emitters.id"], name="fk_emitter_revisions_emitter_id"),
        sa.PrimaryKeyConstraint("id", name="pk_emitter_revisions"),
    )
    op.create_index(
        "ix_emitter_revisions_emitter_id", "emitter_revisions", ["emitter_id", "revision"], unique=True
    )
    op.create_index("ix_emitter_revisions_name", "emitter_revisions", ["name"])
    op.create_table(
        "emitter_tags",
        sa.Column("emitter_id", WHOLE, nullable=False),
        sa.Column("tag", NAME, nullable=False),
        sa.ForeignKeyConstraint(["emitter_id"], ["emitters.id"], name="fk_emitter_tags_emitter_id"),
        sa.PrimaryKeyConstraint("emitter_id", "tag", name="pk_emitter_tags"),
    )
    op.create_index("ix_emitter_tags_tag", "emitter_tags", ["tag"])
    op.create_table(
        "model_versions",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("model_id", WHOLE, nullable=False),
        sa.Column("version", WHOLE, nullable=False),
        sa.Column("extractor", sa.Text()),
        sa.Column("classifier", sa.Text(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("plugins", sa.JSON(), nullable=False),
        sa.Column("training", sa.JSON(), nullable=False),
        sa.Column("library_revision", WHOLE, nullable=False),
        sa.Column("sample_revision", WHOLE, nullable=False),
        sa.Column("trained_at", MOMENT, nullable=False),
        sa.Column("trained_by", sa.Text(), nullable=False),
        sa.Column("removed", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="fk_model_versions_model_id"),
        sa.PrimaryKeyConstraint("id", name="pk_model_versions"),
    )
    op.create_index("ix_model_versions_model_id", "model_versions", ["model_id", "version"], unique=True)
    op.create_table(
        "samples",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("train_id", WHOLE, nullable=False),
        sa.Column("emitter_id", WHOLE, nullable=False),
        sa.Column("mode", sa.Text()),
        sa.Column("source", NAME, nullable=False),
        sa.Column("train", sa.Text(), nullable=False),
        sa.Column("pulses", WHOLE, nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("added_at", MOMENT, nullable=False),
        sa.Column("added_by", sa.Text(), nullable=False),
        sa.Column("removed", sa.Boolean(), nullable=False),
        sa.Column("revision", WHOLE, nullable=False),
        sa.ForeignKeyConstraint(["emitter_id"], ["emitters.id"], name="fk_samples_emitter_id"),
        sa.ForeignKeyConstraint(["train_id"], ["trains.id"], name="fk_samples_train_id"),
        sa.PrimaryKeyConstraint("id", name="pk_samples"),
    )
    op.create_index("ix_samples_emitter_id", "samples", ["emitter_id", "removed", "train_id"])
    op.create_index("ix_samples_revision", "samples", ["revision"])
    op.create_index("ix_samples_train_id", "samples", ["train_id"], unique=True)
    op.create_table(
        "model_states",
        sa.Column("version_id", WHOLE, nullable=False),
        sa.Column("part", WHOLE, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["version_id"], ["model_versions.id"], name="fk_model_states_version_id"),
        sa.PrimaryKeyConstraint("version_id", "part", name="pk_model_states"),
    )
    op.create_table(
        "modes",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("emitter_id", WHOLE, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("definition", sa.JSON(), nullable=False),
        sa.Column("learned", sa.Boolean(), nullable=False),
        sa.Column("added_in", WHOLE, nullable=False),
        sa.Column("retired_in", WHOLE),
        sa.ForeignKeyConstraint(["added_in"], ["emitter_revisions.id"], name="fk_modes_added_in"),
        sa.ForeignKeyConstraint(["emitter_id"], ["emitters.id"], name="fk_modes_emitter_id"),
        sa.ForeignKeyConstraint(["retired_in"], ["emitter_revisions.id"], name="fk_modes_retired_in"),
        sa.PrimaryKeyConstraint("id", name="pk_modes"),
    )
    op.create_index("ix_modes_added_in", "modes", ["added_in"])
    op.create_index("ix_modes_emitter_id", "modes", ["emitter_id"])
    op.create_index("ix_modes_retired_in", "modes", ["retired_in"])
    op.create_table(
        "runs",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("source", NAME, nullable=False),
        sa.Column("site", NAME),
        sa.Column("version_id", WHOLE, nullable=False),
        sa.Column("library_revision", WHOLE, nullable=False),
        sa.Column("recognized_at", MOMENT, nullable=False),
        sa.Column("recognized_by", sa.Text(), nullable=False),
        sa.Column("trains", WHOLE, nullable=False),
        sa.Column("evidence", sa.JSON(), nullable=False),
        sa.Column("fingerprint", sa.Text()),
        sa.Column("recording", sa.Text()),
        sa.Column("rerun_of", WHOLE),
        sa.ForeignKeyConstraint(["rerun_of"], ["runs.id"], name="fk_runs_rerun_of"),
        sa.ForeignKeyConstraint(["version_id"], ["model_versions.id"], name="fk_runs_version_id"),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
    )
    op.create_index("ix_runs_fingerprint", "runs", ["fingerprint"])
    op.create_index("ix_runs_recording", "runs", ["recording"])
    op.create_index("ix_runs_source", "runs", ["source"])
    op.create_table(
        "sample_changes",
        sa.Column("sample_id", WHOLE, nullable=False),
        sa.Column("revision", WHOLE, nullable=False),
        sa.Column("earlier_emitter_id", WHOLE, nullable=False),
        sa.Column("earlier_mode", sa.Text()),
        sa.Column("earlier_origin", sa.Text(), nullable=False),
        sa.Column("earlier_removed", sa.Boolean(), nullable=False),
        sa.Column("changed_at", MOMENT, nullable=False),
        sa.Column("changed_by", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["earlier_emitter_id"], ["emitters.id"], name="fk_sample_changes_earlier_emitter_id"
        ),
        sa.ForeignKeyConstraint(["sample_id"], ["samples.id"], name="fk_sample_changes_sample_id"),
        sa.PrimaryKeyConstraint("sample_id", "revision", name="pk_sample_changes"),
    )
    op.create_table(
        "mode_bands",
        sa.Column("mode_id", WHOLE, nullable=False),
        sa.Column("quantity", sa.Text(), nullable=False),
        sa.Column("low", sa.Double(), nullable=False),
        sa.Column("high", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["mode_id"], ["modes.id"], name="fk_mode_bands_mode_id"),
    )
    op.create_index("ix_mode_bands_mode_id", "mode_bands", ["mode_id"])
    op.create_index("ix_mode_bands_quantity", "mode_bands", ["quantity", "low", "high", "mode_id"])
    op.create_table(
        "recognitions",
        sa.Column("id", WHOLE, autoincrement=False, nullable=False),
        sa.Column("run_id", WHOLE, nullable=False),
        sa.Column("train_id", WHOLE, nullable=False),
        sa.Column("standing", sa.Text(), nullable=False),
        sa.Column("time", MOMENT, nullable=False),
        sa.Column("source", NAME, nullable=False),
        sa.Column("site", NAME),
        sa.Column("model_id", WHOLE, nullable=False),
        sa.Column("train", sa.Text(), nullable=False),
        sa.Column("pulses", WHOLE, nullable=False),
        sa.Column("heard_at", MOMENT),
        sa.Column("first_toa_us", sa.Double(), nullable=False),
        sa.Column("duration_us", sa.Double(), nullable=False),
        sa.Column("pri_us", sa.Double()),
        sa.Column("rf_mhz", sa.Double()),
        sa.Column("pw_us", sa.Double()),
        sa.Column("aoa_deg", sa.Double()),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("emitter_id", WHOLE),
        sa.Column("mode_id", WHOLE),
        sa.Column("confidence", sa.Double()),
        sa.Column("reason", sa.Text()),
        sa.Column("candidates", sa.JSON(), nullable=False),
        sa.Column("review", sa.Text()),
        sa.Column("reviewed_at", MOMENT),
        sa.Column("reviewed_by", sa.Text()),
        sa.ForeignKeyConstraint(["emitter_id"], ["emitters.id"], name="fk_recognitions_emitter_id"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_recognitions_run_id"),
        sa.ForeignKeyConstraint(["train_id"], ["trains.id"], name="fk_recognitions_train_id"),
        sa.PrimaryKeyConstraint("id", name="pk_recognitions"),
    )
    op.create_index("ix_recognitions_emitter_id", "recognitions", ["emitter_id", "time", "id", "standing"])
    op.create_index("ix_recognitions_run_id", "recognitions", ["run_id"])
    op.create_index("ix_recognitions_site", "recognitions", ["site", "time", "id", "standing"])
    op.create_index("ix_recognitions_source", "recognitions", ["source", "time", "id", "standing"])
    measured = ["mode_id", "confidence", "pri_us", "rf_mhz", "aoa_deg"]
    op.create_index(
        "ix_recognitions_time", "recognitions", ["time", "id", "standing", "verdict", "model_id", *measured]
    )
    for name in measured:
        known = sa.text(f"{name} IS NOT NULL")
        op.create_index(
            f"ix_recognitions_{name}",
            "recognitions",
            [name, "standing"],
            sqlite_where=known,
            postgresql_where=known,
        )
    op.create_index("ix_recognitions_train_id", "recognitions", ["train_id"])
    op.create_index("ix_recognitions_verdict", "recognitions", ["verdict", "time", "id", "standing"])
