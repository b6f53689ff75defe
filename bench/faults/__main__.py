"""Kill the service, the broker and Mosquitto, spoil the notifications, and count what is lost."""

import argparse
import asyncio
import logging
import shutil
import signal
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path
from typing import get_args

import aiohttp

from bench.commands import Sources, build_ours, existing, finish
from bench.faults.night import Night
from bench.faults.relay import Relay
from bench.faults.script import TYPE, Script
from bench.faults.service import Service, ServiceError
from bench.faults.verdict import judge
from bench.mosquitto import Mosquitto
from michiban.bundled import SAMPLE_TOWN
from michiban.standin import Mode, StandInBroker

FAULTS = (
    *("kills", "broker outages", "Mosquitto outages", "updates", "reposts that erase the result"),
    *("notifications dropped", "notifications doubled", "notifications reordered"),
)
_FEWEST_REPORTS = 100
_EXAMPLES = 5


async def run(options: argparse.Namespace, folder: Path) -> list[str]:
    """Gives what went wrong."""
    injected: Counter[str] = Counter()
    async with AsyncExitStack() as stack:
        # A kept connection would outlive a kill, and fail a request that nothing meant to.
        session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True))
        http = await stack.enter_async_context(session)
        mosquitto = stack.enter_context(Mosquitto(folder / "mosquitto"))
        service = Service(http, folder)
        relay = Relay(http, lambda: service.url, injected, options.seed)
        relay_url = await stack.enter_async_context(relay.listening())
        broker = StandInBroker(options.mode, batch_loss_seed=options.seed)
        await stack.enter_async_context(broker)
        stack.push_async_callback(service.kill)
        night = Night(
            http=http,
            broker=broker,
            mosquitto=mosquitto,
            service=service,
            relay=relay,
            injected=injected,
        )
        settings = {
            "area": str(options.area),
            "broker": broker.url,
            "public_url": relay_url,
            "routes": [{"type": TYPE, "profile": "road_closure", "trusted": options.trusted}],
            # The run is about delivery, so the cheap model answers.
            "models": {"embedded": {"adapter": "keywords"}},
            "watch_seconds": 0.5,
            "reconcile_seconds": 1 + options.reports / 2500,
        }
        script, over_mqtt = Script(options.seed), options.reports // 4
        problems = []
        for name, reports, own in (
            ("HTTP", options.reports - over_mqtt, {}),
            ("MQTT", over_mqtt, {"mqtt_url": mosquitto.url}),
        ):
            service.configure(settings | own)
            await service.start()
            await night.play(script.phase(reports, mqtt=bool(own)))
            # Judged before the next start, whose reconciliation could hide a fault.
            problems += await _verdict(night, name)
            await service.kill()
        problems += [f"log verify: {fault}" for fault in await service.log_faults()]
    print("\nInjected:", *(f"{injected[fault]:8,} {fault}" for fault in FAULTS), sep="\n")
    return problems + [f"no {fault} were injected" for fault in FAULTS if not injected[fault]]


async def _verdict(night: Night, phase: str) -> list[str]:
    outcome = await night.settle()
    actions = Counter(case.action for case in outcome.cases.values())
    print(
        f"\nAfter the {phase} phase: {len(outcome.written):,} reports, "
        f"{len(outcome.decisions):,} decisions, cases {dict(sorted(actions.items()))}"
    )
    problems = []
    for promise, broken in judge(outcome).items():
        print(f"{len(broken):8,} {promise}", flush=True)
        problems += [f"{phase}, {promise}: {example}" for example in broken[:_EXAMPLES]]
    return problems


def _is_unexpected(record: logging.LogRecord) -> bool:
    """A kill cuts off requests in the middle, which the servers here would report at length."""
    return not (record.exc_info and isinstance(record.exc_info[1], ConnectionError))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.faults", description=__doc__)
    parser.add_argument("--reports", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mode", choices=get_args(Mode), default="new", help="the broker's")
    parser.add_argument("--trusted", action="store_true", help="closures then affect each other")
    parser.add_argument("--area", type=existing, help="the sample town's, if already built")
    options = parser.parse_args()
    if options.reports < _FEWEST_REPORTS:
        parser.error(f"it takes {_FEWEST_REPORTS} reports to meet every kind of fault")
    print(
        f"Seed {options.seed}, broker in {options.mode} mode, "
        f"{'trusted' if options.trusted else 'untrusted'} route. One report in ten is on a street;"
        " the others are outside the area or have no location."
    )
    started, folder = time.monotonic(), Path(tempfile.mkdtemp(prefix="michiban-faults-"))
    if options.area is None:
        options.area = folder / "area"
        build_ours(options.area, Sources.within(SAMPLE_TOWN))
    logging.getLogger("aiohttp.server").addFilter(_is_unexpected)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that no server is left running
    try:
        problems = asyncio.run(run(options, folder))
    except ServiceError as error:
        problems = [str(error)]
    print(f"\nIt took {time.monotonic() - started:.0f} s.")
    if problems:
        print(f"The state folder and the service's log are kept in {folder}.")
    else:
        shutil.rmtree(folder)
    finish(problems)


if __name__ == "__main__":
    main()
