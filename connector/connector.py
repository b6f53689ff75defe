"""The connector's parts, put together."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any

from sqlalchemy import Connection, func, select

from connector.broker_reviews import BrokerReviews
from connector.brokers import Subscription
from connector.listener import PATH, SECRET_HEADER, Listener
from connector.mqtt import MqttListener
from connector.outgoing import Outgoing
from connector.parts import Parts, subscription_id
from connector.probes import probe_routes
from connector.reading import Reader
from connector.reconciliation import Reconciler
from connector.sensors import Sensors
from connector.settings import Route
from connector.subscriptions import Subscriptions, Wanted
from connector.tables import unreadable
from connector.triage import Triage
from engine.errors import StoreError
from engine.library import Library
from engine.reviews import Reviews

# Few at once, so that a backlog waits in the inbox and not against the facts' deadlines.
_DECISIONS_IN_FLIGHT = 4
_REREADS_IN_FLIGHT = 2


class Connector:
    def __init__(self, parts: Parts, reviews: Reviews, library: Library) -> None:
        self._parts = parts
        self._outgoing = Outgoing(parts)
        self.send_alert = self._outgoing.notice_alerts.send
        sensors = self.sensors = Sensors(parts, self._outgoing.repair)
        self._queues = [sensors.queue]
        triage = Triage(parts, sensors)
        self.wanted: list[Wanted] = []
        self.reconciler = Reconciler(parts, self._outgoing.repair, self._renew)
        on_gap = parts.inbox.on_unreadable = self.reconciler.after_gap
        self.subscriptions = Subscriptions(parts, self.wanted, on_gap)
        self._mqtt = MqttListener(parts, on_gap) if parts.settings.mqtt else None
        self.wanted += [self._subscribed(b.route) for b in parts.routes.values() if not b.requires]
        self.http_routes = list(Listener(parts.inbox, parts.secret, parts.settings).routes)
        self.http_routes += probe_routes(parts.secret, parts.settings.ack_status)
        # Each works until cancelled. What is stored is decided even while the broker is down.
        self.workers: list[Callable[[], Coroutine[None, None, None]]] = [
            partial(parts.inbox.queue.work, triage.handle, concurrency=_DECISIONS_IN_FLIGHT),
            partial(parts.rereads.work, triage.reread, concurrency=_REREADS_IN_FLIGHT),
            self._outgoing.work,
            sensors.work,
            self.subscriptions.work,
            self.reconciler.work,
            self._tidy,
            *([self._mqtt.work] if self._mqtt else []),
        ]
        if parts.settings.review_through_broker and not parts.settings.shadow:
            answers = BrokerReviews(parts, reviews, library)
            self.wanted += answers.wanted
            self.http_routes += answers.routes
            self.workers.append(answers.work)
            self._queues.append(answers.queue)

    @property
    def warnings(self) -> list[str]:
        """Why notifications may be late or missing."""
        return [
            *(f"{name}: {fault}" for name, fault in self.subscriptions.faults.items()),
            *self.reconciler.warnings,
            *([f"MQTT: {self._mqtt.problem}"] if self._mqtt and self._mqtt.problem else []),
        ]

    def backlog(self, connection: Connection) -> dict[str, Any]:
        return {
            "inbox": asdict(self._parts.inbox.queue.backlog(connection)),
            "rereads": asdict(self._parts.rereads.backlog(connection)),
            **{queue.name: asdict(queue.backlog(connection)) for queue in self._queues},
            **self._outgoing.backlog(connection),
            "unreadable": connection.scalar(select(func.count()).select_from(unreadable)),
        }

    def _subscribed(self, route: Route) -> Wanted:
        parts = self._parts
        subscription = Subscription(
            id=subscription_id(parts.installation, route.key),
            type=route.type,
            watched=Reader(route).watched,
            endpoint=self._mqtt.endpoint if self._mqtt else parts.listener_url + PATH,
            headers={SECRET_HEADER: parts.secret},
        )
        return Wanted(route.key, parts.broker_of(route), subscription)

    def _renew(self, route: str) -> None:
        # All of them over MQTT: Orion-LD keeps its dead connection while any subscription uses it.
        for wanted in self.wanted:
            if self._mqtt or wanted.name == route:
                self.subscriptions.renew(wanted.name)

    async def _tidy(self) -> None:
        while True:
            with suppress(StoreError):
                await self._parts.database.write(self._parts.inbox.tidy)
            await asyncio.sleep(3600)
