import asyncio
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import event, text

from engine.errors import InputError, StoreError
from engine.store import Database
from michiban.state import SCHEMAS


@pytest.fixture
async def database(tmp_path):
    async with Database(tmp_path / "test.db", []) as database:
        await database.write(lambda c: c.execute(text("CREATE TABLE t (n INTEGER UNIQUE)")))
        yield database


def insert(*numbers):
    def work(connection):
        for n in numbers:
            connection.execute(text("INSERT INTO t VALUES (:n)"), {"n": n})
        return numbers

    return work


async def stored(database):
    return await database.read(lambda c: c.scalars(text("SELECT n FROM t ORDER BY n")).all())


async def test_a_failing_write_is_undone_whole_and_alone(database):
    writes = [database.write(insert(*numbers)) for numbers in [(1,), (2, 1), (3,)]]
    first, second, third = await asyncio.gather(*writes, return_exceptions=True)
    assert (first, third) == ((1,), (3,))
    assert isinstance(second, StoreError)
    assert await stored(database) == [1, 3]


async def test_concurrent_writes_share_a_commit(database):
    commits = []
    await database.write(lambda c: event.listen(c.engine, "commit", commits.append))
    commits.clear()
    await asyncio.gather(*(database.write(insert(n)) for n in range(100)))
    assert len(commits) == 1
    assert await stored(database) == list(range(100))


async def test_commits_are_synced(database):
    pragmas = ("journal_mode", "synchronous")
    found = await database.read(lambda c: [c.scalar(text(f"PRAGMA {p}")) for p in pragmas])
    assert found == ["wal", 2]


@pytest.mark.parametrize("schema", SCHEMAS, ids=lambda schema: schema.name)
async def test_migrations_give_the_declared_tables(tmp_path, schema):
    def differences(connection):
        options = {"version_table": schema.version_table}
        return compare_metadata(
            MigrationContext.configure(connection, opts=options), schema.metadata
        )

    for _ in ("new", "reopened"):
        async with Database(tmp_path / "100% 道番.db", [schema]) as database:
            assert await database.read(differences) == []


async def test_a_database_of_a_later_release_is_refused(tmp_path):
    async with Database(tmp_path / "test.db", SCHEMAS):
        pass
    with closing(sqlite3.connect(tmp_path / "test.db")) as connection, connection:
        connection.execute("UPDATE casework_version SET version_num = '9999'")
    with pytest.raises(InputError, match=r"format 9999.*upgrade Michiban"):
        Database(tmp_path / "test.db", SCHEMAS)


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (path := tmp_path / "test.db").write_text("something else" * 100)
    with pytest.raises(InputError, match=r"test\.db cannot be opened.*not a database"):
        Database(path, SCHEMAS)
    assert path.read_text() == "something else" * 100
