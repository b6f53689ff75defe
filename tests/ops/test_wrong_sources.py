"""A backup or a move must not quietly take what belongs to something else."""

import asyncio

import pytest
from typer.testing import CliRunner

from engine.errors import InputError
from michiban.cli import app
from michiban.state import StateFolder
from michiban.storage.transfers import back_up


async def test_postgresql_is_not_backed_up_with_another_folders_secrets(postgres, tmp_path):
    url = postgres.new_database()
    async with StateFolder(tmp_path / "own", url).open_database():
        StateFolder(tmp_path / "other").log_key()
    with pytest.raises(InputError, match=r"not backed up: .*other secrets.*log-key"):
        await asyncio.to_thread(back_up, tmp_path / "other", url, tmp_path / "backup")
    assert not (tmp_path / "backup").exists()


def test_an_installation_on_postgresql_is_not_moved_from_its_old_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MICHIBAN_DATABASE", f"postgresql:///in_use?host={tmp_path}")
    arguments = ["database", "move", "--to", f"postgresql:///new?host={tmp_path}"]
    with pytest.raises(InputError, match="moves only SQLite"):
        CliRunner().invoke(app, arguments, catch_exceptions=False)
