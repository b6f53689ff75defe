"""Where each incident began."""

from alembic import op
from sqlalchemy import JSON, Column, Float, Index, Integer, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "incidents",
        Column("seq", Integer, primary_key=True),
        Column("id", Text, nullable=False, unique=True),
        Column("geometry", JSON(none_as_null=True)),
        *(Column(side, Float) for side in ("west", "south", "east", "north")),
        Column("road", Text, index=True),
        Column("section", Text, index=True),
        Index("incidents_by_place", "south", "north", "west", "east"),
    )
