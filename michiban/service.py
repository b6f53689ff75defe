"""The service: everything opened in order, and closed in reverse."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from connector.broker import Broker
from connector.connector import Connector
from connector.triage import bind_routes
from engine.asking import Models
from engine.decider import Decider
from engine.errors import InputError, StoreError
from engine.lookups import FactSources
from engine.profiles import Profile, load_profiles
from engine.store import Database
from michiban import bundled
from michiban.settings import Settings
from michiban.state import StateFolder

logger = logging.getLogger(__name__)

_EVERY_ADDRESS = ("0.0.0.0", "::")


@dataclass(frozen=True, kw_only=True)
class Service:
    url: str
    database: Database
    profiles: dict[str, Profile]
    connector: Connector
    work: asyncio.Task[None]

    async def wait(self, seconds: float | None = None) -> None:
        """Let the service work. A fault that ends its work is raised, and ends the process."""
        await asyncio.wait([self.work], timeout=seconds)
        if self.work.done():
            self.work.result()

    async def health(self) -> dict[str, Any]:
        problem, backlog = self.connector.subscriptions.problem, {}
        try:
            backlog = await self.database.read(self.connector.backlog)
        except StoreError as error:
            problem = str(error)
        return {"ready": problem is None, "problem": problem, **backlog}

    async def is_idle(self) -> bool:
        """Whether every queue has been worked off."""
        backlog = await self.database.read(self.connector.backlog)
        return not any(isinstance(queue, dict) and queue["waiting"] for queue in backlog.values())

    async def answer_health(self, request: web.Request) -> web.Response:
        health = await self.health()
        return web.json_response(health, status=200 if health["ready"] else 503)


@asynccontextmanager
async def running_service(settings: Settings) -> AsyncIterator[Service]:
    if settings.broker is None:
        raise InputError("no broker is set: give --broker URL, such as http://localhost:1026")
    profiles = load_profiles([bundled.PROFILES])
    if settings.profiles:
        profiles |= load_profiles([settings.profiles])
    routes = bind_routes(settings.routes, profiles)
    async with AsyncExitStack() as stack:
        sources = await stack.enter_async_context(FactSources(settings.fact_sections()))
        models = await stack.enter_async_context(Models())
        state = StateFolder(settings.state)
        stack.enter_context(state.sole_service())
        database = await stack.enter_async_context(state.open_database())
        broker = await stack.enter_async_context(
            Broker(settings.broker, token=settings.broker_token, api_key=settings.broker_api_key)
        )
        connector = Connector(
            database=database,
            decider=Decider(database, sources, models),
            broker=broker,
            routes=routes,
            installation=state.secret("installation-id"),
            secret=settings.secret or state.secret("notify-secret"),
        )
        listening = stack.enter_context(_listen(settings.host, settings.port))
        url = _own_url(settings.host, listening.getsockname()[1])
        work = asyncio.create_task(connector.run(settings.public_url or url))
        stack.push_async_callback(_stop, work)
        service = Service(
            url=url, database=database, profiles=profiles, connector=connector, work=work
        )
        app = web.Application()
        app.add_routes([web.get("/healthz", service.answer_health), *connector.http_routes])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=5)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.SockSite(runner, listening, backlog=1024).start()
        logger.info("listening at %s", url)
        yield service


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from error


def _own_url(host: str, port: int) -> str:
    if host in _EVERY_ADDRESS:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


async def _stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task
