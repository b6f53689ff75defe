"""How near drawings on the map are to each other. Plane geometry does at this scale."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import shapely
from shapely.errors import ShapelyError
from shapely.geometry.base import BaseGeometry

from casework.extents import METRES_PER_DEGREE, Box, box_of, widened

type Position = tuple[float, float]

# A longer section or a wider area can hold several blockages.
SPOT_M = 1_000
SPOT_DEGREES = SPOT_M / METRES_PER_DEGREE


@dataclass(frozen=True, kw_only=True)
class Shape:
    paths: list[list[Position]]
    is_area: bool
    # Halfway along a line, so that it lies on it. The centre of anything else.
    middle: Position
    span_m: float
    # Around the part that counts: of a shape larger than a spot, only its middle.
    box: Box


def shape_of(geometry: Any) -> Shape | None:
    """None when the GeoJSON geometry has no position."""
    if (box := box_of(geometry)) is None:
        return None
    kind = str(geometry.get("type"))
    paths = list(_paths(geometry["coordinates"]))
    if kind == "MultiPoint":
        paths = [[position] for path in paths for position in path]
    centre = (box.west + box.east) / 2, (box.south + box.north) / 2
    middle = _halfway(paths) if kind.endswith("LineString") else centre
    span_m = _metres((box.west, box.south), (box.east, box.north))
    return Shape(
        paths=paths,
        is_area=kind.endswith("Polygon"),
        middle=middle,
        span_m=span_m,
        box=box if span_m <= SPOT_M else Box(*middle, *middle),
    )


def gap_m(a: Shape, b: Shape) -> float:
    """From the middle of either to the other, so sections that only meet end to end stay apart."""
    if max(a.span_m, b.span_m) > SPOT_M:
        return max(_metres(a.middle, b.middle), abs(a.span_m - b.span_m))
    return min(_distance_m(a.middle, b), _distance_m(b.middle, a))


def around(shape: Shape, metres: float) -> Box:
    """What the box of any shape meets whose gap to this one is at most `metres`."""
    return widened(shape.box, metres)


def moved_m(before: Sequence[float], box: Box) -> float:
    """How far the side of a box that moved most has moved."""
    scales = (math.cos(math.radians(box.north)), 1.0) * 2
    sides = zip(before, box, scales, strict=True)
    return max(abs(a - b) * scale for a, b, scale in sides) * METRES_PER_DEGREE


class Ruler:
    """Measures from any part of one geometry to any part of others."""

    def __init__(self, geometry: Any, latitude: float) -> None:
        self._scale = (METRES_PER_DEGREE * math.cos(math.radians(latitude)), METRES_PER_DEGREE)
        self._place = self._drawn(geometry)

    def within(self, geometry: Any, metres: float) -> bool:
        drawn = self._drawn(geometry)
        return drawn is not None and bool(shapely.dwithin(self._place, drawn, metres))

    def _drawn(self, geometry: Any) -> BaseGeometry | None:
        if (box := box_of(geometry)) is None:
            return None
        try:
            drawn = shapely.geometry.shape(geometry)
        except (ShapelyError, ValueError, TypeError, AttributeError, LookupError):
            drawn = shapely.box(*box)
        return shapely.transform(drawn, lambda positions: positions * self._scale)


def _paths(coordinates: Any) -> Iterator[list[Position]]:
    if _is_position(coordinates):
        yield [(coordinates[0], coordinates[1])]
    elif isinstance(coordinates, list):
        if path := [(each[0], each[1]) for each in coordinates if _is_position(each)]:
            yield path
        for part in coordinates:
            if not _is_position(part):
                yield from _paths(part)


def _is_position(value: Any) -> bool:
    match value:
        case [int() | float() as lon, int() | float() as lat, *_]:
            return abs(lon) <= 180 and abs(lat) <= 90
    return False


def _offset(origin: Position, to: Position) -> Position:
    east = (to[0] - origin[0]) * math.cos(math.radians(origin[1]))
    return east * METRES_PER_DEGREE, (to[1] - origin[1]) * METRES_PER_DEGREE


def _metres(a: Position, b: Position) -> float:
    return math.hypot(*_offset(a, b))


def _halfway(paths: list[list[Position]]) -> Position:
    steps = [(a, b, _metres(a, b)) for path in paths for a, b in pairwise(path)]
    left = sum(length for _, _, length in steps) / 2
    for a, b, length in steps:
        if length and left <= length:
            return a[0] + (b[0] - a[0]) * left / length, a[1] + (b[1] - a[1]) * left / length
        left -= length
    return paths[0][0]


def _distance_m(point: Position, shape: Shape) -> float:
    nearest, inside = math.inf, False
    for path in shape.paths:
        offsets = [_offset(point, position) for position in path]
        nearest = min(nearest, math.hypot(*offsets[0]))
        for (ax, ay), (bx, by) in pairwise(offsets):
            dx, dy = bx - ax, by - ay
            along = min(1, max(0, -(ax * dx + ay * dy) / ((dx * dx + dy * dy) or 1)))
            nearest = min(nearest, math.hypot(ax + along * dx, ay + along * dy))
            if (ay > 0) != (by > 0) and ax - ay * dx / dy > 0:
                inside = not inside
    return 0 if inside and shape.is_area else nearest
