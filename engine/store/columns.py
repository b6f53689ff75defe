"""Column types."""

from datetime import datetime

from sqlalchemy import Dialect, String, TypeDecorator

from engine.clock import format_time


class Timestamp(TypeDecorator[datetime]):
    """UTC as ISO 8601 text, which sorts by time and reads the same in any database tool."""

    impl = String(24)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> str | None:
        return None if value is None else format_time(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> datetime | None:
        return None if value is None else datetime.fromisoformat(value)
