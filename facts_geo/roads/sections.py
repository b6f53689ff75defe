"""From the geometry of a report or a closure to the links that it closes."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry
from shapely.ops import substring

from engine.facts import MissingFactError, Reason
from facts_geo.roads.extract import Bounds
from facts_geo.roads.graph import Graph
from facts_geo.roads.nearby import SNAP_RADIUS_M, Stretches
from facts_geo.roads.plane import ELLIPSOID
from facts_geo.roads.snapping import Match, match_line, match_piece, match_point

MAX_SECTION_M = 100_000
# At least the snapping radius, anywhere in Japan: a report may lie beside the outermost road.
_MARGIN_DEGREES = 0.0004
_CACHED = 4096


class Sections:
    def __init__(self, graph: Graph, stretches: Stretches, bounds: Bounds) -> None:
        self._graph = graph
        self._stretches = stretches
        self._coverage = shapely.box(*bounds).buffer(_MARGIN_DEGREES, join_style="mitre").envelope
        self._cache: OrderedDict[object, tuple[int, ...]] = OrderedDict()
        self._lock = threading.Lock()

    def of_report(self, geometry: BaseGeometry, name: str | None) -> tuple[int, ...]:
        """The link arcs of the section that a report lies on, from junction to junction."""
        return self._cached(("report", name), geometry, lambda: self._section(geometry, name))

    def of_closure(self, geometry: BaseGeometry) -> tuple[int, ...]:
        """The link arcs that another closure blocks: whatever parts of it lie on roads."""
        return self._cached("closure", geometry, lambda: tuple(self._blocked(geometry)))

    def _section(self, geometry: BaseGeometry, name: str | None) -> tuple[int, ...]:
        if geometry.is_empty or geometry.geom_type not in ("Point", "LineString"):
            raise MissingFactError(Reason.NO_LOCATION, "unsupported_geometry")
        if not self._coverage.intersects(geometry.envelope):
            raise MissingFactError(Reason.UNAVAILABLE, "outside_coverage")
        if ELLIPSOID.geometry_length(geometry) > MAX_SECTION_M:
            raise MissingFactError(Reason.ERROR, "section_too_long")
        if not self._coverage.covers(geometry.envelope):
            raise MissingFactError(Reason.UNAVAILABLE, "outside_coverage")
        drawn = self._in_metres(geometry)
        matches = self._matches(drawn, name)
        if not matches:
            detail = "no_matching_road" if self._passes_roads(drawn) else "no_road_nearby"
            raise MissingFactError(Reason.ERROR, detail)
        arcs = self._link_arcs(matches[0])
        if self._graph.path_m(arcs) > MAX_SECTION_M:
            raise MissingFactError(Reason.ERROR, "section_too_long")
        return arcs

    def _blocked(self, geometry: BaseGeometry) -> Iterator[int]:
        if not self._coverage.intersects(geometry.envelope):
            return
        if geometry.geom_type == "Polygon":
            # To pass over it would send the way around through a closed road.
            raise MissingFactError(Reason.ERROR, "unsupported_closure")
        if geometry.geom_type not in ("Point", "LineString"):
            for part in shapely.get_parts(geometry):
                yield from self._blocked(part)
        elif not self._coverage.covers(geometry.envelope):
            for part in shapely.get_parts(shapely.clip_by_rect(geometry, *self._coverage.bounds)):
                yield from self._followed(self._in_metres(part))
        elif matches := self._matches(drawn := self._in_metres(geometry), None):
            yield from self._link_arcs(matches[0])
        else:
            yield from self._followed(drawn)

    def _followed(self, line: BaseGeometry) -> Iterator[int]:
        """Halve a line until its pieces follow roads, or are too short to tell."""
        if not isinstance(line, shapely.LineString) or line.length < 2 * SNAP_RADIUS_M:
            return
        if match := match_piece(self._stretches, line):
            yield from self._link_arcs(match)
        elif line.length > MAX_SECTION_M:
            raise MissingFactError(Reason.ERROR, "unsupported_closure")
        elif self._passes_roads(line):
            for start in (0, 0.5):
                yield from self._followed(substring(line, start, start + 0.5, normalized=True))

    def _matches(self, drawn: BaseGeometry, name: str | None) -> list[Match]:
        places = shapely.get_coordinates(drawn)
        matches = match_line(self._stretches, places, name) if drawn.length else []
        if matches or drawn.length > SNAP_RADIUS_M:
            return matches
        # A short stroke across a road marks a spot, as a point does.
        return match_point(self._stretches, (places.min(axis=0) + places.max(axis=0)) / 2, name)

    def _passes_roads(self, drawn: BaseGeometry) -> bool:
        return any(self._stretches.near(shapely.get_coordinates(drawn.segmentize(SNAP_RADIUS_M))))

    def _in_metres(self, geometry: BaseGeometry) -> BaseGeometry:
        places = self._stretches.plane.metres(shapely.get_coordinates(geometry))
        is_line = np.ptp(places, axis=0).any()
        return shapely.LineString(places) if is_line else shapely.Point(places[0])

    def _link_arcs(self, match: Match) -> tuple[int, ...]:
        return tuple(arc for each in match.stretch_arcs for arc in self._graph.arcs_of(each))

    def _cached(
        self, kind: object, geometry: BaseGeometry, snap: Callable[[], tuple[int, ...]]
    ) -> tuple[int, ...]:
        # A digest, since a geometry may have 20,000 positions.
        key = hashlib.blake2b(repr(kind).encode() + geometry.wkb, digest_size=16).digest()
        with self._lock:
            if key in self._cache:
                self._cache.move_to_end(key)
                return self._cache[key]
        arcs = snap()
        with self._lock:
            self._cache[key] = arcs
            if len(self._cache) > _CACHED:
                self._cache.popitem(last=False)
        return arcs
