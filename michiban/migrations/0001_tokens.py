"""API tokens, accounts and sessions."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, ForeignKey, String, Text, UniqueConstraint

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
    op.create_table(
        "accounts",
        Column("name", Text, primary_key=True),
        Column("key", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("password_hash", Text, nullable=False),
        Column("created_at", String(24), nullable=False),
        Column("disabled_at", String(24)),
        UniqueConstraint("key", name="one_account_for_each_name"),
    )
    op.create_table(
        "sessions",
        Column("sha256", Text, primary_key=True),
        Column("account", Text, ForeignKey("accounts.name"), nullable=False),
        Column("created_at", String(24), nullable=False),
        Column("used_at", String(24), nullable=False),
    )
