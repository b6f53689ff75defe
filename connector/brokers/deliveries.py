"""What a subscription's statistics say about its latest delivery."""

from collections.abc import Mapping
from typing import Any

from engine.clock import parse_time


def latest_failure(notification: Mapping[str, Any]) -> str | None:
    failed_at = parse_time(notification.get("lastFailure"))
    succeeded_at = parse_time(notification.get("lastSuccess"))
    # Orion-LD's default mode says "ok" throughout: only the times show a failure.
    if (
        (failed_at and (not succeeded_at or failed_at > succeeded_at))
        or notification.get("status") == "failed"
        or notification.get("consecutiveErrors")
        or notification.get("failsCounter")
    ):
        reason = notification.get("lastErrorReason") or notification.get("lastFailureReason")
        return str(reason or "delivery failed")
    # To Orion any answer is a success.
    code = notification.get("lastSuccessCode")
    return f"the listener answered {code}" if isinstance(code, int) and code >= 300 else None
