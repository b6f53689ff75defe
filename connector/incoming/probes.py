"""Where `michiban doctor` has its test notifications sent. They never reach the inbox."""

import hmac
from collections import deque

from aiohttp import web

from connector.incoming.listener import PATH, SECRET_HEADER

# Below the listener's path, so that it takes the same way through a proxy.
PROBE_PATH = PATH + "/probe/"


def probe_routes(secret: str, ack_status: int) -> list[web.RouteDef]:
    """POST notes that the probe has arrived, and GET answers whether it has."""
    arrived: deque[str] = deque(maxlen=64)

    async def answer(request: web.Request) -> web.Response:
        given = request.headers.get(SECRET_HEADER, "").encode(errors="replace")
        if not hmac.compare_digest(given, secret.encode()):
            return web.Response(status=401)
        name = request.match_info["name"]
        if request.method == "POST":
            arrived.append(name)
            return web.Response(status=ack_status)
        return web.json_response({"arrived": name in arrived})

    return [web.route(method, PROBE_PATH + "{name}", answer) for method in ("GET", "POST")]
