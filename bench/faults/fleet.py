"""The instances of the service that share one database."""

import asyncio
import shutil
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import aiohttp

from bench.faults.service import Service, ServiceError
from michiban.state import StateFolder

_SECRETS = ("log-key", "callback-key", "installation-id", "notify-secret", "browser-key")
_ELECTION_S = 60


class Fleet:
    """Each instance has its own state folder with the same secrets, as on separate machines."""

    def __init__(
        self, http: aiohttp.ClientSession, folder: Path, size: int, database: str | None, seed: int
    ) -> None:
        self.database = database
        self.members = [Service(http, folder / f"instance-{n + 1}") for n in range(size)]
        self._random = Random(seed)
        self._turns = count()
        first = StateFolder(self.members[0].state)
        for name in _SECRETS:
            first.secret(name)
        for member in self.members[1:]:
            shutil.copytree(first.path, member.state)

    @property
    def is_up(self) -> bool:
        return any(member.url for member in self.members)

    def next_url(self) -> str | None:
        """The live instances in turn, as a load balancer would give them."""
        urls = [member.url for member in self.members if member.url]
        return urls[next(self._turns) % len(urls)] if urls else None

    async def start(self, settings: dict[str, Any]) -> None:
        """All at once, so that they race to create the tables and the subscription."""
        for member in self.members:
            member.configure(settings | ({"database": self.database} if self.database else {}))
        starts = (member.start() for member in self.members)
        for failure in await asyncio.gather(*starts, return_exceptions=True):
            if failure:
                raise failure

    async def kill(self) -> None:
        for member in self.members:
            await member.kill()

    async def health(self) -> tuple[bool, int]:
        """Whether all are ready, and how many jobs are waiting."""
        each = await asyncio.gather(*(member.health() for member in self.members))
        return all(ready for ready, _ in each), max(waiting for _, waiting in each)

    async def restart_one(self) -> None:
        await self.health()  # a crash must not pass for the kill
        victim = self._random.choice(self.members)
        await victim.kill()
        await victim.start()

    async def lose_leader(self) -> None:
        """Kill for good the instance that holds the subscriptions."""
        for _ in range(_ELECTION_S * 5):
            for member in self.members:
                if await member.leads():
                    await member.kill()
                    self.members.remove(member)
                    return
            await asyncio.sleep(0.2)
        raise ServiceError(f"no instance has led for {_ELECTION_S} s")
