"""What a layer answers, whatever holds its data."""

from dataclasses import dataclass
from typing import Protocol

from shapely.geometry.base import BaseGeometry

NEAREST_WITHIN_M = 5000


@dataclass(frozen=True)
class Zone:
    """A class of zones. Where zones overlap, the highest rank counts."""

    rank: int
    label: str
    depth_min_m: float | None = None
    depth_max_m: float | None = None


@dataclass(frozen=True, kw_only=True)
class Site:
    name: str
    distance_m: float
    # Longitude and latitude, from which the way on foot is found.
    position: tuple[float, float]


@dataclass(frozen=True)
class Sourced[T]:
    """An answer, or something that answers, and the `source` that its facts carry."""

    data: T
    source: str


class ZoneLayer(Protocol):
    """Answers `inside`, from any thread. Where it cannot know, it raises MissingFactError."""

    def highest(self, place: BaseGeometry, within_m: float) -> Sourced[Zone | None]: ...


class SiteLayer(Protocol):
    """Answers `nearest`, from any thread. Where it cannot know, it raises MissingFactError."""

    def nearest(self, place: BaseGeometry) -> Sourced[Site | None]: ...
