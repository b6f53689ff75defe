"""`POST /notify`, where the broker delivers."""

import hmac
import logging

from aiohttp import web

from connector.inbox import Inbox
from connector.notifications import MAX_BODY_BYTES
from engine.errors import StoreError
from engine.jsontext import LimitError

logger = logging.getLogger(__name__)

PATH = "/notify"
SECRET_HEADER = "x-bridge-secret"


class Listener:
    def __init__(self, inbox: Inbox, secret: str) -> None:
        self._inbox = inbox
        self._secret = secret.encode()

    async def notify(self, request: web.Request) -> web.Response:
        given = request.headers.get(SECRET_HEADER, "").encode(errors="replace")
        if not hmac.compare_digest(given, self._secret):
            return _refusal(401, "unauthorized", f"the {SECRET_HEADER} header is absent or wrong")
        try:
            notification = await self._inbox.receive(await _body(request))
        except LimitError as error:
            return _refusal(413, "invalid_request", str(error))
        except StoreError as error:
            return _refusal(503, "internal_error", f"the notification was not stored: {error}")
        except (ConnectionError, web.RequestPayloadError):
            return _refusal(400, "invalid_request", "the body did not arrive whole")
        # 204 even for an unreadable body: Orion-LD pauses a subscription after three refusals.
        response = web.Response(status=204)
        if notification.unreadable:
            response.headers["Michiban-Problem"] = notification.unreadable[0].cause
        return response


async def _body(request: web.Request) -> bytes:
    too_large = LimitError(f"the body is larger than the limit of {MAX_BODY_BYTES // 2**20} MiB")
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.content.iter_any():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise too_large
    return bytes(body)


def _refusal(status: int, code: str, message: str) -> web.Response:
    logger.warning("refused a notification: %s", message)
    return web.json_response({"error": {"code": code, "message": message}}, status=status)
