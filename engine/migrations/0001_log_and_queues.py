"""The decision log and the queues."""

from alembic import op
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    String,
    Text,
    UniqueConstraint,
    text,
)

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "decisions",
        Column("seq", Integer, primary_key=True),
        Column("id", Text, nullable=False, unique=True),
        Column("created_at", String(24), nullable=False),
        Column("client", Text, nullable=False),
        Column("ref", Text),
        Column("profile", Text, nullable=False),
        Column("profile_version", Integer, nullable=False),
        Column("model", Text, nullable=False),
        Column("answers", JSON, nullable=False),
        Column("facts", JSON, nullable=False),
        Column("rule", Integer),
        Column("action", Text, nullable=False),
        Column("versions", JSON, nullable=False),
        Column("state_hash", Text, nullable=False),
        Column("state", JSON(none_as_null=True)),
        Column("requires", JSON(none_as_null=True)),
        Column("replaces", Text),
        Column("idempotency_key", Text),
        Column("request_hash", Text),
        Column("callback_url", Text),
        Column("discarded_at", String(24)),
        Index("decisions_by_profile", "profile", "created_at"),
        Index("decisions_by_age", "discarded_at", "created_at"),
        UniqueConstraint("client", "idempotency_key", name="one_decision_for_each_key"),
    )
    op.create_index("decisions_by_ref", "decisions", ["ref"], postgresql_using="hash")
    op.create_table(
        "profile_versions",
        Column("profile", Text, primary_key=True),
        Column("version", Integer, primary_key=True),
        Column("content", JSON, nullable=False),
        Column("required_versions", JSON, nullable=False),
        Column("created_at", String(24), nullable=False),
    )
    op.create_table(
        "reviews",
        Column("seq", Integer, primary_key=True),
        Column("decision_id", Text, ForeignKey("decisions.id"), nullable=False, unique=True),
        Column("status", Text, nullable=False),
        Column("resolved_at", String(24)),
        Column("resolved_by", Text),
        Column("final_action", Text),
        Column("final_answers", JSON(none_as_null=True)),
        Column("note", Text),
        Index("reviews_by_status", "status", "seq"),
    )
    op.create_table(
        "feedback",
        Column("id", Integer, primary_key=True),
        Column("decision_id", Text, ForeignKey("decisions.id"), nullable=False, index=True),
        Column("created_at", String(24), nullable=False),
        Column("client", Text, nullable=False),
        Column("by", Text, nullable=False),
        Column("correct", JSON, nullable=False),
        Column("note", Text),
    )
    op.create_table(
        "callbacks",
        Column("decision_id", Text, ForeignKey("decisions.id"), primary_key=True),
        Column("status", Text, nullable=False),
        Column("attempts", Integer, nullable=False),
        Column("last_error", Text),
        Column("next_at", String(24)),
    )
    op.create_table(
        "model_versions",
        Column("version", Integer, primary_key=True, autoincrement=False),
        Column("created_at", String(24), nullable=False),
        Column("by", Text, nullable=False),
        Column("profile", Text, nullable=False),
        Column("model", Text, nullable=False),
        Column("base", Text, nullable=False),
        Column("questions", Text, nullable=False),
        Column("fitted", JSON, nullable=False),
        Column("summary", JSON, nullable=False),
    )
    op.create_table(
        "model_choices",
        Column("id", Integer, primary_key=True),
        Column("created_at", String(24), nullable=False),
        Column("by", Text, nullable=False),
        Column("profile", Text, nullable=False),
        Column("version", Integer, ForeignKey("model_versions.version")),
    )
    op.create_table(
        "ledger",
        Column("seq", Integer, primary_key=True, autoincrement=False),
        Column("kind", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("event", Text, nullable=False),
        Column("digest", Text, nullable=False),
        Column("mac", Text, nullable=False),
        Index("ledger_by_subject", "kind", "subject", "seq"),
    )
    head = op.create_table(
        "ledger_head", Column("seq", Integer, nullable=False), Column("seal", Text, nullable=False)
    )
    op.bulk_insert(head, [{"seq": 0, "seal": ""}])
    op.create_table(
        "jobs",
        Column("id", Integer, primary_key=True),
        Column("queue", Text, nullable=False),
        Column("key", Text, nullable=False),
        Column("payload", JSON, nullable=False),
        Column("created_at", String(24), nullable=False),
        Column("due_at", String(24)),
        Column("attempts", Integer, nullable=False),
        Column("last_error", Text),
        Column("claimed_by", Integer),
        Column("parked", Boolean),
        sqlite_autoincrement=True,
    )
    op.create_index("jobs_by_key", "jobs", ["queue", "key", "id"])
    for name, columns, rows in (
        ("jobs_by_due", ["queue", "due_at", "id"], text("parked IS NULL")),
        ("jobs_claimed", ["queue", "key"], text("claimed_by IS NOT NULL")),
    ):
        op.create_index(name, "jobs", columns, sqlite_where=rows, postgresql_where=rows)
