"""Storing what arrives. Acknowledged means stored."""

import asyncio
import logging
from collections.abc import Mapping

from sqlalchemy import Connection

from connector.notifications import Notification, read_notification
from connector.settings import Route
from connector.tables import unreadable
from engine import clock
from engine.queues import Queue
from engine.store import Database

logger = logging.getLogger(__name__)

# Below this, parsing is quicker than handing the body to a thread.
_INLINE_BYTES = 64 * 1024
_CAUSES_LOGGED = 10


def queue_key(route: Route, ref: str) -> str:
    """Jobs with one key are handled in order."""
    return f"{route.key} {ref}"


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
        self.queue.wake()
        for part in notification.unreadable[:_CAUSES_LOGGED]:
            logger.warning("kept an unreadable notification for inspection: %s", part.cause)
        return notification

    def _store(self, connection: Connection, notification: Notification) -> None:
        self.queue.add(
            connection,
            (
                (
                    queue_key(arrival.route, arrival.entity["id"]),
                    {
                        "route": arrival.route.key,
                        "entity": arrival.entity,
                        "notified_at": arrival.notified_at,
                    },
                )
                for arrival in notification.arrivals
            ),
        )
        if notification.unreadable:
            rows = [vars(part) | {"received_at": clock.now()} for part in notification.unreadable]
            connection.execute(unreadable.insert(), rows)
