"""Enquiries and their turns."""

from alembic import op
from sqlalchemy import JSON, Column, ForeignKey, Index, Integer, String, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "enquiries",
        Column("id", Text, primary_key=True),
        Column("client", Text, nullable=False),
        Column("created_at", String(24), nullable=False),
        Column("updated_at", String(24), nullable=False, index=True),
        Column("turns", Integer, nullable=False),
        Column("state", JSON, nullable=False),
        Column("case_id", Text),
    )
    op.create_table(
        "enquiry_turns",
        Column("enquiry_id", Text, ForeignKey("enquiries.id"), primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("at", String(24), nullable=False, index=True),
        Column("by", Text, nullable=False),
        Column("audience", Text, nullable=False),
        Column("lang", Text, nullable=False),
        Column("asked", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("topic", Text),
        Column("topic_name", Text),
        Column("said", JSON, nullable=False),
        Column("retrieved", JSON, nullable=False),
        Column("versions", JSON, nullable=False),
        Index("turns_by_topic", "topic", postgresql_using="hash"),
    )
