"""One connection to the MQTT server. It reads only when asked, so a backlog waits in the server."""

import asyncio
import ssl
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from connector.incoming.mqtt_settings import MqttSettings, address
from engine.tls import tls_context

_KEEPALIVE_S = 15
_POLL_S = 0.1
_BATCH_MESSAGES = 200
_BATCH_BYTES = 4 * 2**20


class _TidySocket(ssl.SSLSocket):
    """paho leaves the socket open when a handshake fails."""

    def do_handshake(self, block: bool = False) -> None:
        try:
            super().do_handshake(block)
        except OSError:
            self.close()
            raise


def mqtt_tls(settings: MqttSettings) -> ssl.SSLContext | None:
    if not settings.mqtt_tls:
        return None
    context = tls_context(settings.mqtt_ca, "mqtt_ca:")
    context.sslsocket_class = _TidySocket
    return context


class Session:
    """Its methods raise OSError when the connection fails. It is then closed, not reused."""

    def __init__(self, settings: MqttSettings, client_id: str, tls: ssl.SSLContext | None) -> None:
        self._address = address(settings.mqtt_url or "")
        # paho's calls block, and this thread alone makes them.
        self._thread = ThreadPoolExecutor(1, "mqtt")
        self._closing = False
        self._messages: list[MQTTMessage] = []
        self._answers: list[ReasonCode] = []
        messages, answers = self._messages, self._answers
        self._client = client = Client(
            CallbackAPIVersion.VERSION2,
            client_id,
            clean_session=False,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        client.username_pw_set(settings.mqtt_user or None, settings.mqtt_password)
        if tls:
            client.tls_set_context(tls)
        client.on_message = lambda _client, _data, message: messages.append(message)
        client.on_connect = lambda _client, _data, _flags, code, _more: answers.append(code)
        client.on_subscribe = lambda _client, _data, _id, codes, _more: answers.extend(codes)

    async def open(self, topic: str) -> None:
        await self._run(partial(self._open, topic))

    async def receive(self) -> list[MQTTMessage]:
        """Wait for a message, and take those that are right behind it too."""
        return await self._run(self._receive)

    async def acknowledge(self, messages: list[MQTTMessage]) -> None:
        await self._run(lambda: [self._client.ack(m.mid, m.qos) for m in messages])

    async def close(self) -> None:
        self._closing = True
        closed = asyncio.wrap_future(self._thread.submit(self._client.disconnect))
        self._thread.shutdown(wait=False)
        # A connection attempt cannot be interrupted; it is closed when it ends.
        await asyncio.wait([closed], timeout=1)

    async def _run[T](self, call: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, call)

    def _open(self, topic: str) -> None:
        try:
            self._client.connect(*self._address, keepalive=_KEEPALIVE_S)
        except UnicodeError:
            raise ConnectionError("its host name is not valid") from None
        self._expect_consent("connection")
        self._client.subscribe(topic, qos=1)
        self._expect_consent("subscription")

    def _expect_consent(self, request: str) -> None:
        deadline = time.monotonic() + _KEEPALIVE_S
        while not self._answers:
            if time.monotonic() > deadline:
                raise ConnectionError(f"it did not answer within {_KEEPALIVE_S} s")
            try:
                self._poll(_POLL_S)
            except ConnectionError:
                if not self._answers:
                    raise
        if (answer := self._answers.pop()).is_failure:
            raise ConnectionError(f"it refused the {request}: {answer}")

    def _receive(self) -> list[MQTTMessage]:
        messages = self._messages
        while not messages:
            self._poll(_POLL_S)
        count = size = 0
        while count < len(messages) < _BATCH_MESSAGES and size < _BATCH_BYTES:
            count, size = len(messages), size + len(messages[-1].payload)
            # A failure shows at the next call: what has arrived is stored first.
            self._client.loop(0)
        batch = messages.copy()
        messages.clear()
        return batch

    def _poll(self, timeout_s: float) -> None:
        if self._closing or self._client.socket() is None or self._client.loop(timeout_s):
            raise ConnectionError("the connection was lost")
