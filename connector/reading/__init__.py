"""From any ordinary entity to one normalized entity with RoadRestriction's names."""

from connector.reading.reader import Reader

__all__ = ["Reader"]
