"""What goes out about an urgent case goes before the backlog, and write-backs are timed."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, func, select

from casework import states
from casework.cases import URGENT, Case
from connector.inbox import queue_key
from connector.outgoing import Outgoing
from connector.outgoing.alerts import alert_urn
from connector.outgoing.write_back import WriteBack
from connector.parts import Parts
from connector.tables import alerts
from engine import clock
from engine.decisions import Decision
from engine.queues import Queue
from engine.tables import jobs

# A queue takes what has been due longest, and an ordinary job is due since 1970.
_AHEAD = datetime(1969, 1, 1, tzinfo=UTC)


def hasten(connection: Connection, queue: Queue, keys: Collection[str]) -> None:
    """Move the keys' due jobs ahead of the backlog, all of them, so that their order is kept."""
    # As a function, so that the index by key is used and not the whole backlog's.
    due = func.coalesce(jobs.c.due_at, None) <= clock.now()
    theirs = jobs.update().where(jobs.c.queue == queue.name, jobs.c.key.in_(keys), due)
    connection.execute(theirs.values(due_at=_AHEAD))


class _TimedWriteBack(WriteBack):
    async def _write(self, case: Case, result: dict[str, Any], *, unless_shown: bool) -> None:
        await super()._write(case, result, unless_shown=unless_shown)
        if not unless_shown:
            self._parts.on_delay("write_back", (clock.now() - case.updated_at).total_seconds())


class PressingOutgoing(Outgoing):
    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self._results = _TimedWriteBack(parts, self._results._courier)

    def _on_change(self, connection: Connection, case: Case, decision: Decision) -> None:
        super()._on_change(connection, case, decision)
        if case.action != URGENT or case.completed_at:
            return
        key = queue_key(case.report.route, case.report.entity["id"])
        hasten(connection, self._results.queue, [key])
        # Every Alert is urgent, so among them it is danger to life that goes first.
        if case.kind == states.LIFE:
            numbers = connection.scalars(select(alerts.c.number).where(alerts.c.case_id == case.id))
            hasten(connection, self._alerts.queue, [alert_urn(f"{case.id}-{n}") for n in numbers])
