"""What was received, and what of it could not be read."""

from alembic import op
from sqlalchemy import Column, Integer, LargeBinary, String, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "received",
        Column("digest", Text, primary_key=True),
        Column("received_at", String(24), nullable=False, index=True),
    )
    op.create_table(
        "unreadable",
        Column("id", Integer, primary_key=True),
        Column("received_at", String(24), nullable=False),
        Column("cause", Text, nullable=False),
        Column("body", LargeBinary, nullable=False),
    )
