"""Running a long-lived command: its log, and how it is stopped."""

import asyncio
import logging
import signal
from collections.abc import Coroutine
from contextlib import suppress


def run_until_stopped(main: Coroutine[None, None, None], *, log_level: int) -> None:
    """Run `main`, and let it clean up on Ctrl-C or SIGTERM."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    for package in ("engine", "facts_geo", "casework", "connector", "michiban"):
        logging.getLogger(package).setLevel(log_level)

    async def stoppable() -> None:
        task = asyncio.ensure_future(main)
        with suppress(NotImplementedError):  # Windows has no SIGTERM to catch
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(stoppable())
