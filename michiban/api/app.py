"""Putting the API into the service's application."""

import logging
from functools import cache, partial

from aiohttp import web
from aiohttp.typedefs import Handler

from engine.jsontext import dump_json
from michiban.api.docs_page import docs_page
from michiban.api.gate import GATE, Gate
from michiban.api.handlers import ClosuresInForce, Handlers
from michiban.api.openapi import openapi_document
from michiban.api.replies import JSON, errors_as_json, page_reply, text_reply
from michiban.api.routes import ROUTES, Answer
from michiban.core import Core

_document = cache(openapi_document)


def add_api(
    app: web.Application, core: Core, closures_in_force: ClosuresInForce, gate: Gate
) -> None:
    """Add the routes under /v1 and their docs. Errors of every route become JSON."""
    app.middlewares.extend([errors_as_json, _unrouted_needs_a_token])
    app[GATE] = gate
    handlers = Handlers(core.operations, core.sources, closures_in_force)
    routes = [(route.method, route.path, route.answer) for route in ROUTES]
    for method, path, answer in [*routes, ("GET", "/v1/profiles/{profile}/graph", Handlers.graph)]:
        app.router.add_route(method, path, partial(_with_token, handlers, answer))
    app.add_routes([web.get("/openapi.json", _openapi), web.get("/docs", _docs)])
    logging.getLogger("aiohttp.server").addFilter(_without_request_text)


async def _with_token(handlers: Handlers, answer: Answer, request: web.Request) -> web.Response:
    return await answer(handlers, request, await request.app[GATE].visitor_of(request))


@web.middleware
async def _unrouted_needs_a_token(request: web.Request, handler: Handler) -> web.StreamResponse:
    if request.match_info.http_exception and request.path.startswith("/v1/"):
        await request.app[GATE].visitor_of(request)
    return await handler(request)


async def _openapi(request: web.Request) -> web.Response:
    return text_reply(dump_json(_document()), JSON)


async def _docs(request: web.Request) -> web.Response:
    return page_reply(docs_page(_document()).encode())


def _without_request_text(record: logging.LogRecord) -> bool:
    """aiohttp's error for a malformed request quotes the line at fault, which may hold a token."""
    if record.exc_info and record.exc_info[0]:
        record.msg = f"{record.getMessage()}: {record.exc_info[0].__name__}"
        record.args = record.exc_info = None
    return True
