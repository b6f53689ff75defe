"""Storing what arrives. Acknowledged means stored."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, bindparam

from connector.notifications import Notification, read_notification
from connector.settings import Route
from connector.tables import received, unreadable
from engine import clock
from engine.queues import Queue
from engine.store import Database

logger = logging.getLogger(__name__)

# Below this, parsing is quicker than handing the body to a thread.
_INLINE_BYTES = 64 * 1024
_CAUSES_LOGGED = 10
_REMEMBERED = timedelta(days=1)
_RECEIVED = received.select().where(received.c.digest == bindparam("digest"))


def queue_key(route: str, ref: str) -> str:
    """Jobs with one key are handled in order."""
    return f"{route} {ref}"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One version of an entity, waiting in the inbox."""

    route: str
    entity: dict[str, Any]
    # When the broker held it, as the broker wrote it.
    as_of: Any
    repeat: bool = False
    # For a version that was read from the broker: the time that the case had before the read.
    newer_than: str | None = None
    # Read from the broker rather than notified; found on first connection; found to be gone.
    read: bool = False
    historical: bool = False
    deleted: bool = False

    def as_job(self) -> tuple[str, Any]:
        return queue_key(self.route, self.entity["id"]), vars(self)


class Inbox:
    def __init__(self, database: Database, routes: Mapping[str, Route]) -> None:
        self._database = database
        self._routes = routes
        self.queue = Queue(database, "inbox")

    async def receive(self, raw: bytes) -> Notification:
        """Store the notification; what cannot be read is kept too, with the cause."""
        if len(raw) <= _INLINE_BYTES:
            notification = read_notification(raw, self._routes)
        else:
            notification = await asyncio.to_thread(read_notification, raw, self._routes)
        await self._database.write(lambda connection: self._store(connection, notification))
        for part in notification.unreadable[:_CAUSES_LOGGED]:
            logger.warning("kept an unreadable notification for inspection: %s", part.cause)
        return notification

    def _store(self, connection: Connection, notification: Notification) -> None:
        repeat = notification.digest is not None and _seen_before(connection, notification.digest)
        entries = (
            Entry(route=a.route.key, entity=a.entity, as_of=a.notified_at, repeat=repeat)
            for a in notification.arrivals
        )
        self.queue.add(connection, map(Entry.as_job, entries))
        if notification.unreadable:
            rows = [vars(part) | {"received_at": clock.now()} for part in notification.unreadable]
            connection.execute(unreadable.insert(), rows)


def _seen_before(connection: Connection, digest: str) -> bool:
    if connection.execute(_RECEIVED, {"digest": digest}).first():
        return True
    connection.execute(received.insert(), {"digest": digest, "received_at": clock.now()})
    return False


def forget_old_digests(connection: Connection) -> None:
    """A repeat that is later than this is still known by its time."""
    connection.execute(received.delete().where(received.c.received_at < clock.now() - _REMEMBERED))
