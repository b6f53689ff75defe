"""PostgreSQL for tests that name a SQLite file."""

from pathlib import Path

from bench.postgres import Postgres
from engine.store import Database

__all__ = ["Postgres", "instead_of_sqlite"]


def instead_of_sqlite(server, monkeypatch):
    """In this process, each file that is opened as a `Database` stands for a database there."""
    urls, opened = {}, Database.__init__

    def open_there(self, place, *args, **options):
        if isinstance(place, Path):
            place.touch()
            if place.resolve() not in urls:
                urls[place.resolve()] = server.new_database()
            place = urls[place.resolve()]
        opened(self, place, *args, **options)

    monkeypatch.setattr(Database, "__init__", open_there)
