"""Durable queues, for the inbox and the outbox: at least once, and in order for each key."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import batched
from typing import Any

from pydantic_core import PydanticSerializationError, to_json
from sqlalchemy import Connection, bindparam, exists, func, select

from engine import clock
from engine.errors import InputError, MichibanError, StoreError
from engine.jsontext import dump_json
from engine.store import Database
from engine.tables import jobs

logger = logging.getLogger(__name__)

_POLL_S = 0.25
# New jobs go before retries, and do not wait for a clock that was set back.
_AT_ONCE = datetime.fromtimestamp(0, UTC)
_FIRST_RETRY_S = 0.25
_LONGEST_RETRY_S = 30.0
# An error that nobody foresaw is probably a bug, and would hold up its key for ever.
_ATTEMPTS_AT_UNFORESEEN = 5
# With the backoff, these take about half a minute.
_ATTEMPTS_UNTIL_LISTED = 8

_earlier = jobs.alias("earlier")
_DUE = (
    select(jobs.c.id, jobs.c.key, jobs.c.payload, jobs.c.attempts)
    .where(
        jobs.c.queue == bindparam("queue"),
        jobs.c.due_at <= bindparam("now"),
        jobs.c.key.not_in(bindparam("busy", expanding=True)),
        ~exists().where(
            _earlier.c.queue == jobs.c.queue,
            _earlier.c.key == jobs.c.key,
            _earlier.c.id < jobs.c.id,
            _earlier.c.due_at.is_not(None),
        ),
    )
    .order_by(jobs.c.due_at, jobs.c.id)
    .limit(bindparam("limit"))
)
# Plain SQL, and many rows a statement: a step for each row would be much of what intake costs.
_INSERT = "INSERT INTO jobs (queue, created_at, due_at, attempts, key, payload) VALUES "
_ROWS_AT_ONCE = 200
_DELETE = jobs.delete().where(jobs.c.id == bindparam("job"))
_OF_KEY = (jobs.c.queue == bindparam("queue"), jobs.c.key == bindparam("key"))
_DELETE_GIVEN_UP = jobs.delete().where(*_OF_KEY, jobs.c.due_at.is_(None))
_LATEST = select(func.max(jobs.c.id)).where(*_OF_KEY, jobs.c.due_at.is_not(None))


@dataclass(frozen=True)
class Job:
    id: int
    key: str
    payload: Any
    attempts: int


@dataclass(frozen=True)
class Backlog:
    waiting: int
    given_up: int


@dataclass(frozen=True)
class StuckJob:
    id: int
    queue: str
    key: str
    created_at: datetime
    attempts: int
    cause: str
    given_up: bool


type Handler = Callable[[Job], Awaitable[None]]


def stuck_jobs(connection: Connection) -> list[StuckJob]:
    """The jobs of every queue that were given up or keep failing, oldest first."""
    c, given_up = jobs.c, jobs.c.due_at.is_(None)
    query = select(c.id, c.queue, c.key, c.created_at, c.attempts, c.last_error, given_up)
    query = query.where(given_up | (c.attempts >= _ATTEMPTS_UNTIL_LISTED)).order_by(c.id)
    return [StuckJob(*row) for row in connection.execute(query)]


def retry_stuck(connection: Connection, ids: Collection[int]) -> list[StuckJob]:
    """Make the stuck jobs with these ids due at once; without ids, all of them."""
    found = [job for job in stuck_jobs(connection) if not ids or job.id in ids]
    if unknown := set(ids) - {job.id for job in found}:
        raise InputError(f"job {min(unknown)} is not among those given up or failing")
    if found:
        update = jobs.update().where(jobs.c.id == bindparam("job"))
        rows = [{"job": job.id, "due_at": _AT_ONCE, "attempts": 0} for job in found]
        connection.execute(update, rows)
    return found


def _as_json(payload: Any) -> str:
    """Several times quicker than the standard library, which is left the lone surrogates."""
    try:
        return to_json(payload, inf_nan_mode="null").decode()
    except PydanticSerializationError:
        return dump_json(payload).decode()


class Queue:
    """A job stays stored until its handler returns.

    A handler raises `InputError` when trying again cannot help: the job is then kept, with the
    cause, and its key moves on. After any other `MichibanError` it is tried again, without end.
    """

    def __init__(
        self, database: Database, name: str, *, longest_retry_s: float = _LONGEST_RETRY_S
    ) -> None:
        self._longest_retry_s = longest_retry_s
        self._database = database
        self.name = name
        self._changed = asyncio.Event()

    def add(
        self,
        connection: Connection,
        entries: Iterable[tuple[str, Any]],
        *,
        due_at: datetime = _AT_ONCE,
    ) -> None:
        """Add (key, payload) pairs in the caller's transaction."""
        common = (self.name, clock.format_time(clock.now()), clock.format_time(due_at))
        for rows in batched(entries, _ROWS_AT_ONCE):
            values = [v for key, data in rows for v in (*common, key, _as_json(data))]
            places = ",".join(["(?,?,?,0,?,?)"] * len(rows))
            connection.exec_driver_sql(_INSERT + places, tuple(values))
            self._database.after_commit(self._changed.set)

    def waiting_among(self, connection: Connection, keys: Collection[str]) -> set[str]:
        waiting = (jobs.c.queue == self.name, jobs.c.key.in_(keys), jobs.c.due_at.is_not(None))
        return set(connection.scalars(select(jobs.c.key).where(*waiting)))

    def renew(self, connection: Connection, key: str, payload: Any) -> None:
        """Add a job that also does the work of its key's given-up ones."""
        connection.execute(_DELETE_GIVEN_UP, {"queue": self.name, "key": key})
        self.add(connection, [(key, payload)])

    def latest(self, connection: Connection, key: str) -> int | None:
        """The id of the key's last job that is waiting or running."""
        latest: int | None = connection.scalar(_LATEST, {"queue": self.name, "key": key})
        return latest

    def drop(self, connection: Connection, key: str, up_to: int) -> None:
        """Remove the key's jobs up to an id, when their work has been done."""
        done = jobs.delete().where(*_OF_KEY, jobs.c.id <= up_to)
        connection.execute(done, {"queue": self.name, "key": key})

    def backlog(self, connection: Connection) -> Backlog:
        """A job that is planned for later does not count until then."""
        waiting = (jobs.c.due_at <= clock.now()) | (
            (jobs.c.attempts > 0) & jobs.c.due_at.is_not(None)
        )
        counts = select(func.count().filter(waiting), func.count().filter(jobs.c.due_at.is_(None)))
        return Backlog(*connection.execute(counts.where(jobs.c.queue == self.name)).one())

    async def work(self, handler: Handler, *, concurrency: int) -> None:
        """Handle jobs until cancelled."""
        busy: set[str] = set()

        async def run(job: Job) -> None:
            try:
                await self._attempt(handler, job)
            except StoreError as error:
                logger.error("%s: %s", self.name, error)
                await asyncio.sleep(1)
            finally:
                busy.remove(job.key)
                self._changed.set()

        async with asyncio.TaskGroup() as tasks:
            while True:
                self._changed.clear()
                for job in await self._due(list(busy), concurrency - len(busy)):
                    busy.add(job.key)
                    tasks.create_task(run(job))
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), _POLL_S)

    async def _due(self, busy: Collection[str], limit: int) -> list[Job]:
        if limit <= 0:
            return []
        values = {"queue": self.name, "now": clock.now(), "busy": busy, "limit": limit}
        try:
            rows = await self._database.read(lambda c: c.execute(_DUE, values).all())
        except StoreError as error:
            logger.error("%s: %s", self.name, error)
            return []
        return [Job(*row) for row in rows]

    async def _attempt(self, handler: Handler, job: Job) -> None:
        try:
            await handler(job)
        except InputError as error:
            await self._failed(job, str(error), retry=False)
        except MichibanError as error:
            await self._failed(job, str(error), retry=True)
        except Exception as error:
            logger.exception("%s: job %d met an unforeseen error", self.name, job.id)
            retry = job.attempts + 1 < _ATTEMPTS_AT_UNFORESEEN
            await self._failed(job, f"internal error: {type(error).__name__}", retry=retry)
        else:
            await self._database.write(lambda c: c.execute(_DELETE, {"job": job.id}))

    async def _failed(self, job: Job, cause: str, *, retry: bool) -> None:
        delay_s = min(_FIRST_RETRY_S * 2 ** min(job.attempts, 16), self._longest_retry_s)
        if retry:
            logger.warning("%s: %r is tried again in %g s: %s", self.name, job.key, delay_s, cause)
        else:
            logger.error("%s: %r is kept, but not tried again: %s", self.name, job.key, cause)
        due_at = clock.now() + timedelta(seconds=delay_s) if retry else None
        update = jobs.update().where(jobs.c.id == job.id)
        values = {"attempts": job.attempts + 1, "last_error": cause, "due_at": due_at}
        await self._database.write(lambda connection: connection.execute(update, values))
