"""Boxes on the map, by which a change of the closures finds the cases that it may affect."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from engine.facts import Fact, Known

METRES_PER_DEGREE = 111_195
# A closure reaches past its drawing, to the next junctions.
_MARGIN_M = 500
_LENGTHS = ("detour_m", "cut_off_m", "walk_m", "walk_cut_off_m")


class Box(NamedTuple):
    west: float
    south: float
    east: float
    north: float


_EVERYWHERE = Box(-180, -90, 180, 90)


def box_of(geometry: Any) -> Box | None:
    """The box around a GeoJSON geometry; None when it has no position."""
    coordinates = geometry.get("coordinates") if isinstance(geometry, dict) else None
    if not (positions := list(_positions(coordinates))):
        return None
    lons, lats = zip(*positions, strict=True)
    return Box(min(lons), min(lats), max(lons), max(lats))


def point_of(geometry: Any) -> tuple[float, float] | None:
    """A point that stands for a geometry: on it, or in the middle of an area's box."""
    if (box := box_of(geometry)) is None:
        return None
    ends = [(box.west, box.south), (box.east, box.north)]
    if "Polygon" not in str(geometry.get("type")):
        positions = list(_positions(geometry["coordinates"]))
        middle = len(positions) // 2
        between = geometry.get("type") == "LineString" and len(positions) % 2 == 0
        ends = [positions[middle - between], positions[middle]]
    return (ends[0][0] + ends[1][0]) / 2, (ends[0][1] + ends[1][1]) / 2


def reach_of(geometry: Any, facts: Mapping[str, Fact]) -> Box | None:
    """Where another closure would have to lie to change these facts; None when nowhere.

    A way of some length stays within that length of its start, and so does any shorter one.
    """
    known = [fact.values for fact in facts.values() if isinstance(fact, Known)]
    routed = [values for values in known if not values.keys().isdisjoint(_LENGTHS)]
    if not routed or (box := box_of(geometry)) is None:
        return None
    if any(values.get("possible") is False and not values.get("cut_off") for values in routed):
        return _EVERYWHERE
    longest_m = max(values.get(name) or 0 for values in routed for name in _LENGTHS)
    section_m = max(values.get("closed_m") or 0 for values in routed)
    return widened(box, longest_m + section_m + _MARGIN_M)


def widened(box: Box, metres: float) -> Box:
    up = metres / METRES_PER_DEGREE
    across = up / max(math.cos(math.radians(box.north)), 0.01)
    return Box(box.west - across, box.south - up, box.east + across, box.north + up)


def _positions(coordinates: Any) -> Iterator[tuple[float, float]]:
    match coordinates:
        case [int() | float() as lon, int() | float() as lat, *_]:
            if abs(lon) <= 180 and abs(lat) <= 90:
                yield lon, lat
        case list():
            for part in coordinates:
                yield from _positions(part)
