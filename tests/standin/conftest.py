import asyncio
import json
import socket

import pytest

_ODD_ANSWERS = {
    "204-lowercase": "204 No Content\r\ncontent-length: 0\r\n\r\n",
    "200-lowercase-content-length": "200 OK\r\ncontent-length: 2\r\n\r\n{}",
    "200-no-content-length": "200 OK\r\n\r\n{}",
    "200-chunked": "200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n",
    "204": "204 No Content\r\n\r\n",
}


class Receiver:
    """A bare TCP server, because web frameworks tidy up the answers that matter here."""

    def __init__(self):
        self.notifications = []
        self.documents = {}  # what GET serves, by path
        self.answer = "204"  # a status, a key of _ODD_ANSWERS, or "never"
        self.delay_s = 0
        self.arrived = asyncio.Event()
        # Bound but not listening: the port stays ours while connections are refused.
        self._held = self._bound(0)
        self.port = self._held.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._server = None

    @staticmethod
    def _bound(port):
        bound = socket.socket()
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        bound.bind(("127.0.0.1", port))
        return bound

    async def start(self):
        self._server = await asyncio.start_server(self._serve, sock=self._bound(self.port))

    async def stop(self):
        self._server.close()
        await self._server.wait_closed()

    async def close(self):
        await self.stop()
        self._held.close()

    async def _serve(self, reader, writer):
        try:
            line, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            headers = [header.split(": ", 1) for header in lines]
            if line.startswith("GET"):
                answer = self._document(line.split()[1])
            else:
                body = json.loads(await reader.readexactly(int(dict(headers)["Content-Length"])))
                self.notifications.append({"request_line": line, "headers": headers, "body": body})
                self.arrived.set()
                await (reader.read() if self.answer == "never" else asyncio.sleep(self.delay_s))
                answer = _ODD_ANSWERS.get(
                    self.answer, f"{self.answer} X\r\nContent-Length: 0\r\n\r\n"
                )
            writer.write(f"HTTP/1.1 {answer}".encode())
        finally:
            writer.close()

    def _document(self, path):
        text = json.dumps(self.documents.get(path))
        status = "200 OK" if path in self.documents else "404 Not Found"
        return f"{status}\r\nContent-Length: {len(text)}\r\n\r\n{text}"


@pytest.fixture
async def receiver():
    receiver = Receiver()
    await receiver.start()
    yield receiver
    await receiver.close()


@pytest.fixture
async def second_receiver():
    receiver = Receiver()
    await receiver.start()
    yield receiver
    await receiver.close()
