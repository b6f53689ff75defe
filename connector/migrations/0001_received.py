"""What was received, and what of it could not be read."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Integer, LargeBinary, String, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "received",
        Column("digest", Text, primary_key=True),
        Column("received_at", String(24), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "unreadable",
        Column("id", Integer, primary_key=True),
        Column("received_at", String(24), nullable=False),
        Column("cause", Text, nullable=False),
        Column("body", LargeBinary, nullable=False),
    )
    op.create_table(
        "entities",
        Column("route", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("seen_at", String(24), nullable=False),
        Column("resting_hash", Text),
    )
    op.create_table(
        "sweeps",
        Column("route", Text, primary_key=True),
        Column("first_at", String(24), nullable=False),
        Column("read_to", String(24)),
        Column("all_read_at", String(24)),
        Column("shadow", Boolean, nullable=False),
    )
    op.create_table(
        "gauges",
        Column("route", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("state", JSON, nullable=False),
        Column("heard_at", String(24)),
    )
    op.create_table(
        "alerts",
        Column("case_id", Text, primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("decision_id", Text, nullable=False),
        Column("reason", Text, nullable=False),
        Column("severity", Text, nullable=False),
        Column("issued_at", String(24), nullable=False),
        Column("ended_at", String(24)),
        Column("silent", Boolean, nullable=False),
        Column("held", Boolean, nullable=False),
        Column("urgent", Boolean, nullable=False),
        Column("road_open", Boolean, nullable=False),
        Column("input_hash", Text),
        Column("alarm_at", String(24)),
        Column("life", Boolean, nullable=False),
    )
