"""For commands that change the state folder's database."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from michiban.state import StateFolder


def folder_of(
    state: Path | None, config: Path | None, *, may_be_new: bool = False
) -> "StateFolder":
    from michiban.settings import load_settings
    from michiban.state import StateFolder

    settings = load_settings(config, state=state)
    return (StateFolder if may_be_new else StateFolder.existing)(settings.state, settings.database)


def in_transaction[T](folder: "StateFolder", work: "Callable[[Connection], T]") -> T:
    import asyncio

    async def run() -> T:
        async with folder.open_database() as database:
            return await database.write(work)

    return asyncio.run(run())
