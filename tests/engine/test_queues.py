import asyncio
from contextlib import suppress

import pytest

from engine import queues
from engine.errors import InputError, MichibanError
from engine.queues import Backlog, Queue
from engine.store import Database
from engine.tables import SCHEMA
from tests.waiting import eventually


@pytest.fixture
async def drain(tmp_path, monkeypatch):
    monkeypatch.setattr(queues, "_FIRST_RETRY_S", 0.001)
    monkeypatch.setattr(queues, "_POLL_S", 0.01)
    async with Database(tmp_path / "test.db", [SCHEMA]) as database:
        queue = Queue(database, "test")

        async def drained():
            backlog = await database.read(queue.backlog)
            return not backlog.waiting and backlog

        async def run(entries, handler):
            await database.write(lambda connection: queue.add(connection, entries))
            work = asyncio.create_task(queue.work(handler, concurrency=3))
            try:
                return await eventually(drained)
            finally:
                work.cancel()
                with suppress(asyncio.CancelledError):
                    await work

        yield run


async def test_each_key_is_handled_once_and_in_order_despite_retries(drain):
    done = {key: [] for key in "abcde"}

    async def handler(job):
        if job.attempts < job.payload % 3:
            raise MichibanError("not yet")
        done[job.key].append(job.payload)

    assert await drain([(key, n) for n in range(8) for key in done], handler) == Backlog(0, 0)
    assert done == {key: list(range(8)) for key in done}


async def test_a_failing_key_holds_up_no_other(drain):
    done = []

    async def handler(job):
        if job.key == "stuck" and len(done) < 20:
            raise MichibanError("not yet")
        done.append(job.key)

    await drain([("stuck", 0)] + [(str(n), 0) for n in range(20)], handler)
    assert done[-1] == "stuck"


@pytest.mark.parametrize(("error", "attempts"), [(InputError("no"), 1), (KeyError("bug"), 5)])
async def test_a_hopeless_job_is_kept_and_its_key_moves_on(drain, error, attempts):
    seen = []

    async def handler(job):
        seen.append(job.payload)
        if job.payload == "bad":
            raise error

    assert await drain([("k", "bad"), ("k", "good")], handler) == Backlog(0, 1)
    assert seen == ["bad"] * attempts + ["good"]
