"""The HTTP API."""

from michiban.api.app import add_api
from michiban.api.gate import GATE, Gate

__all__ = ["GATE", "Gate", "add_api"]
