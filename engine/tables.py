"""The engine's tables. A change here needs a migration."""

from pathlib import Path

from sqlalchemy import JSON, Column, Index, Integer, MetaData, Table, Text

from engine.store import Schema, Timestamp

metadata = MetaData()
SCHEMA = Schema("engine", metadata, Path(__file__).with_name("migrations"))

decisions = Table(
    "decisions",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("created_at", Timestamp, nullable=False),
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
    Index("decisions_by_ref", "ref"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("queue", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("payload", JSON, nullable=False),
    Column("created_at", Timestamp, nullable=False),
    # Null once the job has been given up.
    Column("due_at", Timestamp),
    Column("attempts", Integer, nullable=False),
    Column("last_error", Text),
    Index("jobs_by_key", "queue", "key", "id"),
    Index("jobs_by_due", "queue", "due_at", "id"),
    # Ids order the jobs of a key, so a deleted job's id must never come back.
    sqlite_autoincrement=True,
)
