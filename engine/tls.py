"""Which certificates a connection believes, and why it failed."""

import re
import socket
import ssl
from functools import cache
from pathlib import Path

import httpx

from engine.errors import InputError

_BLOCK = re.compile(rb"-BEGIN CERTIFICATE-+([\sA-Za-z0-9+/=]+)-+END CERTIFICATE-")


def tls_context(ca: Path | None, setting: str = "`ca`") -> ssl.SSLContext:
    """The public authorities and `ca`: PEM as any editor saves it, or DER."""
    context = httpx.create_ssl_context(trust_env=False)
    if ca is None:
        return context
    try:
        content = ca.read_bytes()
        bodies = (
            b"\n".join(b.split()).decode() for b in _BLOCK.findall(content.replace(b"\0", b""))
        )
        pem = "".join(f"{ssl.PEM_HEADER}\n{body}\n{ssl.PEM_FOOTER}\n" for body in bodies)
        context.load_verify_locations(cadata=pem or content)
    except (ssl.SSLError, ValueError):
        raise InputError(f"{setting} {ca} holds no certificate in PEM or DER form") from None
    except OSError as error:
        raise InputError(f"{setting} {ca} cannot be read: {error.strerror}") from None
    return context


@cache
def public_https() -> ssl.SSLContext:
    """Shared, since reading the authorities is slow. For HTTP alone: httpx sets its ALPN."""
    return tls_context(None)


def cause_of(error: BaseException) -> str:
    """Why a connection failed, in words that quote nothing sent or received."""
    link: BaseException | None = error
    while link:
        if isinstance(link, ssl.SSLCertVerificationError):
            return f"its certificate is not trusted: {link.verify_message} (see `ca`)"
        if isinstance(link, ssl.SSLError) and getattr(link, "reason", None):
            return f"TLS failed: {link.reason}"
        if isinstance(link, ConnectionRefusedError):
            return "the connection was refused"
        if isinstance(link, socket.gaierror):
            return "its host name is not found"
        link = link.__cause__ or link.__context__
    return type(error).__name__
