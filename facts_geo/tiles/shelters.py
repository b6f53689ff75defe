"""Flood shelters from GSI's GeoJSON tiles of 指定緊急避難場所."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from facts_geo.layers import NEAREST_WITHIN_M, Site, Sourced
from facts_geo.layers.coverage import Coverage
from facts_geo.metres import Floats, distances_m, scale_at, scaled, widened
from facts_geo.tiles.grid import tiles_in
from facts_geo.tiles.live import LiveTiles
from facts_geo.tiles.sources import TileSource

# A site's tile lists the hazards that it is for, and leaves the others out.
_HAZARDS = frozenset(f"disaster{number}" for number in range(1, 9))
_FLOOD = "disaster1"
# A shelter close by settles it without the next tile, which may be out of reach.
_SEARCH_M = (1000, NEAREST_WITHIN_M)


@dataclass(frozen=True)
class Shelters:
    names: list[str]
    positions: Floats


def decode_shelters(body: bytes) -> Shelters:
    try:
        collection = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise ValueError("it is not JSON") from error
    match collection:
        case {"type": "FeatureCollection", "features": list(features)}:
            sites = [site for feature in features if (site := _flood_site(feature))]
        case _:
            raise ValueError("it is no GeoJSON FeatureCollection")
    if features and not any(_HAZARDS & feature["properties"].keys() for feature in features):
        raise ValueError(f"its sites have no hazard flags such as {_FLOOD}")
    positions = np.array([position for _, position in sites], dtype=float).reshape(-1, 2)
    return Shelters([name for name, _ in sites], positions)


def _flood_site(feature: Any) -> tuple[str, tuple[float, float]] | None:
    match feature:
        case {"properties": dict(properties)} if properties.get(_FLOOD) not in (1, "1"):
            return None
        case {
            "properties": {"name": str() | None as name},
            "geometry": {"coordinates": [float() | int() as lon, float() | int() as lat, *_]},
        } if abs(lon) <= 180 and abs(lat) <= 90:
            words = "".join(letter if letter.isprintable() else " " for letter in name or "")
            return " ".join(words.split()), (lon, lat)
    raise ValueError("one of its features is not a named point")


class ShelterTiles:
    def __init__(self, source: TileSource, coverage: Coverage, cache: Path) -> None:
        self._zoom = source.zoom
        self._coverage = coverage
        self._tiles = LiveTiles(source, decode_shelters, cache)

    def nearest(self, place: BaseGeometry) -> Sourced[Site | None]:
        self._coverage.require(place)
        for radius_m in _SEARCH_M:
            tiles, source = self._tiles.read(tiles_in(widened(place.bounds, radius_m), self._zoom))
            sites = [site for tile in tiles.values() if (site := _closest(place, tile, radius_m))]
            if sites:
                return Sourced(min(sites, key=lambda site: (site.distance_m, site.name)), source)
        return Sourced(None, source)

    def close(self) -> None:
        self._tiles.close()


def _closest(place: BaseGeometry, shelters: Shelters, radius_m: float) -> Site | None:
    low, high = np.reshape(widened(place.bounds, radius_m), (2, 2))
    near = np.flatnonzero(((shelters.positions >= low) & (shelters.positions <= high)).all(axis=1))
    if not len(near):
        return None
    scale = scale_at(place.bounds)
    flat = scaled(place, scale)
    shapely.prepare(flat)
    links = shapely.shortest_line(flat, shapely.points(shelters.positions[near] * scale))
    ends = shapely.get_coordinates(links) / scale
    lengths_m = distances_m(ends[0::2], ends[1::2]).tolist()
    length_m, index = min(zip(lengths_m, near.tolist(), strict=True))
    if length_m > radius_m:
        return None
    lon, lat = shelters.positions[index].tolist()
    return Site(name=shelters.names[index], distance_m=length_m, position=(lon, lat))
