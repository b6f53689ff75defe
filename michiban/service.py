"""The service: everything opened in order, and closed in reverse."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from aiohttp import web
from sqlalchemy import Connection

from casework.desk import Desk
from casework.enquiries.enquiries import Enquiries
from casework.notices.notices import Notices
from casework.office import Office
from casework.phone import Phone
from casework.tables import cases
from connector.brokers import Brokers
from connector.connector import Connector
from connector.inbox import Inbox
from connector.parts import Parts, subscription_id
from connector.routes import bind_routes
from engine.audit.retention import retain
from engine.errors import InputError, StoreError
from engine.queues import Queue
from michiban.api import Gate, add_api
from michiban.api.browsers import Browsers
from michiban.api.case_handlers import CaseHandlers
from michiban.api.enquiries import EnquiryHandlers
from michiban.api.exports import ExportHandlers
from michiban.api.handlers import Handlers
from michiban.api.notices import NoticeHandlers
from michiban.console.health import Strip
from michiban.console.maps import Maps
from michiban.console.routes import add_console
from michiban.core import Core, open_core, proven_profiles
from michiban.mcp.http import mcp_route
from michiban.mcp.tools import Backend
from michiban.road_office import RoadOffice, Worker, open_road_office
from michiban.settings import Settings
from michiban.state import StateFolder
from michiban.warmup import Warmup

logger = logging.getLogger(__name__)

_EVERY_ADDRESS = ("0.0.0.0", "::")


@dataclass(frozen=True, kw_only=True)
class Service:
    url: str
    core: Core
    roads: RoadOffice
    desk: Desk
    office: Office
    phone: Phone
    notices: Notices
    enquiries: Enquiries
    # None when there is no broker, and the service takes reports over HTTP alone.
    connector: Connector | None
    warmup: Warmup
    work: asyncio.Task[None]

    async def wait(self, seconds: float | None = None) -> None:
        """Let the service work. A fault that ends its work is raised, and ends the process."""
        await asyncio.wait([self.work], timeout=seconds)
        if self.work.done():
            self.work.result()

    async def closures_in_force(self) -> list[dict[str, Any]]:
        context, _ = await self.core.database.read(self.core.in_force.context)
        return list(context["closures"])

    async def health(self) -> dict[str, Any]:
        problem, backlog = self.connector.subscriptions.problem if self.connector else None, {}
        try:
            backlog = await self.core.database.read(self._backlog)
        except StoreError as error:
            problem = str(error)
        if problem is None and not self.warmup.loaded:
            problem = "the models are loading"
        return {
            "ready": problem is None,
            "problem": problem,
            "warnings": [
                *(self.connector.warnings if self.connector else ()),
                *self.warmup.warnings(),
            ],
            "models": self.warmup.states(),
            **backlog,
        }

    async def is_idle(self) -> bool:
        """Whether every queue has been worked off."""
        backlog = await self.core.database.read(self._backlog)
        return not any(isinstance(queue, dict) and queue["waiting"] for queue in backlog.values())

    async def answer_health(self, request: web.Request) -> web.Response:
        health = await self.health()
        return web.json_response(health, status=200 if health["ready"] else 503)

    def _backlog(self, connection: Connection) -> dict[str, Any]:
        callbacks = asdict(self.core.callbacks.queue.backlog(connection))
        own = self.roads.backlog(connection) | self.notices.backlog(connection)
        own["callbacks"] = callbacks
        return (self.connector.backlog(connection) if self.connector else {}) | own


@asynccontextmanager
async def running_service(settings: Settings) -> AsyncIterator[Service]:
    profiles = await asyncio.to_thread(proven_profiles, settings)
    routes = bind_routes(settings.routes, profiles)
    async with AsyncExitStack() as stack:
        stack.enter_context(StateFolder(settings.state).sole_service())
        listening = stack.enter_context(_listen(settings.host, settings.port))
        url = own_url(settings.host, listening.getsockname()[1])
        core = await stack.enter_async_context(open_core(settings, profiles=profiles))
        connector: Connector | None = None

        def stale() -> bool:
            return bool(connector and (connector.subscriptions.problem or connector.warnings))

        roads = await stack.enter_async_context(
            open_road_office(core, settings, routes, stale=stale)
        )
        warmup = Warmup(core.models, profiles.values(), download=settings.download_weights)
        workers: list[Worker] = [warmup.work, *roads.workers, core.callbacks.work]
        if days := settings.log_retention_days:
            in_use = cases.select().with_only_columns(cases.c.decision_id)
            workers.append(partial(retain, core.database, core.ledger, days, in_use))
        app = web.Application()
        installation = core.state.secret("installation-id")
        if settings.broker:
            subscribed = {
                subscription_id(installation, key): bound.route
                for key, bound in routes.items()
                if not bound.requires
            }
            parts = Parts(
                settings=settings,
                database=core.database,
                desk=roads.desk,
                brokers=await stack.enter_async_context(Brokers(settings)),
                routes=routes,
                inbox=Inbox(core.database, subscribed, settings),
                rereads=Queue(core.database, "rereads"),
                installation=installation,
                secret=settings.secret or core.state.secret("notify-secret"),
                listener_url=settings.public_url or url,
            )
            connector = Connector(parts, core.decider.reviews, core.library)
            workers += connector.workers
            app.add_routes(connector.http_routes)
        drafter = settings.models.get(settings.notice_drafter or "")
        notices = Notices(
            core.database,
            roads.desk,
            settings,
            shadow=settings.shadow,
            drafter=drafter.section if drafter else None,
            send_alert=connector.send_alert if connector else None,
        )
        work = asyncio.create_task(_work([*workers, notices.work]))
        stack.push_async_callback(_stop, work)
        service = Service(
            url=url,
            core=core,
            roads=roads,
            desk=roads.desk,
            office=roads.office,
            phone=roads.phone,
            notices=notices,
            enquiries=roads.enquiries,
            connector=connector,
            warmup=warmup,
            work=work,
        )
        app.add_routes([web.get("/healthz", service.answer_health)])
        browsers = Browsers(installation, settings.public_url)
        gate = Gate(core.database, browsers, requests_per_minute=settings.requests_per_minute)
        add_api(
            app,
            gate,
            Handlers(core.operations, core.sources, service.closures_in_force),
            CaseHandlers(core, roads.office, roads.phone),
            NoticeHandlers(notices),
            EnquiryHandlers(roads.enquiries),
            ExportHandlers(core, settings),
        )
        deciding = {each.profile.id: each.profile for each in routes.values()}
        strip = Strip(core, connector, deciding, area=settings.area is not None)
        add_console(app, core, settings, strip, Maps(settings.area, core, roads.places).routes)
        backend = Backend(operations=core.operations, enquiries=roads.enquiries)
        app.add_routes([mcp_route(backend, [url, settings.public_url or url])])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=5)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.SockSite(runner, listening, backlog=1024).start()
        logger.info("listening at %s", url)
        yield service


async def _work(workers: Sequence[Worker]) -> None:
    async with asyncio.TaskGroup() as tasks:
        for worker in workers:
            tasks.create_task(worker())


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from error


def own_url(host: str, port: int) -> str:
    if host in _EVERY_ADDRESS:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


async def _stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task
