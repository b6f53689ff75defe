"""Where a layer's silence means "nothing here" rather than "not known"."""

import threading

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from engine.facts import MissingFactError, Reason
from facts_geo.metres import Floats, scale_at, scaled, widened

_NEIGHBOUR = 3
_MIN_REACH_M = 1000
_MAX_REACH_M = 5000
# Japan's smallest municipality has 3.5 km², so a smaller gap is a hill or a lake, not a neighbour.
_MAX_GAP_M2 = 3e6


class Coverage(threading.local):
    """Each thread gets its own copy: a prepared shape builds its indexes as it is used."""

    def __init__(self, wkt: str) -> None:
        self._shape = shapely.from_wkt(wkt)
        shapely.prepare(self._shape)
        self._box = self._shape.bounds if self._shape.equals(self._shape.envelope) else None

    def require(self, place: BaseGeometry, margin_m: float = 0) -> None:
        """End the look-up unless all of the place, and `margin_m` around it, is covered."""
        if self._box:
            west, south, east, north = widened(place.bounds, margin_m)
            box = self._box
            if box[0] <= west and box[1] <= south and east <= box[2] and north <= box[3]:
                return
        if not (self._shape.covers(place) and self._has_margin(place, margin_m)):
            raise MissingFactError(Reason.UNAVAILABLE, "outside_coverage")

    def _has_margin(self, place: BaseGeometry, margin_m: float) -> bool:
        if not margin_m or self._shape.covers(shapely.box(*widened(place.bounds, margin_m))):
            return True
        scale = scale_at(place.bounds)
        return scaled(self._shape.boundary, scale).distance(scaled(place, scale)) >= margin_m


def around_sites(positions: Floats) -> BaseGeometry:
    """The land that a list of sites speaks for, when it does not say.

    A city's list ends at the city's border, which the list does not draw. Each site is taken to
    reach as far as its third-nearest neighbour: little into the next town where sites are
    dense, and across the valleys where they are few.
    """
    # Only a build needs SciPy, and the service is smaller without it.
    from scipy.spatial import KDTree

    scale = scale_at(shapely.MultiPoint(positions).bounds)
    sites = np.unique(positions, axis=0) * scale
    gaps_m, _ = KDTree(sites).query(sites, k=[_NEIGHBOUR + 1])
    reach_m = np.clip(np.ravel(gaps_m), _MIN_REACH_M, _MAX_REACH_M)
    reached = shapely.union_all(shapely.buffer(shapely.points(sites), reach_m))
    holes = [
        shapely.Polygon(ring) for part in shapely.get_parts(reached) for ring in part.interiors
    ]
    gaps = [hole for hole in holes if hole.area < _MAX_GAP_M2]
    return scaled(shapely.union_all([reached, *gaps]), 1 / scale)
