"""API tokens."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, String, Text, UniqueConstraint

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "tokens",
        Column("id", Text, primary_key=True),
        Column("sha256", Text, nullable=False),
        Column("client", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("profiles", JSON),
        Column("trusted", Boolean, nullable=False),
        Column("test", Boolean, nullable=False),
        Column("created_at", String(24), nullable=False),
        Column("expires_at", String(24)),
        Column("revoked_at", String(24)),
        UniqueConstraint("sha256", name="one_row_for_each_token"),
    )
