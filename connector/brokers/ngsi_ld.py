"""The NGSI-LD calls that the connector makes."""

import asyncio
from collections.abc import Mapping
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote, urlencode

import httpx

from connector.brokers.protocol import (
    BrokerRefusedError,
    BrokerUnavailableError,
    Entity,
    Page,
    Subscription,
    SubscriptionState,
)
from connector.settings import ConnectorSettings
from engine import clock
from engine.errors import InputError
from engine.jsontext import dump_json, parse_json

_API = "/ngsi-ld/v1"
_DEADLINE_S = 10.0
# The broker has judged the request itself. Anything else, credentials included, can be mended.
_FINAL = frozenset({207, 400, 404, 409, 413, 422})
_MQTT = {"notifierInfo": [{"key": "MQTT-QoS", "value": "1"}]}


def open_client(settings: ConnectorSettings) -> httpx.AsyncClient:
    headers = {"Accept": "application/json"}
    if settings.broker_token:
        headers["Authorization"] = f"Bearer {settings.broker_token}"
    if settings.broker_api_key:
        headers["X-Api-Key"] = settings.broker_api_key
    url = (settings.broker or "").removesuffix(_API) + _API
    # Redirects and proxy variables are not followed: the credentials are for this host.
    return httpx.AsyncClient(base_url=url, headers=headers, timeout=None, trust_env=False)


class NgsiLd:
    def __init__(self, client: httpx.AsyncClient, tenant: str | None, context: str | None) -> None:
        self.url = str(client.base_url).rstrip("/").removesuffix(_API)
        self._client = client
        self._headers = {"NGSILD-Tenant": tenant} if tenant else {}
        if context:
            rel = 'rel="http://www.w3.org/ns/json-ld#context"; type="application/ld+json"'
            self._headers["Link"] = f"<{context}>; {rel}"

    async def put_subscription(self, subscription: Subscription) -> None:
        # No `q` and no throttling: either would hide changes, a reopening among them.
        change = {
            "entities": [{"type": subscription.type}],
            "watchedAttributes": list(subscription.watched),
            "isActive": True,
            "notification": {
                "format": "normalized",
                "endpoint": {
                    "uri": subscription.endpoint,
                    "accept": "application/json",
                    "receiverInfo": [
                        {"key": k, "value": v} for k, v in subscription.headers.items()
                    ],
                    **(_MQTT if subscription.endpoint.startswith("mqtt:") else {}),
                },
            },
        }
        new = {"id": subscription.id, "type": "Subscription", "description": "Michiban", **change}
        if (await self._call("POST", "/subscriptions", new, also=409)).status_code == 409:
            await self._call("PATCH", _path("subscriptions", subscription.id), change)

    async def get_subscription(self, subscription_id: str) -> SubscriptionState | None:
        if (found := await self._get(_path("subscriptions", subscription_id))) is None:
            return None
        notification = found.get("notification", {})
        failed = notification.get("status") == "failed" or notification.get("consecutiveErrors")
        return SubscriptionState(
            active=found.get("isActive", True) and found.get("status", "active") == "active",
            endpoint=notification.get("endpoint", {}).get("uri", ""),
            failure=str(notification.get("lastErrorReason", "delivery failed")) if failed else None,
        )

    async def delete_subscription(self, subscription_id: str) -> None:
        await self._call("DELETE", _path("subscriptions", subscription_id), also=404)

    async def query(
        self, entity_type: str, *, modified_since: datetime | None, offset: int, limit: int
    ) -> Page:
        asked = {"type": entity_type, "offset": offset, "limit": limit}
        asked |= {"count": "true", "options": "sysAttrs"}
        if modified_since:
            asked["q"] = f"modifiedAt>{clock.format_time(modified_since)}"
        # A tenant that nobody has written to yet is 404.
        response = await self._call("GET", f"/entities?{urlencode(asked, safe=':')}", also=404)
        entities = [] if response.status_code == 404 else await asyncio.to_thread(_json, response)
        if not isinstance(entities, list):
            raise BrokerUnavailableError(f"{self.url} did not answer with a list of entities")
        date = response.headers.get("Date")
        return Page(
            entities=entities,
            total=int(response.headers.get("NGSILD-Results-Count", offset + len(entities))),
            read_at=parsedate_to_datetime(date) if date else clock.now(),
        )

    async def put_entity(self, entity: Mapping[str, Any]) -> None:
        """Create the entity, or set its attributes on the one with its id."""
        response = await self._call("POST", "/entities", entity, also=409)
        if response.status_code == 409:
            attributes = {k: v for k, v in entity.items() if k not in ("id", "type")}
            await self.set_attributes(entity["id"], entity["type"], attributes)

    async def get_entity(self, entity_id: str, entity_type: str) -> Entity | None:
        return await self._get(_path("entities", entity_id) + "?options=sysAttrs")

    async def _get(self, path: str) -> Entity | None:
        response = await self._call("GET", path, also=404)
        if response.status_code == 404:
            return None
        if not isinstance(found := _json(response), dict):
            raise BrokerUnavailableError(f"{self.url} did not answer with a JSON object")
        return found

    async def set_attributes(
        self, entity_id: str, entity_type: str, attributes: Mapping[str, Any]
    ) -> None:
        # POST, not PATCH: it creates a missing attribute, drops stale sub-properties, and
        # does not fire subscriptions that watch other attributes.
        await self._call("POST", _path("entities", entity_id) + "/attrs", attributes)

    async def _call(
        self, method: str, path: str, body: object = None, *, also: int | None = None
    ) -> httpx.Response:
        """Send a request, and raise unless it succeeds whole or has the status `also`."""
        content = None if body is None else dump_json(body)
        headers = self._headers | ({} if body is None else {"Content-Type": "application/json"})
        try:
            async with asyncio.timeout(_DEADLINE_S):
                response = await self._client.request(
                    method, path, content=content, headers=headers
                )
        except TimeoutError:
            message = f"the broker at {self.url} did not answer within {_DEADLINE_S:g} s"
            raise BrokerUnavailableError(message) from None
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            message = f"the broker at {self.url} cannot be reached: {cause}"
            raise BrokerUnavailableError(message) from error
        status = response.status_code
        if status in (200, 201, 204, also):
            return response
        message = f"the broker answered {status} to {method} {path}{_explanation(response)}"
        if status in _FINAL:
            raise BrokerRefusedError(message, status)
        raise BrokerUnavailableError(message, status)


def _path(collection: str, identifier: str) -> str:
    return f"/{collection}/{quote(identifier, safe=':')}"


def _json(response: httpx.Response) -> Any:
    try:
        return parse_json(response.content, lenient=True)
    except InputError:
        return None


def _explanation(response: httpx.Response) -> str:
    body = _json(response)
    said = isinstance(body, dict) and (body.get("notUpdated") or body.get("title"))
    return f": {said!r:.300}" if said else ""
