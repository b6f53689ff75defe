"""The HTTP API."""

from michiban.api.gate import GATE, Gate

__all__ = ["GATE", "Gate"]
