"""The connector's parts, put together."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from aiohttp import web
from sqlalchemy import Connection, func, select

from casework.desk import Desk
from connector.broker import Broker
from connector.inbox import Inbox, forget_old_digests
from connector.listener import PATH, Listener
from connector.subscriptions import Subscriptions, subscription_id
from connector.tables import unreadable
from connector.triage import BoundRoute, Triage
from engine.errors import StoreError
from engine.store import Database

# Few at once, so that a backlog waits in the inbox and not against the facts' deadlines.
_DECISIONS_IN_FLIGHT = 4
# httpx costs more for each request beyond this.
_WRITES_IN_FLIGHT = 8


class Connector:
    def __init__(
        self,
        *,
        database: Database,
        desk: Desk,
        broker: Broker,
        routes: Mapping[str, BoundRoute],
        installation: str,
        secret: str,
    ) -> None:
        subscribed = {subscription_id(installation, b.route): b.route for b in routes.values()}
        self._database = database
        self._inbox = Inbox(database, subscribed)
        self._triage = Triage(database, desk, broker, routes, self._inbox.queue)
        self.subscriptions = Subscriptions(broker, subscribed, secret)
        self.http_routes = [web.post(PATH, Listener(self._inbox, secret).notify)]

    async def run(self, listener_url: str) -> None:
        """Work until cancelled. What is already stored is decided even while the broker is down."""
        inbox, triage = self._inbox.queue, self._triage
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(inbox.work(triage.handle, concurrency=_DECISIONS_IN_FLIGHT))
            tasks.create_task(triage.outbox.work(triage.write_back, concurrency=_WRITES_IN_FLIGHT))
            tasks.create_task(triage.rereads.work(triage.reread, concurrency=1))
            tasks.create_task(self.subscriptions.establish(listener_url))
            while True:
                with suppress(StoreError):
                    await self._database.write(forget_old_digests)
                await asyncio.sleep(3600)

    def backlog(self, connection: Connection) -> dict[str, Any]:
        return {
            "inbox": asdict(self._inbox.queue.backlog(connection)),
            "outbox": asdict(self._triage.outbox.backlog(connection)),
            "rereads": asdict(self._triage.rereads.backlog(connection)),
            "unreadable": connection.scalar(select(func.count()).select_from(unreadable)),
        }
