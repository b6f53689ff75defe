from tests.connector.conftest import _proven_once, city

__all__ = ["_proven_once", "city"]
