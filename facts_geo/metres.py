"""Metres between nearby positions, from the WGS 84 ellipsoid's curvature at their latitude.

Plain arithmetic needs no projection for each area, and nothing that threads would have to share.
"""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

type Bounds = tuple[float, float, float, float]
type Floats = NDArray[np.float64]
type Shapes = NDArray[Any]

_EQUATOR_M_PER_DEGREE = 6_378_137 * np.pi / 180
_ECCENTRICITY_SQUARED = 0.00669437999014


def metres_per_degree(lat: float | Floats) -> Floats:
    """The length of a degree of longitude and of latitude, along the last axis."""
    radians = np.radians(lat)
    w = 1 - _ECCENTRICITY_SQUARED * np.sin(radians) ** 2
    east, north = np.cos(radians) / np.sqrt(w), (1 - _ECCENTRICITY_SQUARED) / w**1.5
    return np.asarray(_EQUATOR_M_PER_DEGREE * np.array([east, north]).T)


def scale_at(bounds: Bounds) -> Floats:
    """What turns degrees into metres in the middle of `bounds`."""
    return metres_per_degree((bounds[1] + bounds[3]) / 2)


def scaled[T: (BaseGeometry, Shapes)](shapes: T, scale: Floats) -> T:
    return shapely.transform(shapes, lambda positions: positions * scale)


def distances_m(starts: Floats, ends: Floats) -> Floats:
    """Between pairs of positions; within a centimetre of the geodesic up to 5 km."""
    steps = (ends - starts) * metres_per_degree((starts[:, 1] + ends[:, 1]) / 2)
    return np.asarray(np.hypot(steps[:, 0], steps[:, 1]))


def widened(bounds: Bounds, margin_m: float) -> Bounds:
    """A box that holds everything within `margin_m` of `bounds`."""
    if not margin_m:
        return bounds
    west, south, east, north = bounds
    # Degrees of longitude are shortest on the poleward side; 1% allows for the margin itself.
    lon, lat = 1.01 * margin_m / metres_per_degree(min(max(-south, north), 89))
    return west - lon, south - lat, east + lon, north + lat


def halves(bounds: Bounds) -> tuple[Bounds, Bounds]:
    """The box cut across its longer side."""
    west, south, east, north = bounds
    if east - west > north - south:
        middle = (west + east) / 2
        return (west, south, middle, north), (middle, south, east, north)
    middle = (south + north) / 2
    return (west, south, east, middle), (west, middle, east, north)
