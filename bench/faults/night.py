"""Playing the script against the real service, and waiting for it to converge."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import aiohttp

from bench.faults.relay import Relay
from bench.faults.script import TYPE, Entity, Round, Write
from bench.faults.service import Service, ServiceError
from bench.faults.verdict import TWICE, Outcome, judge, read_state
from bench.mosquitto import Mosquitto
from michiban.standin import StandInBroker

_BETWEEN_WRITES_S = 0.01
# The next round waits for this, so that faults strike a service that is taking reports in.
_MOST_WAITING = 500
# Longer than any backoff of the service.
_PATIENCE_S = 60
_CALM_WRITES = 14
_PAGE = 1000


class _Patience:
    """Lasts while some count keeps reaching new lows, so that a slow machine fails nothing."""

    def __init__(self) -> None:
        self._lows: dict[str, int] = {}
        self._since = time.monotonic()

    def lasts(self, name: str, count: int) -> bool:
        if count < self._lows.get(name, count + 1):
            self._lows[name], self._since = count, time.monotonic()
        return time.monotonic() - self._since < _PATIENCE_S


@dataclass(kw_only=True)
class Night:
    http: aiohttp.ClientSession
    broker: StandInBroker
    mosquitto: Mosquitto
    service: Service
    relay: Relay
    injected: Counter[str]
    written: dict[str, Entity] = field(default_factory=dict)

    async def play(self, rounds: Sequence[Round]) -> None:
        for each in rounds:
            await self._await_service()
            # The first writes get through whole, so that the relay's faults are met on any machine.
            calm = min(_CALM_WRITES, each.after_writes)
            await self._produce(each.writes[:calm])
            await self.broker.settled()
            await self.relay.emptied()
            await self._produce(each.writes[calm : each.after_writes])
            await asyncio.gather(
                self._strike(each), self._produce(each.writes[each.after_writes :])
            )

    async def settle(self) -> Outcome:
        """The outcome once the promises hold, or the service has stopped getting anywhere."""
        await self.broker.settled()
        await self.relay.emptied()
        patience = _Patience()
        while True:
            _, waiting = await self.service.health()
            hopeful = patience.lasts("waiting", waiting)
            if not waiting or not hopeful:
                outcome = await self._outcome()
                # No wait undoes a second decision.
                broken = sum(len(found) for k, found in judge(outcome).items() if k != TWICE)
                if not broken or not patience.lasts("broken", broken):
                    return outcome
            await asyncio.sleep(0.2 + len(self.written) / 5000)

    async def _await_service(self) -> None:
        patience = _Patience()
        while True:
            ready, waiting = await self.service.health()
            if ready and waiting <= _MOST_WAITING:
                return
            if not patience.lasts("waiting", waiting):
                raise ServiceError(f"the service is stuck (ready: {ready}, waiting: {waiting})")
            await asyncio.sleep(0.1)

    async def _strike(self, at: Round) -> None:
        await asyncio.sleep(at.delay_s)
        if at.fault == "kills":
            await self.service.health()  # a crash must not pass for the kill
            await self.service.kill()
            await self.service.start()
        elif at.fault == "broker outages":
            await self.broker.stop()
            await asyncio.sleep(at.outage_s)
            await self.broker.start()
        else:
            await asyncio.to_thread(self.mosquitto.stop, kill=True)
            await asyncio.sleep(at.outage_s)
            await asyncio.to_thread(self.mosquitto.start)
        self.injected[at.fault] += 1

    async def _produce(self, writes: Sequence[Write]) -> None:
        for write in writes:
            while not await self._accepted(write):  # noqa: ASYNC110 (a producer can only retry)
                await asyncio.sleep(0.05)
            for entity in write.entities:
                if entity["id"] in self.written:
                    same = entity == self.written[entity["id"]]
                    self.injected["reposts that erase the result" if same else "updates"] += 1
                self.written[entity["id"]] = entity
            await asyncio.sleep(_BETWEEN_WRITES_S)

    async def _accepted(self, write: Write) -> bool:
        first = write.entities[0]
        attributes = {name: value for name, value in first.items() if name not in ("id", "type")}
        path, body = {
            "create": ("entities", first),
            "update": (f"entities/{first['id']}/attrs", attributes),
            "upsert": ("entityOperations/upsert", write.entities),
        }[write.how]
        with suppress(aiohttp.ClientConnectionError):
            async with self.http.post(f"{self.broker.url}/ngsi-ld/v1/{path}", json=body) as answer:
                # 409: an outage swallowed the answer to the first try.
                if answer.status != 409:
                    answer.raise_for_status()
                return True
        return False

    async def _outcome(self) -> Outcome:
        entities: dict[str, Entity] = {}
        for offset in range(0, len(self.written), _PAGE):
            url = f"{self.broker.url}/ngsi-ld/v1/entities?type={TYPE}&limit={_PAGE}&offset={offset}"
            async with self.http.get(url, raise_for_status=True) as answer:
                entities |= {entity["id"]: entity for entity in await answer.json()}
        cases, decisions = await asyncio.to_thread(read_state, self.service.state)
        return Outcome(
            written=dict(self.written),
            entities=entities,
            cases=cases,
            acknowledged_trapped=set(self.relay.trapped),
            decisions=decisions,
        )
