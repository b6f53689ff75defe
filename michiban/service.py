"""The service: one socket and one database, and between them an inside that can be reloaded."""

import asyncio
import gc
import logging
import socket
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

from connector.routes import BoundRoute, bind_routes
from engine.errors import MichibanError, ModelError
from engine.profiles import Profile
from engine.store import Database
from michiban.api import Gate
from michiban.api.browsers import Browsers
from michiban.core import open_core, proven_profiles
from michiban.ops import front
from michiban.ops.assembly import Lasting, Service, assembled, stop
from michiban.ops.front import own_url
from michiban.ops.metrics import Metrics
from michiban.ops.monitoring import monitoring_routes
from michiban.settings import Settings
from michiban.state import StateFolder

__all__ = ["Host", "Service", "hosting", "own_url", "running_service"]

logger = logging.getLogger(__name__)

type _Proven = tuple[Mapping[str, Profile], Mapping[str, BoundRoute]]


@dataclass(frozen=True)
class _Generation:
    service: Service
    inside: front.Inside
    opened: AsyncExitStack


class Host:
    """Made by `hosting`."""

    def __init__(self, lasting: Lasting, database: Database) -> None:
        self._lasting, self._database = lasting, database
        self._bound_s = lasting.settings.shutdown_seconds
        # The last one answers. There are two only while the earlier finishes its requests.
        self._generations: list[_Generation] = []

    @property
    def service(self) -> Service:
        return self._generations[-1].service

    async def run(self, reload_asked: asyncio.Event) -> None:
        """Work until cancelled, then stop gracefully. A second cancellation cuts that short."""
        try:
            while True:
                await self._wait_for(reload_asked)
                reload_asked.clear()
                await self.reload()
        except asyncio.CancelledError:
            await self._finish()
            raise

    async def reload(self) -> bool:
        """Read the profiles and the area again. When that fails, nothing changes."""
        lasting = self._lasting
        logger.info("reloading the profiles and the area")
        async with AsyncExitStack() as unused:
            try:
                new = await self._open(await _prove(lasting.settings))
                unused.push_async_callback(new.opened.aclose)
                await self._warm(new.service)
            except Exception as error:
                foreseen = isinstance(error, MichibanError)
                cause = str(error) if foreseen else f"internal error: {type(error).__name__}"
                logger.error("the reload was refused: %s", cause, exc_info=not foreseen)
                lasting.reload_problem = cause
                lasting.metrics.reloads.labels("refused").inc()
                return False
            await self._drain()
            await stop(self.service.work)
            if new.service.connector and self.service.connector:
                new.service.connector.succeed(self.service.connector)
            self._start(new)
            unused.pop_all()
        lasting.reload_problem = None
        lasting.metrics.reloads.labels("done").inc()
        await self._generations[0].inside.finish(self._bound_s)
        await self._generations.pop(0).opened.aclose()
        # The old area and models are large, and held by cycles.
        gc.collect()
        logger.info("reloaded")
        return True

    @asynccontextmanager
    async def serving(self, proven: _Proven, listening: socket.socket) -> AsyncIterator[None]:
        try:
            self._start(await self._open(proven))
            async with front.answering(
                listening, lambda: self._generations[-1].inside
            ) as self._stop_accepting:
                yield
        finally:
            async with AsyncExitStack() as stack:
                for generation in self._generations:
                    stack.push_async_callback(generation.opened.aclose)

    async def _open(self, proven: _Proven) -> _Generation:
        (profiles, routes), lasting = proven, self._lasting
        async with AsyncExitStack() as stack:
            core = await stack.enter_async_context(
                open_core(
                    lasting.settings,
                    profiles=profiles,
                    database=self._database,
                    metrics=lasting.metrics,
                    models_apart=True,
                )
            )
            service = await stack.enter_async_context(assembled(lasting, core, routes))
            service.app.add_routes(monitoring_routes(service))
            inside = await stack.enter_async_context(front.opened(service.app))
            return _Generation(service, inside, stack.pop_all())

    async def _warm(self, service: Service) -> None:
        """So that no report waits for a model after the swap."""
        for profile in service.core.library.current.values():
            with suppress(ModelError):
                await service.core.models.prepare(profile, download=False)
        service.warmup.loaded = True

    def _start(self, generation: _Generation) -> None:
        self._generations.append(generation)
        self._lasting.metrics.expect(generation.service.core.library.current.values())
        self._database.draining.clear()
        generation.service.go.set()

    async def _wait_for(self, event: asyncio.Event) -> None:
        waiting = asyncio.create_task(event.wait())
        try:
            await asyncio.wait([waiting, self.service.work], return_when=asyncio.FIRST_COMPLETED)
        finally:
            waiting.cancel()
        await self.service.wait(0)

    async def _drain(self) -> None:
        self._database.draining.set()
        try:
            await asyncio.wait_for(self._database.drained(), self._bound_s)
        except TimeoutError:
            logger.warning("jobs still ran after %g s: they will be done again", self._bound_s)

    async def _finish(self) -> None:
        logger.info("stopping: no new job is started")
        self._lasting.stopping = True
        deadline = time.monotonic() + self._bound_s
        # Notifications are still stored meanwhile: a broker pauses a subscription that refuses.
        await self._drain()
        await self._stop_accepting()
        for generation in self._generations:
            await generation.inside.finish(deadline - time.monotonic())


@asynccontextmanager
async def hosting(settings: Settings) -> AsyncIterator[Host]:
    """Everything opened in order, and closed in reverse."""
    proven = await _prove(settings)
    async with AsyncExitStack() as stack:
        state = StateFolder(settings.state, settings.database)
        stack.enter_context(state.sole_service())
        listening = stack.enter_context(front.listen(settings.host, settings.port))
        database = await stack.enter_async_context(state.open_database())
        browsers = Browsers(state.secret("installation-id"), settings.public_url)
        lasting = Lasting(
            settings=settings,
            url=own_url(settings.host, listening.getsockname()[1]),
            gate=Gate(database, browsers, requests_per_minute=settings.requests_per_minute),
            metrics=Metrics(),
        )
        host = Host(lasting, database)
        await stack.enter_async_context(host.serving(proven, listening))
        logger.info("listening at %s", lasting.url)
        yield host


@asynccontextmanager
async def running_service(settings: Settings) -> AsyncIterator[Service]:
    """For a caller that never reloads."""
    async with hosting(settings) as host:
        yield host.service


async def _prove(settings: Settings) -> _Proven:
    profiles = await asyncio.to_thread(proven_profiles, settings)
    return profiles, bind_routes(settings.routes, profiles)
