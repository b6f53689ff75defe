"""The OpenAPI document as one page without scripts: a city's network may reach no CDN."""

import json
import re
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

type _Json = Mapping[str, Any]

_STYLE = """
:root{color-scheme:light dark}
body{font:16px/1.5 system-ui,sans-serif;max-width:56rem;margin:auto;padding:1rem}
h3{margin-top:2.5rem}
table{border-collapse:collapse;width:100%;margin:1rem 0}
th,td{text-align:left;vertical-align:top;padding:.3rem .6rem;border-bottom:1px solid #8885}
td+td{overflow-wrap:anywhere}
pre{background:#8882;padding:.8rem;overflow:auto}
"""
_BOUNDS = (
    *("format", "pattern", "minimum", "maximum", "minLength", "maxLength"),
    *("minItems", "maxItems", "default"),
)


def docs_page(document: _Json) -> str:
    info = document["info"]
    operations = [
        (f"{method.upper()} {path}", operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    ]
    contents = (
        [f'<a href="#{each["operationId"]}">{escape(route)}</a>', escape(each["summary"])]
        for route, each in operations
    )
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width,initial-scale=1">',
        f"<title>{escape(info['title'])}</title><style>{_STYLE}</style>",
        f"<h1>{escape(info['title'])} {escape(info['version'])}</h1>",
        f"<p>{_prose(info['description'])}</p>",
        '<p>For tools: <a href="openapi.json">openapi.json</a></p>',
        "<h2>Routes</h2>",
        _table(["Route", "Purpose"], contents),
        *(_operation(route, operation) for route, operation in operations),
        "<h2>Objects</h2>",
        *(_object(name, schema) for name, schema in document["components"]["schemas"].items()),
    ]
    return "\n".join(parts)


def _operation(route: str, operation: _Json) -> str:
    text = f'<h3 id="{operation["operationId"]}">{escape(route)}</h3>'
    text += f"<p>{_prose(operation['description'])}</p>"
    text += _table(
        ["Parameter", "In", "Value"],
        (
            [each["name"], each["in"], _described({**each["schema"], **each})]
            for each in operation.get("parameters", ())
        ),
    )
    for body in operation.get("requestBody", {}).get("content", {}).values():
        example = json.dumps(body["example"], ensure_ascii=False, indent=2)
        text += f"<p>Body: {_kind(body['schema'])}</p><pre>{escape(example)}</pre>"
    replies = []
    for status, reply in operation["responses"].items():
        schemas = [each["schema"] for each in reply.get("content", {}).values()]
        named = " ".join(_kind(schema) for schema in schemas if "$ref" in schema)
        replies.append([status, f"{_prose(reply['description'])} {named}"])
    return text + _table(["Status", "Result or error code"], replies)


def _object(name: str, schema: _Json) -> str:
    rows = (
        [escape(field), "yes" if field in schema.get("required", ()) else "", _described(value)]
        for field, value in schema.get("properties", {}).items()
    )
    about = _prose(schema.get("description", ""))
    table = _table(["Field", "Required", "Value"], rows)
    return f'<h3 id="{name}">{name}</h3><p>{about}</p>{table}'


def _described(schema: _Json) -> str:
    return f"{_kind(schema)}<br>{_prose(schema.get('description', ''))}"


def _kind(schema: _Json) -> str:
    if reference := schema.get("$ref"):
        name = reference.rpartition("/")[2]
        return f'<a href="#{name}">{name}</a>'
    if "anyOf" in schema:
        return " or ".join(map(_kind, schema["anyOf"]))
    kind: str = schema.get("type", "any")
    if values := schema.get("enum", [schema["const"]] if "const" in schema else []):
        kind = " or ".join(f"<code>{escape(json.dumps(value))}</code>" for value in values)
    inner = schema.get("items") or schema.get("additionalProperties")
    for each in schema.get("patternProperties", {"": inner}).values():
        if isinstance(each, dict):
            kind += f" of {_kind(each)}"
    bounds = [f"{key} {schema[key]}" for key in _BOUNDS if schema.get(key) is not None]
    return kind + (f" ({escape(', '.join(bounds))})" if bounds else "")


def _table(heads: list[str], rows: Iterable[list[str]]) -> str:
    body = "".join("<tr><td>" + "<td>".join(row) for row in rows)
    return f"<table><tr><th>{'<th>'.join(heads)}{body}</table>" if body else ""


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
