"""SQLite behind two calls, `read` and `write`, neither of which blocks the event loop."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from engine.errors import InputError, StoreError
from engine.jsontext import dump_json
from engine.store.schema import Schema

type Work[T] = Callable[[Connection], T]
type _Outcome = tuple[Any, Exception | None]

_BUSY_TIMEOUT_S = 3
_READERS = 2


@dataclass(slots=True)
class _Share:
    work: Callable[[Connection, list[Any]], None]
    item: Any

    def __call__(self, connection: Connection) -> None:
        self.work(connection, [self.item])


def _run(connection: Connection, works: Sequence[Work[Any]]) -> Iterator[Any]:
    for shared, group in groupby(works, lambda w: w.work if isinstance(w, _Share) else None):
        if shared is None:
            yield from (work(connection) for work in group)
        else:
            items = [share.item for share in group if isinstance(share, _Share)]
            shared(connection, items)
            yield from [None] * len(items)


class Database:
    """Writes that arrive during a commit share the next one, so a burst costs few syncs."""

    def __init__(self, path: Path, schemas: Sequence[Schema]) -> None:
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": _BUSY_TIMEOUT_S, "isolation_level": None},
            json_serializer=lambda data: dump_json(data).decode(),
            # Parameters hold report text, which must not reach the operational log.
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure)
        try:
            with self._transaction("BEGIN IMMEDIATE") as connection:
                for schema in schemas:
                    schema.upgrade(connection)
        except (StoreError, InputError) as error:
            self._engine.dispose()
            raise InputError(f"{path} cannot be opened: {error}") from error
        self._writer = ThreadPoolExecutor(1, "database-writer")
        self._readers = ThreadPoolExecutor(_READERS, "database-reader")
        self._scanner = ThreadPoolExecutor(1, "database-scanner")
        self._waiting: list[tuple[Work[Any], asyncio.Future[Any]]] = []
        self._callbacks: set[Callable[[], None]] = set()
        self._flusher: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._flusher:
            await self._flusher
        self._writer.shutdown()
        self._readers.shutdown()
        self._scanner.shutdown(cancel_futures=True)
        self._engine.dispose()

    async def read[T](self, work: Work[T]) -> T:
        """Run `work` on one snapshot of what is committed."""
        return await self._read(self._readers, work)

    async def scan[T](self, work: Work[T]) -> T:
        """A read that may take long. These take turns, and keep no other read waiting."""
        return await self._read(self._scanner, work)

    async def _read[T](self, threads: ThreadPoolExecutor, work: Work[T]) -> T:
        def run() -> T:
            with self._transaction("BEGIN") as connection:
                return work(connection)

        return await asyncio.get_running_loop().run_in_executor(threads, run)

    async def write[T](self, work: Work[T]) -> T:
        """Run `work` atomically, and return once it is on disk.

        It runs again when another write in its commit fails, so it must touch only the database.
        """
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((work, done))
        if self._flusher is None or self._flusher.done():
            self._flusher = asyncio.create_task(self._flush())
        return await done

    async def write_together[T](self, work: Callable[[Connection, list[T]], None], item: T) -> None:
        """A write whose `work` runs once for all the items that wait in a row for one commit."""
        await self.write(_Share(work, item))

    def after_commit(self, callback: Callable[[], None]) -> None:
        """From inside a write: have the event loop call this when the transaction is over."""
        self._callbacks.add(callback)

    async def _flush(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            batch, self._waiting = self._waiting, []
            works = [work for work, _ in batch]
            outcomes = await loop.run_in_executor(self._writer, self._commit, works)
            while self._callbacks:
                self._callbacks.pop()()
            for (_, done), (result, error) in zip(batch, outcomes, strict=True):
                if done.cancelled():
                    continue
                if error is None:
                    done.set_result(result)
                else:
                    done.set_exception(error)

    def _commit(self, works: Sequence[Work[Any]]) -> list[_Outcome]:
        started = False
        try:
            with self._transaction("BEGIN IMMEDIATE") as connection:
                started = True
                return [(result, None) for result in _run(connection, works)]
        except Exception as error:
            if len(works) == 1 or not started:
                return [(None, error)] * len(works)
        # One of them is at fault; the others must not fail with it.
        return [self._commit([work])[0] for work in works]

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except DBAPIError as error:
            raise StoreError(f"the database failed: {error.orig}") from error


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
