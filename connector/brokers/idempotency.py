"""The `Idempotency-Key` of a write that is made for a case."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_ACTION: ContextVar[str | None] = ContextVar("action", default=None)


@contextmanager
def acting_for(case_id: str, job_id: int) -> Iterator[None]:
    """Within it, this task's writes carry a key, however many requests a broker's API needs."""
    token = _ACTION.set(f"{case_id}:{job_id}")
    try:
        yield
    finally:
        _ACTION.reset(token)


def key_header(path: str, content: bytes | None) -> dict[str, str]:
    """A retry repeats its key. One that sends newer content must not be taken for a repeat."""
    if content is None or (action := _ACTION.get()) is None:
        return {}
    digest = hashlib.sha256(path.encode() + content).hexdigest()[:16]
    return {"Idempotency-Key": f'"{action}:{digest}"'}
