"""Cases, their decisions and the closures in force."""

from alembic import op
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Integer,
    String,
    Text,
    UniqueConstraint,
)

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "cases",
        Column("id", Text, primary_key=True),
        Column("route", Text, nullable=False),
        Column("ref", Text, nullable=False),
        Column("report", JSON, nullable=False),
        Column("input_hash", Text, nullable=False),
        Column("problems", JSON, nullable=False),
        Column("as_of", String(24)),
        Column("ahead", Boolean, nullable=False),
        Column("historical", Boolean, nullable=False),
        Column("action", Text, nullable=False),
        Column("decision_id", Text, nullable=False),
        Column("review_id", Text, index=True),
        Column("created_at", String(24), nullable=False),
        *(Column(side, Float) for side in ("west", "south", "east", "north")),
        Column("recheck_queued", Boolean, nullable=False),
        UniqueConstraint("route", "ref", name="one_case_for_each_report"),
    )
    op.create_table(
        "case_decisions",
        Column("seq", Integer, primary_key=True),
        Column("case_id", Text, ForeignKey("cases.id"), nullable=False, index=True),
        Column("decision_id", Text, nullable=False),
        Column("input_hash", Text, nullable=False),
    )
    op.create_table(
        "closures",
        Column("id", Integer, primary_key=True),
        Column("case_id", Text, ForeignKey("cases.id"), nullable=False, index=True),
        Column("geometry", JSON, nullable=False),
        Column("name", Text),
        Column("modes", JSON, nullable=False),
        Column("since", Integer, index=True),
        Column("until", Integer, index=True),
        sqlite_autoincrement=True,
    )
