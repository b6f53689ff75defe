"""Named points kept in the area's folder."""

import shapely
from shapely.geometry.base import BaseGeometry

from facts_geo.layers import NEAREST_WITHIN_M, Site
from facts_geo.layers.coverage import Coverage
from facts_geo.layers.store import Store
from facts_geo.metres import distances_m, scale_at, scaled, widened

# In a town the first, small search settles it.
_SEARCH_M = (1000, NEAREST_WITHIN_M)


class StoredSites:
    def __init__(self, store: Store, coverage: Coverage) -> None:
        self._store = store
        self._coverage = coverage

    def nearest(self, place: BaseGeometry) -> Site | None:
        self._coverage.require(place)
        scale = scale_at(place.bounds)
        flat = scaled(place, scale)
        shapely.prepare(flat)
        for radius_m in _SEARCH_M:
            rows = self._store.in_box(widened(place.bounds, radius_m))
            if not rows:
                continue
            sites = scaled(shapely.from_wkb([wkb for _, wkb in rows]), scale)
            # The plane finds the closest points; the ellipsoid measures between them.
            ends = shapely.get_coordinates(shapely.shortest_line(flat, sites)) / scale
            lengths_m = distances_m(ends[0::2], ends[1::2]).tolist()
            names = (name for name, _ in rows)
            length_m, name, (lon, lat) = min(
                zip(lengths_m, names, ends[1::2].tolist(), strict=True)
            )
            if length_m <= radius_m:
                return Site(name=name, distance_m=length_m, position=(lon, lat))
        return None
