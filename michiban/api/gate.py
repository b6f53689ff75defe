"""Who may come in, and how often."""

import math
import time
from collections.abc import Callable

from aiohttp import web

from engine.access import Caller
from engine.store import Database
from michiban.api.replies import refusal
from michiban.tokens import authenticate


class RateLimit:
    """A bucket for each client that holds a minute's requests and refills evenly."""

    def __init__(self, per_minute: int, clock_s: Callable[[], float] = time.monotonic) -> None:
        self.per_minute = per_minute
        self._clock_s = clock_s
        self._buckets: dict[str, tuple[float, float]] = {}

    def take(self, client: str) -> float:
        """Count a request and return 0, or return the seconds until one would be let in."""
        now_s, per_second = self._clock_s(), self.per_minute / 60
        left, then_s = self._buckets.get(client, (self.per_minute, now_s))
        left = min(self.per_minute, left + (now_s - then_s) * per_second)
        if left < 1:
            return (1 - left) / per_second
        self._buckets[client] = left - 1, now_s
        return 0


class Gate:
    def __init__(self, database: Database, *, requests_per_minute: int) -> None:
        self._database = database
        self._limit = RateLimit(requests_per_minute)

    async def caller_of(self, request: web.Request) -> Caller:
        """The holder of the request's bearer token. Raises the 401 or 429 reply."""
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise _unauthorized("send a token as `Authorization: Bearer TOKEN`")
        caller = await authenticate(self._database, token.strip())
        if caller is None:
            raise _unauthorized("the token is unknown, expired or revoked")
        if wait_s := self._limit.take(caller.client):
            message = (
                f"this client is past the limit of {self._limit.per_minute:,} requests a minute"
            )
            retry = {"Retry-After": str(math.ceil(wait_s))}
            raise refusal(web.HTTPTooManyRequests, "rate_limited", message, retry)
        return caller


GATE = web.AppKey("gate", Gate)


def _unauthorized(message: str) -> web.HTTPError:
    return refusal(web.HTTPUnauthorized, "unauthorized", message, {"WWW-Authenticate": "Bearer"})
