"""The calls that the connector makes to a broker."""

from typing import Self

from connector.brokers.ngsi_ld import NgsiLd, open_client
from connector.brokers.protocol import (
    Broker,
    BrokerRefusedError,
    BrokerUnavailableError,
    Entity,
    Page,
    Subscription,
    SubscriptionState,
)
from connector.settings import ConnectorSettings

__all__ = [
    "Broker",
    "BrokerRefusedError",
    "BrokerUnavailableError",
    "Brokers",
    "Entity",
    "Page",
    "Subscription",
    "SubscriptionState",
]


class Brokers:
    """The settings' broker, over one pool of connections."""

    def __init__(self, settings: ConnectorSettings) -> None:
        self._client = open_client(settings)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.aclose()

    def of(self, tenant: str | None = None, context: str | None = None) -> Broker:
        return NgsiLd(self._client, tenant, context)
