"""Connections to the broker's side: which certificates are trusted, the proxy, the deadline."""

import asyncio
import re
import ssl
from pathlib import Path
from typing import Any

import httpx

from connector.brokers.protocol import BrokerUnavailableError
from connector.settings import ConnectorSettings
from engine.errors import InputError
from engine.jsontext import parse_json

_DEADLINE_S = 10.0
_PEM = re.compile(rb"-----BEGIN CERTIFICATE-----[\sA-Za-z0-9+/=]+-----END CERTIFICATE-----")


def open_client(settings: ConnectorSettings) -> httpx.AsyncClient:
    trust = httpx.create_ssl_context(trust_env=False)
    if settings.broker_ca:
        _add_authority(trust, settings.broker_ca)
    proxy = None
    if url := settings.broker_proxy:
        proxy = httpx.Proxy(url, ssl_context=trust if httpx.URL(url).scheme == "https" else None)
    # Redirects and proxy variables are not followed: the credentials are for this host.
    return httpx.AsyncClient(
        headers={"Accept": "application/json"},
        verify=trust,
        proxy=proxy,
        timeout=None,
        trust_env=False,
    )


def _add_authority(trust: ssl.SSLContext, path: Path) -> None:
    """PEM with any text around it, in any editor's encoding, or the DER that Windows exports."""
    try:
        raw = path.read_bytes()
        text = b"\n".join(_PEM.findall(raw.replace(b"\0", b""))).decode()
        pem = "\n".join(line.strip() for line in text.splitlines() if line.strip())
        trust.load_verify_locations(cadata=pem or raw)
    except (ssl.SSLError, ValueError):
        raise InputError(f"broker_ca: {path} holds no certificate in PEM or DER form") from None
    except OSError as error:
        raise InputError(f"broker_ca: {path} cannot be read: {error.strerror}") from None


async def send(
    client: httpx.AsyncClient, request: httpx.Request, who: str, auth: httpx.Auth | None = None
) -> httpx.Response:
    try:
        async with asyncio.timeout(_DEADLINE_S):
            return await client.send(request, auth=auth)
    except TimeoutError:
        raise BrokerUnavailableError(f"{who} did not answer within {_DEADLINE_S:g} s") from None
    except (httpx.HTTPError, ssl.SSLError) as error:
        cause = str(error) or type(error).__name__
        if isinstance(error, httpx.ProxyError):
            cause = f"the proxy answered {cause}"
        elif "CERTIFICATE_VERIFY_FAILED" in cause:
            cause += ". If a private CA signed its certificate, set broker_ca"
        raise BrokerUnavailableError(f"{who} cannot be reached: {cause}") from error


def json_of(response: httpx.Response) -> Any:
    """The body, or None when it is not JSON."""
    try:
        return parse_json(response.content, lenient=True)
    except InputError:
        return None
