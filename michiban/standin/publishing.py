"""Connections to MQTT servers. As in Orion-LD, one that is lost is never made again."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from urllib.parse import urlsplit

from paho.mqtt.client import Client, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion

from michiban.standin.contexts import is_loopback
from michiban.standin.records import Mode
from michiban.standin.refusals import Refusal, check_names, not_implemented

_VERSIONS = {"mqtt3.1.1": MQTTv311, "mqtt5.0": MQTTv5}


@dataclass(frozen=True, kw_only=True)
class Server:
    """Subscriptions that agree in all of this share a connection."""

    scheme: str
    host: str
    port: int
    user: str | None
    password: str | None
    version: str


@dataclass(frozen=True, kw_only=True)
class Target:
    server: Server
    topic: str
    qos: int


def parse_target(uri: str, info: dict[str, str], mode: Mode) -> Target:
    try:
        parts = urlsplit(uri)
        port = parts.port or 0
    except ValueError:
        raise Refusal(400, "Invalid MQTT endpoint", "host or port") from None
    if parts.scheme == "mqtts" and mode == "new":
        raise Refusal(501, "Not implemented", "mqtts")
    if not (topic := parts.path[1:]) or "+" in topic or "#" in uri:
        raise Refusal(400, "Invalid MQTT endpoint", "topic")
    if not is_loopback(f"http://{parts.netloc}"):
        raise not_implemented("MQTT servers off loopback")
    check_names(info, ("MQTT-Version", "MQTT-QoS"), ())
    version, qos = info.get("MQTT-Version", "mqtt3.1.1"), info.get("MQTT-QoS", "0")
    if version not in _VERSIONS or qos not in ("0", "1", "2"):
        raise Refusal(400, "Invalid notifierInfo", info)
    server = Server(
        scheme=parts.scheme,
        host=parts.hostname or "",
        port=port,
        user=parts.username,
        password=parts.password,
        version=version,
    )
    return Target(server=server, topic=topic, qos=int(qos))


class Publisher:
    def __init__(self, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        # One thread alone touches the clients, whose calls block.
        self._thread: ThreadPoolExecutor | None = None
        self._clients: dict[Server, Client] = {}

    async def connect(self, server: Server) -> bool:
        """True if there is a connection, even a dead one."""
        return await self._run(lambda: self._client(server) is not None)

    async def publish(self, target: Target, payload: bytes, qos: int) -> bool:
        return await self._run(lambda: self._publish(target, payload, qos))

    async def release(self, server: Server) -> None:
        await self._run(lambda: self._close(server))

    async def close(self) -> None:
        if self._thread:
            await self._run(self._close_all)
            self._thread.shutdown()
            self._thread = None

    async def _run[T](self, call: Callable[[], T]) -> T:
        self._thread = self._thread or ThreadPoolExecutor(1)
        return await asyncio.get_running_loop().run_in_executor(self._thread, call)

    def _client(self, server: Server) -> Client | None:
        if server not in self._clients:
            client = Client(
                CallbackAPIVersion.VERSION2,
                "Orion-LD",
                protocol=_VERSIONS[server.version],
                reconnect_on_failure=False,
            )
            client.username_pw_set(server.user, server.password)
            try:
                # Plaintext even for mqtts, as default mode does.
                client.connect(server.host, server.port, keepalive=0xFFFF)
            except (OSError, ValueError):
                return None
            self._clients[server] = client
            if not self._wait(client, client.is_connected):
                self._close(server)
        return self._clients.get(server)

    def _publish(self, target: Target, payload: bytes, qos: int) -> bool:
        client = self._client(target.server)
        if client is None or client.socket() is None:
            return False
        # At QoS 0, the first write to a dead connection seems to succeed, as was recorded.
        sent = client.publish(target.topic, payload, qos)
        return not sent.rc and self._wait(client, sent.is_published)

    def _wait(self, client: Client, done: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + self._timeout_s
        while not done():
            if client.loop(0.1) or time.monotonic() > deadline:
                return False
        return True

    def _close_all(self) -> None:
        for server in list(self._clients):
            self._close(server)

    def _close(self, server: Server) -> None:
        if client := self._clients.pop(server, None):
            client.disconnect()
