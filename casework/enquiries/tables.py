"""The tables of enquiries. A change here needs a migration."""

from pathlib import Path

from sqlalchemy import JSON, Column, ForeignKey, Index, Integer, MetaData, Table, Text

from engine.store import Schema, Timestamp

metadata = MetaData()
SCHEMA = Schema("enquiries", metadata, Path(__file__).with_name("migrations"))

enquiries = Table(
    "enquiries",
    metadata,
    Column("id", Text, primary_key=True),
    Column("client", Text, nullable=False),
    Column("created_at", Timestamp, nullable=False),
    Column("updated_at", Timestamp, nullable=False, index=True),
    Column("turns", Integer, nullable=False),
    # The place, what is confirmed and what is open: all that the next turn starts from.
    Column("state", JSON, nullable=False),
    Column("case_id", Text),
)

turns = Table(
    "enquiry_turns",
    metadata,
    Column("enquiry_id", Text, ForeignKey("enquiries.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("at", Timestamp, nullable=False, index=True),
    Column("by", Text, nullable=False),
    Column("audience", Text, nullable=False),
    Column("lang", Text, nullable=False),
    Column("asked", Text, nullable=False),
    Column("status", Text, nullable=False),
    # The place or page, by which repeats are counted.
    Column("topic", Text),
    Column("topic_name", Text),
    Column("said", JSON, nullable=False),
    Column("retrieved", JSON, nullable=False),
    Column("versions", JSON, nullable=False),
    Index("turns_by_topic", "topic", postgresql_using="hash"),
)
