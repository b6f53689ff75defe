from contextlib import AsyncExitStack

import pytest
from aiohttp import web

from connector.brokers import Brokers
from connector.settings import ConnectorSettings


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def serve(stack):
    """Starts a loopback server that answers everything with one handler, and gives its URL."""

    async def start(handler, tls=None):
        runner = web.ServerRunner(web.Server(handler, access_log=None), shutdown_timeout=0.1)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
        return f"{'https' if tls else 'http'}://127.0.0.1:{runner.addresses[0][1]}"

    return start


@pytest.fixture
def connect(stack):
    async def open_broker(url, tenant=None, **settings):
        brokers = Brokers(ConnectorSettings(broker=url, **settings))
        return (await stack.enter_async_context(brokers)).of(tenant)

    return open_broker
