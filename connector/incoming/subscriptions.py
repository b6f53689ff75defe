"""Keeping subscriptions alive: a broker pauses them, loses them, or stops using them."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from connector.brokers import Broker, Subscription, SubscriptionState
from connector.parts import Parts
from engine.errors import MichibanError

logger = logging.getLogger(__name__)

_FIRST_RETRY_S = 0.25


@dataclass(frozen=True)
class Wanted:
    name: str
    broker: Broker
    subscription: Subscription


class Subscriptions:
    """`on_gap` is called whenever notifications may have been missed."""

    def __init__(self, parts: Parts, wanted: Sequence[Wanted], on_gap: Callable[[], None]) -> None:
        self._interval_s = parts.settings.watch_seconds
        self._wanted = wanted
        self._on_gap = on_gap
        self._written: set[str] = set()
        self._resumed: set[str] = set()
        self._silent: set[str] = set()
        self._check_now = asyncio.Event()
        # By name: why its notifications cannot be expected.
        self.faults: dict[str, str] = {}

    @property
    def problem(self) -> str | None:
        """Why the service is not ready; None once the broker has accepted every subscription."""
        waiting = [each.name for each in self._wanted if each.name not in self._written]
        return self.faults.get(waiting[0], "not subscribed yet") if waiting else None

    def renew(self, name: str) -> None:
        """Make a subscription anew, which the broker calls healthy but does not serve."""
        self._silent.add(name)
        self._check_now.set()

    async def work(self) -> None:
        delay_s = _FIRST_RETRY_S
        while True:
            self._check_now.clear()
            for wanted in self._wanted:
                await self._watch(wanted)
            delay_s = min(2 * delay_s, self._interval_s) if self.problem else self._interval_s
            with suppress(TimeoutError):
                await asyncio.wait_for(self._check_now.wait(), delay_s)

    async def _watch(self, wanted: Wanted) -> None:
        name, fault = wanted.name, None
        try:
            state = await wanted.broker.get_subscription(wanted.subscription.id)
            if await self._mend(wanted, state) or name in self.faults:
                self._on_gap()
            if state and state.failure:
                fault = f"the broker cannot deliver notifications: {state.failure}"
            else:
                self._resumed.discard(name)
        except MichibanError as error:
            fault = str(error)
        if fault is None:
            self.faults.pop(name, None)
        elif self.faults.get(name) != fault:
            self.faults[name] = fault
            logger.warning("%s: %s", name, fault)

    async def _mend(self, wanted: Wanted, state: SubscriptionState | None) -> bool:
        name, subscription = wanted.name, wanted.subscription
        over_http = subscription.endpoint.startswith("http")
        if name not in self._written:
            cause = "the service started"
        elif state is None:
            cause = "it was gone"
        elif not state.active:
            cause = "it was paused"
        elif name in self._silent:
            cause = "it was silent"
        elif over_http and state.endpoint != subscription.endpoint:
            cause = "it pointed elsewhere"
        else:
            return False
        paused = state is not None and not state.active
        # Orion-LD connects to an MQTT server again only for a new subscription.
        if name in self._silent or (paused and (name in self._resumed or not over_http)):
            # It keeps a dead connection while any subscription uses it. The rest are found gone.
            for each in [wanted] if over_http else self._wanted:
                await each.broker.delete_subscription(each.subscription.id)
                self._silent.discard(each.name)
            self._check_now.set()
        await wanted.broker.put_subscription(subscription)
        self._written.add(name)
        self._silent.discard(name)
        if paused:
            self._resumed.add(name)
        logger.info("%s: subscribed at %s, since %s", name, wanted.broker.url, cause)
        return True
