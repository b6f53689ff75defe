"""A bad network between the broker and the service."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from random import Random

import aiohttp
from aiohttp import web

from bench.faults.fleet import Fleet
from bench.faults.script import says_trapped
from connector.incoming.listener import PATH

# Dealt like cards, so that even a short run meets each fate.
_FATES = ("drop", "double", "hold", *("pass",) * 9)
# How long a held notification waits to be overtaken.
_HOLD_TICKS = 20
# The stand-in sends one notification at a time. Side by side, they race through the instances.
_IN_FLIGHT = 8
_PER_HOP = frozenset({"host", "connection", "content-length", "transfer-encoding"})


class Relay:
    def __init__(
        self,
        http: aiohttp.ClientSession,
        fleet: Fleet,
        injected: Counter[str],
        seed: int,
    ) -> None:
        self._http = http
        self._fleet = fleet
        self._injected = injected
        self._random = Random(seed)
        self._deck: list[str] = []
        self._held: set[asyncio.Task[object]] = set()
        self._delivered = 0
        self._lanes = asyncio.Semaphore(_IN_FLIGHT)
        # While deliveries fail, the broker is made to wait for each, and so hears of it.
        self._failing = False
        # The entities of which the service acknowledged that someone is trapped.
        self.trapped: set[str] = set()

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[str]:
        app = web.Application()
        app.add_routes([web.post(PATH, self._notify), web.get("/{path:.*}", self._forward)])
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            yield f"http://127.0.0.1:{runner.addresses[0][1]}"
        finally:
            await runner.cleanup()
            await self.emptied()

    async def emptied(self) -> None:
        await asyncio.gather(*self._held)

    async def _notify(self, request: web.Request) -> web.Response:
        await request.read()
        if not self._fleet.is_up:
            return web.Response(status=502)
        self._deck = self._deck or self._random.sample(_FATES, len(_FATES))
        match self._deck.pop():
            case "drop":
                self._injected["notifications dropped"] += 1
            case "hold":
                self._later(request, overtaken="notifications reordered")
            case "pass" if not self._failing:
                await self._lanes.acquire()
                self._start(self._deliver(request)).add_done_callback(
                    lambda _: self._lanes.release()
                )
            case fate:
                if not await self._deliver(request):
                    return web.Response(status=502)
                if fate == "double":
                    self._later(request, always="notifications doubled")
        return web.Response(status=204)

    def _later(self, request: web.Request, *, always: str = "", overtaken: str = "") -> None:
        """Deliver after a while. A fault counts only if the service really met it."""
        before, delay_s = self._delivered, self._random.uniform(0, 0.4)

        async def deliver() -> None:
            await asyncio.sleep(delay_s)
            for _ in range(_HOLD_TICKS if overtaken else 0):
                if self._delivered == before:
                    await asyncio.sleep(0.05)
            fault = always or (overtaken if self._delivered > before else "")
            if await self._deliver(request) and fault:
                self._injected[fault] += 1

        self._start(deliver())

    def _start(self, delivery: Coroutine[None, None, object]) -> asyncio.Task[object]:
        task = asyncio.create_task(delivery)
        self._held.add(task)
        task.add_done_callback(self._held.discard)
        return task

    async def _deliver(self, request: web.Request) -> bool:
        self._failing = not 200 <= (await self._forward(request)).status < 300
        if self._failing:
            return False
        self._delivered += 1
        self.trapped.update(e["id"] for e in (await request.json())["data"] if says_trapped(e))
        return True

    async def _forward(self, request: web.Request) -> web.Response:
        if (target := self._fleet.next_url()) is None:
            return web.Response(status=502)
        headers = {k: v for k, v in request.headers.items() if k.lower() not in _PER_HOP}
        try:
            async with self._http.request(
                request.method, target + request.path_qs, data=await request.read(), headers=headers
            ) as answer:
                body = await answer.read()
        except (aiohttp.ClientError, TimeoutError):
            return web.Response(status=502)
        return web.Response(status=answer.status, body=body, content_type=answer.content_type)
