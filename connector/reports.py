"""Turning an entity into the one shape of report that profiles read."""

import hashlib
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from casework.cases import Report
from connector.settings import Route
from engine.jsontext import dump_json

MAX_TEXT_CHARACTERS = 20_000

_NOT_ATTRIBUTES = frozenset({"id", "type", "@context", "createdAt", "modifiedAt", "deletedAt"})


def report_of(entity: Mapping[str, Any], route: Route, as_of: datetime | None) -> Report:
    attributes = {
        name: attribute
        for name, raw in entity.items()
        if name not in _NOT_ATTRIBUTES and name != route.attribute
        if (attribute := _normalized(raw)) is not None
    }
    # Values only: a feed that reposts a closure with new timestamps has changed nothing.
    inputs = {
        name: _rounded(_value(attributes[name])) for name in route.inputs if name in attributes
    }
    problems = _shorten_text(attributes)
    return Report(
        route=route.key,
        ref=entity["id"],
        entity={"id": entity["id"], "type": route.type, **attributes},
        input_hash=hashlib.sha256(dump_json(inputs, sort_keys=True)).hexdigest(),
        problems=problems,
        as_of=as_of,
    )


def _normalized(raw: Any) -> dict[str, Any] | None:
    """The attribute in normalized form, or None when it says nothing."""
    typed = isinstance(raw, dict) and ("value" in raw or "object" in raw)
    attribute = raw if typed else {"type": "Property", "value": raw}
    value = _value(attribute)
    if isinstance(value, dict) and "@value" in value:
        value = value["@value"]
        attribute = attribute | {"value": value}
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    return attribute


def _value(attribute: Mapping[str, Any]) -> Any:
    return attribute.get("value", attribute.get("object"))


def _rounded(value: Any) -> Any:
    """Orion-LD returns numbers with six decimals, whatever it first notified."""
    if isinstance(value, float):
        value = round(value, 6)
        return int(value) if value.is_integer() else value
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return value


def _shorten_text(attributes: dict[str, dict[str, Any]]) -> list[str]:
    """Keep both ends of an oversized text, so that a call for help in it can still be found."""
    text = attributes.get("description", {}).get("value")
    if not isinstance(text, str) or len(text) <= MAX_TEXT_CHARACTERS:
        return []
    half = MAX_TEXT_CHARACTERS // 2
    attributes["description"] = {"type": "Property", "value": f"{text[: half - 1]}\n{text[-half:]}"}
    return [f"text_over_{MAX_TEXT_CHARACTERS}_characters"]
