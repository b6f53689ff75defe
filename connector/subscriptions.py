"""One subscription for each route."""

import asyncio
import hashlib
import logging
from collections.abc import Mapping
from typing import Any

from connector.broker import Broker
from connector.listener import PATH, SECRET_HEADER
from connector.settings import Route
from engine.errors import MichibanError

logger = logging.getLogger(__name__)

_LONGEST_RETRY_S = 10.0


def subscription_id(installation: str, route: Route) -> str:
    """Stable, since subscriptions without an id pile up in the broker, and each one notifies."""
    digest = hashlib.sha256(f"{installation} {route.key}".encode()).hexdigest()
    return f"urn:ngsi-ld:Subscription:michiban-{digest[:16]}"


class Subscriptions:
    def __init__(self, broker: Broker, routes: Mapping[str, Route], secret: str) -> None:
        self._broker = broker
        self._routes = routes
        self._secret = secret
        # Why notifications cannot be expected; None when they can.
        self.problem: str | None = "not subscribed yet"

    async def establish(self, listener_url: str) -> None:
        """Subscribe, trying until the broker accepts."""
        delay_s = 0.25
        while self.problem:
            try:
                for identifier, route in self._routes.items():
                    document = self._document(identifier, route, listener_url)
                    await self._broker.put_subscription(document)
            except MichibanError as error:
                self.problem = str(error)
                logger.warning("cannot subscribe, trying again in %g s: %s", delay_s, error)
                await asyncio.sleep(delay_s)
                delay_s = min(2 * delay_s, _LONGEST_RETRY_S)
            else:
                self.problem = None
                logger.info("subscribed at %s", self._broker.url)

    def _document(self, identifier: str, route: Route, listener_url: str) -> dict[str, Any]:
        # No `q` and no throttling: either would hide changes, a reopening among them.
        return {
            "id": identifier,
            "type": "Subscription",
            "description": f"Michiban: {route.profile}",
            "entities": [{"type": route.type}],
            "watchedAttributes": route.inputs,
            "isActive": True,
            "notification": {
                "format": "normalized",
                "endpoint": {
                    "uri": listener_url + PATH,
                    "accept": "application/json",
                    "receiverInfo": [{"key": SECRET_HEADER, "value": self._secret}],
                },
            },
        }
