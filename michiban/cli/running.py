"""Running a long-lived command: its log, and its signals."""

import asyncio
import signal
from collections.abc import Callable, Coroutine
from contextlib import suppress

from michiban.ops.logs import LogFormat, start_logging


def run_until_stopped(
    main: Coroutine[None, None, None], *, log_level: int, log_format: LogFormat = "text"
) -> None:
    """Run `main`, and let it clean up on Ctrl-C or SIGTERM."""
    start_logging(log_level, log_format)

    async def stoppable() -> None:
        task = asyncio.ensure_future(main)
        on_signal("SIGTERM", task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(stoppable())


def on_signal(name: str, callback: Callable[[], object]) -> None:
    with suppress(NotImplementedError, KeyError):  # Windows has none to catch
        asyncio.get_running_loop().add_signal_handler(signal.Signals[name], callback)
