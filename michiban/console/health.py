"""The console's health strip: what would keep a report from arriving, or an action from leaving."""

import asyncio
import math
import time
from collections.abc import Mapping
from datetime import timedelta
from typing import Any, Literal

from sqlalchemy import Connection, func, select

from casework.rechecks import failed
from connector.connector import Connector
from engine import clock
from engine.decisions import decision_of
from engine.errors import MichibanError
from engine.facts import Missing, Reason
from engine.profiles import Profile
from engine.tables import decisions, jobs
from michiban.core import Core

type Level = Literal["ok", "warn", "down", "off"]
type Part = dict[str, Any]

# Every open console asks, so the broker's reply is shared between them for this long.
PROBE_EVERY_S = 3.0
_PROBE_DEADLINE_S = 3.0
_RECENT_DECISIONS = 20
_RECENT = timedelta(minutes=15)
# An action that has waited this long is late, though no attempt has failed yet.
_LATE = timedelta(seconds=30)


class Strip:
    def __init__(
        self, core: Core, connector: Connector | None, profiles: Mapping[str, Profile], area: bool
    ) -> None:
        """`profiles` are those that decide cases."""
        self._core, self._connector, self._profiles, self._area = core, connector, profiles, area
        self._probing = asyncio.Lock()
        self._probed: tuple[float, Part] = -math.inf, {}

    async def parts(self) -> list[Part]:
        broker = await self._broker()
        sources, undelivered = await self._core.database.read(
            lambda connection: (self._sources(connection), _undelivered(connection))
        )
        return [broker, self._subscription(broker), sources, self._model(), undelivered]

    async def _broker(self) -> Part:
        if self._connector is None or not self._connector.wanted:
            return _part("broker", "off", "no broker is set")
        async with self._probing:
            if time.monotonic() - self._probed[0] >= PROBE_EVERY_S:
                part = await _probe(self._connector)
                self._probed = time.monotonic(), part
        return self._probed[1]

    def _subscription(self, broker: Part) -> Part:
        if self._connector is None:
            return _part("subscription", "off", "no broker is set")
        if broker["level"] == "down":
            return _part("subscription", "down", "the broker does not answer")
        subscriptions, warnings = self._connector.subscriptions, self._connector.warnings
        if subscriptions.problem or subscriptions.faults:
            return _part("subscription", "down", subscriptions.problem or "; ".join(warnings))
        return _part("subscription", "warn" if warnings else "ok", "; ".join(warnings))

    def _sources(self, connection: Connection) -> Part:
        if not self._area:
            return _part("sources", "down", "no area is set, so there are no geospatial facts")
        since, lacking = clock.now() - _RECENT, []
        for name in self._profiles:
            query = decisions.select().where(
                decisions.c.profile == name, decisions.c.created_at >= since
            )
            query = query.order_by(decisions.c.created_at.desc(), decisions.c.seq.desc())
            rows = connection.execute(query.limit(_RECENT_DECISIONS)).all()
            facts = [decision_of(row).facts for row in rows]
            lacking.append([_failures(self._profiles[name], each) for each in facts])
        names = sorted({name for recent in lacking for each in recent for name in each})
        if not names:
            return _part("sources", "ok", "", 0)
        count = sum(bool(each) for recent in lacking for each in recent)
        still = any(recent and recent[0] for recent in lacking)
        detail = f"could not be looked up in recent decisions: {', '.join(names)}"
        return _part("sources", "down" if still else "warn", detail, count)

    def _model(self) -> Part:
        chains = [found for p in self._profiles.values() if (found := self._core.models.status(p))]
        if not chains:
            return _part("model", "off", "no profile asks a model")
        problems = {
            f"{name} is {status.state}" + (f" ({status.problem})" if status.problem else "")
            for chain in chains
            for name, status in chain.items()
            if status.state != "ready"
        }
        states = ({status.state for status in chain.values()} for chain in chains)
        silent = any(each.isdisjoint({"ready", "loading"}) for each in states)
        level: Level = "down" if silent else "warn" if problems else "ok"
        return _part("model", level, "; ".join(sorted(problems)))


async def _probe(connector: Connector) -> Part:
    try:
        async with asyncio.timeout(_PROBE_DEADLINE_S):
            for wanted in {each.broker: each for each in connector.wanted}.values():
                await wanted.broker.get_subscription(wanted.subscription.id)
    except TimeoutError:
        return _part("broker", "down", f"no reply within {_PROBE_DEADLINE_S:g} s")
    except MichibanError as error:
        return _part("broker", "down", str(error))
    return _part("broker", "ok", "")


def _failures(profile: Profile, facts: Mapping[str, Any]) -> set[str]:
    """A report without a place, or a place without a value, is no fault of a source."""
    missing = ((name, fact) for name, fact in facts.items() if isinstance(fact, Missing))
    return failed(profile, facts) | {
        name
        for name, fact in missing
        if fact.reason == Reason.UNAVAILABLE
        and fact.detail != "outside_coverage"
        and fact.reason not in profile.policy.may_be_missing.get(name, ())
    }


def _undelivered(connection: Connection) -> Part:
    given_up = jobs.c.due_at.is_(None)
    late = ~given_up & ((jobs.c.attempts > 0) | (jobs.c.due_at < clock.now() - _LATE))
    counts = select(func.count().filter(late), func.count().filter(given_up))
    waiting, lost = connection.execute(counts.where(jobs.c.queue.startswith("outbox."))).one()
    if lost:
        detail = f"{lost} given up (see `michiban outbox`), {waiting} still being tried"
        return _part("undelivered", "down", detail, waiting + lost)
    if waiting:
        return _part("undelivered", "warn", f"{waiting} still being tried", waiting)
    return _part("undelivered", "ok", "", 0)


def _part(name: str, level: Level, detail: str, count: int | None = None) -> Part:
    part: Part = {"name": name, "level": level, "detail": detail}
    return part if count is None else part | {"count": count}
