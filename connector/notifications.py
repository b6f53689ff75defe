"""Reading a notification into the entities that each route should see."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from connector.settings import Route
from engine.errors import InputError
from engine.jsontext import LimitError, dump_json, parse_json

MAX_BODY_BYTES = 16 * 2**20
MAX_ENTITIES = 5_000
MAX_ID_CHARACTERS = 2_000


@dataclass(frozen=True)
class Arrival:
    route: Route
    entity: dict[str, Any]
    notified_at: Any


@dataclass(frozen=True)
class Unreadable:
    cause: str
    body: bytes


@dataclass(frozen=True)
class Notification:
    # None when the body has no id, so that a repeat cannot be told from a new one.
    digest: str | None = None
    arrivals: list[Arrival] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)


def read_notification(raw: bytes, routes: Mapping[str, Route]) -> Notification:
    """`routes` is keyed by subscription id. Only a body past a limit raises."""
    try:
        body = _envelope(raw)
    except LimitError:
        raise
    except InputError as error:
        return Notification(unreadable=[Unreadable(str(error), raw)])
    subscribed = routes.get(str(body.get("subscriptionId")))
    candidates = [subscribed] if subscribed else list(routes.values())
    notification = Notification(hashlib.sha256(raw).hexdigest() if body.get("id") else None)
    for index, entity in enumerate(body["data"]):
        try:
            matching = _routes_of(entity, candidates)
        except InputError as error:
            notification.unreadable.append(Unreadable(f"data[{index}] {error}", dump_json(entity)))
        else:
            notification.arrivals.extend(
                Arrival(route, entity, body.get("notifiedAt")) for route in matching
            )
    return notification


def _envelope(raw: bytes) -> dict[str, Any]:
    body = parse_json(raw, lenient=True)
    if not isinstance(body, dict) or not isinstance(body.get("data"), list):
        raise InputError("the body is not a notification: it has no 'data' list")
    if len(body["data"]) > MAX_ENTITIES:
        raise LimitError(f"the notification has more than the limit of {MAX_ENTITIES:,} entities")
    return body


def _routes_of(entity: Any, candidates: list[Route]) -> list[Route]:
    if not isinstance(entity, dict):
        raise InputError("is not an entity")
    ref, types = entity.get("id"), entity.get("type")
    if not isinstance(ref, str) or not ref.strip() or not ref.isprintable():
        raise InputError("has no usable 'id'")
    if len(ref) > MAX_ID_CHARACTERS:
        raise InputError(f"has an 'id' over the limit of {MAX_ID_CHARACTERS:,} characters")
    types = types if isinstance(types, list) else [types]
    if matching := [route for route in candidates if route.type in types]:
        return matching
    expected = ", ".join(ascii(route.type) for route in candidates)
    raise InputError(f"has a 'type' that no route takes (expected {expected})")
