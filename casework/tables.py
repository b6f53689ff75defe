"""The tables of cases. A change here needs a migration."""

from pathlib import Path

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

from engine.store import Schema, Timestamp

metadata = MetaData()
SCHEMA = Schema("casework", metadata, Path(__file__).with_name("migrations"))

cases = Table(
    "cases",
    metadata,
    Column("id", Text, primary_key=True),
    Column("route", Text, nullable=False),
    Column("ref", Text, nullable=False),
    Column("report", JSON, nullable=False),
    Column("input_hash", Text, nullable=False),
    Column("problems", JSON, nullable=False),
    Column("as_of", Timestamp),
    Column("ahead", Boolean, nullable=False),
    Column("historical", Boolean, nullable=False),
    Column("action", Text, nullable=False),
    Column("decision_id", Text, nullable=False),
    Column("review_id", Text, index=True),
    Column("created_at", Timestamp, nullable=False),
    # Where another closure could change the case's facts.
    *(Column(side, Float) for side in ("west", "south", "east", "north")),
    Column("recheck_queued", Boolean, nullable=False),
    UniqueConstraint("route", "ref", name="one_case_for_each_report"),
)

case_decisions = Table(
    "case_decisions",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("case_id", Text, ForeignKey("cases.id"), nullable=False, index=True),
    Column("decision_id", Text, nullable=False),
    Column("input_hash", Text, nullable=False),
)

closures = Table(
    "closures",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("case_id", Text, ForeignKey("cases.id"), nullable=False, index=True),
    Column("geometry", JSON, nullable=False),
    Column("name", Text),
    Column("modes", JSON, nullable=False),
    # The versions of the set in which it began and ended.
    Column("since", Integer, index=True),
    Column("until", Integer, index=True),
    # Fact modules remember a closure by its id.
    sqlite_autoincrement=True,
)
