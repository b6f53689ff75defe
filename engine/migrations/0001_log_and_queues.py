"""The decision log and the queues."""

from alembic import op
from sqlalchemy import JSON, Column, Integer, String, Text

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
    )
    op.create_index("decisions_by_ref", "decisions", ["ref"])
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
        sqlite_autoincrement=True,
    )
    op.create_index("jobs_by_key", "jobs", ["queue", "key", "id"])
    op.create_index("jobs_by_due", "jobs", ["queue", "due_at", "id"])
