"""The keyed hash chain that makes the log tamper-evident."""

from typing import Literal

from sqlalchemy import Connection

type Kind = Literal["profile", "decision", "review", "feedback"]


class Ledger:
    def __init__(self, key: bytes) -> None:
        self._key = key

    def record(self, connection: Connection, kind: Kind, subject: str) -> None:
        """Chain the row that was just written or changed, in the same transaction."""
