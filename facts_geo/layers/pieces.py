"""Turning zones into small pieces, so that a look-up costs the same however they were drawn.

The polygons of one class are merged, which undoes overlaps and needless cuts. The result is cut
again by its number of positions: a flood plain falls apart, and specks are gathered.
"""

from collections.abc import Iterator

import numpy as np
import shapely
from shapely.errors import GEOSException
from shapely.geometry.base import BaseGeometry

from facts_geo.metres import Bounds, Shapes, halves, span

_PIECE_POSITIONS = 160
_SMALLEST_PIECE_DEGREES = 1e-5
_AREA_TOLERANCE = 1e-9


def pieces(shapes: Shapes) -> Iterator[BaseGeometry]:
    """Pieces that together are exactly the valid `shapes`."""
    parts = _single(shapes)
    flat = shapely.get_dimensions(parts) < 2
    for part in parts[flat]:
        if len(positions := shapely.get_coordinates(part)) <= _PIECE_POSITIONS:
            yield part
            continue
        for start in range(0, len(positions) - 1, _PIECE_POSITIONS):
            yield shapely.LineString(positions[start : start + _PIECE_POSITIONS + 1])
    if not flat.all():
        yield from _cut(_polygons(np.array([shapely.disjoint_subset_union_all(parts[~flat])])))


def _cut(polygons: Shapes) -> Iterator[BaseGeometry]:
    if not len(polygons):
        return
    boxes = shapely.bounds(polygons)
    bounds = (*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist())
    few = shapely.get_num_coordinates(polygons).sum() <= _PIECE_POSITIONS
    if few or span(bounds) < _SMALLEST_PIECE_DEGREES:
        yield shapely.multipolygons(polygons)
        return
    low, high = halves(bounds)
    in_low = (boxes[:, 2:] <= low[2:]).all(axis=1)
    in_high = (boxes[:, :2] >= high[:2]).all(axis=1) & ~in_low
    clipped = _clip(polygons[~in_low & ~in_high], low, high)
    for whole, cut in zip((in_low, in_high), clipped, strict=True):
        yield from _cut(np.concatenate([polygons[whole], cut]))


def _clip(polygons: Shapes, *boxes: Bounds) -> list[Shapes]:
    # The quick way promises nothing, so it counts only if no ground is lost or gained.
    try:
        sides = [_polygons(shapely.clip_by_rect(polygons, *box)) for box in boxes]
        area = shapely.area(polygons).sum()
        if abs(sum(shapely.area(side).sum() for side in sides) - area) <= _AREA_TOLERANCE * area:
            return sides
    except GEOSException:
        pass
    valid = shapely.make_valid(polygons, method="structure")
    return [_polygons(shapely.intersection(valid, shapely.box(*box))) for box in boxes]


def _polygons(shapes: Shapes) -> Shapes:
    parts = _single(shapes)
    return parts[shapely.get_dimensions(parts) == 2]


def _single(shapes: Shapes) -> Shapes:
    while (shapely.get_type_id(shapes) >= shapely.GeometryType.MULTIPOINT).any():
        shapes = shapely.get_parts(shapes)
    return shapes[~shapely.is_empty(shapes)]
