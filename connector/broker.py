"""The NGSI-LD calls that the connector makes."""

import asyncio
from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import quote

import httpx

from engine.errors import InputError, MichibanError
from engine.jsontext import dump_json, parse_json

_API = "/ngsi-ld/v1"
_DEADLINE_S = 10.0
# The broker has judged the request itself. Anything else, credentials included, can be mended.
_FINAL = frozenset({207, 400, 404, 409, 413, 422})


class BrokerUnavailableError(MichibanError):
    """The broker cannot be reached or cannot answer now."""


class BrokerRefusedError(InputError):
    """The broker refused a request, and would refuse it again."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Broker:
    def __init__(self, url: str, *, token: str | None = None, api_key: str | None = None) -> None:
        self.url = url.removesuffix(_API)
        headers = {"Accept": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        if api_key:
            headers["X-Api-Key"] = api_key
        # Redirects and proxy variables are not followed: the credentials are for this host.
        self._client = httpx.AsyncClient(
            base_url=self.url + _API, headers=headers, timeout=None, trust_env=False
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.aclose()

    async def put_subscription(self, subscription: Mapping[str, Any]) -> None:
        """Create the subscription, or bring the one with its id up to date."""
        response = await self._call("POST", "/subscriptions", subscription, also=409)
        if response.status_code == 409:
            change = {k: v for k, v in subscription.items() if k not in ("id", "type")}
            await self._call("PATCH", _path("subscriptions", subscription["id"]), change)

    async def put_entity(self, entity: Mapping[str, Any]) -> None:
        """Create the entity, or set its attributes on the one with its id."""
        response = await self._call("POST", "/entities", entity, also=409)
        if response.status_code == 409:
            attributes = {k: v for k, v in entity.items() if k not in ("id", "type")}
            await self.set_attributes(entity["id"], attributes)

    async def get_entity(self, entity_id: str) -> dict[str, Any] | None:
        response = await self._call(
            "GET", _path("entities", entity_id) + "?options=sysAttrs", also=404
        )
        if response.status_code == 404:
            return None
        entity = _json(response)
        if not isinstance(entity, dict):
            raise BrokerUnavailableError(f"{self.url} did not answer with an entity")
        return entity

    async def set_attributes(self, entity_id: str, attributes: Mapping[str, Any]) -> None:
        # POST, not PATCH: it creates a missing attribute, drops stale sub-properties, and
        # does not fire subscriptions that watch other attributes.
        await self._call("POST", _path("entities", entity_id) + "/attrs", attributes)

    async def _call(
        self, method: str, path: str, body: object = None, *, also: int | None = None
    ) -> httpx.Response:
        """Send a request, and raise unless it succeeds whole or has the status `also`."""
        content = None if body is None else dump_json(body)
        headers = {} if body is None else {"Content-Type": "application/json"}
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
        raise BrokerUnavailableError(message)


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
