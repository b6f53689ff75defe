"""Ranked zones kept in the area's folder."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from facts_geo.layers import Zone
from facts_geo.layers.coverage import Coverage
from facts_geo.layers.store import Store, write_store
from facts_geo.metres import Bounds, Shapes, halves, scale_at, scaled, widened

# A flood plain is one polygon of tens of thousands of positions. Cut into pieces, a look-up
# costs the same whatever the size of the zone that it falls in.
_PIECE_POSITIONS = 200
_SMALLEST_PIECE_DEGREES = 1e-5
# A long line is searched in boxes of about a kilometre, not in the one box around all of it.
_WINDOW_DEGREES = 0.01


def write_zones(path: Path, shapes: Shapes, ranks: Sequence[int]) -> None:
    pieces = [
        (piece, rank) for shape, rank in zip(shapes, ranks, strict=True) for piece in _pieces(shape)
    ]
    write_store(path, np.array([piece for piece, _ in pieces]), [rank for _, rank in pieces])


class StoredZones:
    def __init__(self, store: Store, coverage: Coverage, classes: Sequence[Zone]) -> None:
        self._store = store
        self._coverage = coverage
        self._classes = {zone.rank: zone for zone in classes}

    def highest(self, place: BaseGeometry, within_m: float) -> Zone | None:
        # Even a zone that is found does not count when part of the place is outside:
        # a deeper one may lie there, and a rule would take the shallow one for the worst.
        self._coverage.require(place, within_m)
        rank = 0
        for window in _windows(place, place.bounds, _WINDOW_DEGREES + within_m / 50_000):
            rank = self._highest_in(window, place, within_m, above=rank)
        return self._classes[rank] if rank else None

    def _highest_in(self, window: Bounds, place: BaseGeometry, within_m: float, above: int) -> int:
        by_rank = defaultdict(list)
        for rank, wkb in self._store.in_box(widened(window, within_m)):
            if rank > above:
                by_rank[int(rank)].append(wkb)
        if by_rank and within_m:
            scale = scale_at(window)
            place = scaled(place, scale)
        shapely.prepare(place)
        for rank in sorted(by_rank, reverse=True):
            zones = shapely.from_wkb(by_rank[rank])
            if within_m:
                reached = shapely.dwithin(place, scaled(zones, scale), within_m)
            else:
                reached = shapely.intersects(place, zones)
            if reached.any():
                return rank
        return above


def _pieces(shape: BaseGeometry) -> Iterator[BaseGeometry]:
    if shape.is_empty:
        return
    if isinstance(shape, shapely.geometry.base.BaseMultipartGeometry):
        for part in shape.geoms:
            yield from _pieces(part)
    elif (
        shapely.get_num_coordinates(shape) <= _PIECE_POSITIONS
        or _span(shape.bounds) < _SMALLEST_PIECE_DEGREES
    ):
        yield shape
    else:
        for half in halves(shape.bounds):
            yield from _pieces(shape.intersection(shapely.box(*half)))


def _windows(place: BaseGeometry, bounds: Bounds, size: float) -> Iterator[Bounds]:
    if _span(bounds) <= size:
        yield bounds
        return
    shapely.prepare(place)
    for half in halves(bounds):
        # With a margin, since the box around a line that runs due north has no area.
        if place.intersects(shapely.box(*widened(half, 1))):
            yield from _windows(place, half, size)


def _span(bounds: Bounds) -> float:
    west, south, east, north = bounds
    return max(east - west, north - south)
