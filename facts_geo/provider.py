"""The geospatial fact provider: queries in, facts out, with the work off the event loop."""

import asyncio
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

from engine.errors import InputError
from engine.facts import Fact, FactProvider, FactQuery, Known, MissingFactError, Reason
from engine.paths import resolve
from facts_geo.area import Area, Sourced
from facts_geo.layers import Zone
from facts_geo.module import DetourSettings, InsideSettings, Mode, NearestSettings
from facts_geo.places import read_place, read_road_place

_THREADS = 2
_NO_ZONE = Zone(0, "")


def open_provider(settings: Mapping[str, Any]) -> FactProvider:
    """Open `settings["area"]`. Without one, every place is `unavailable`."""
    if unknown := sorted(set(settings) - {"area"}):
        raise InputError(f"unknown setting for geospatial facts: {', '.join(unknown)}")
    folder = settings.get("area")
    return _GeoProvider(None if folder is None else Area(Path(folder)))


class _GeoProvider:
    def __init__(self, area: Area | None) -> None:
        self._opened = area
        # Apart, so that a queue of slow detours cannot use up a flood look-up's shorter deadline.
        self._layer_threads = ThreadPoolExecutor(_THREADS, "geo-layers")
        self._road_threads = ThreadPoolExecutor(_THREADS, "geo-roads")

    async def look_up(self, query: FactQuery) -> Fact:
        routing = isinstance(query.settings, DetourSettings)
        threads = self._road_threads if routing else self._layer_threads
        return await asyncio.get_running_loop().run_in_executor(threads, self._answer, query)

    async def aclose(self) -> None:
        await asyncio.to_thread(self._close)

    def _close(self) -> None:
        for threads in (self._layer_threads, self._road_threads):
            threads.shutdown(cancel_futures=True)
        if self._opened:
            self._opened.close()

    def _answer(self, query: FactQuery) -> Fact:
        try:
            match query.settings:
                case InsideSettings() as settings:
                    return self._inside(query, settings)
                case NearestSettings() as settings:
                    return self._nearest(query, settings)
                case DetourSettings() as settings:
                    return self._detour(query, settings)
        except MissingFactError as error:
            return error.missing
        raise TypeError(f"{query.type} is not a geospatial fact")

    @property
    def _area(self) -> Area:
        if self._opened is None:
            raise MissingFactError(Reason.UNAVAILABLE, "no_area")
        return self._opened

    def _inside(self, query: FactQuery, settings: InsideSettings) -> Known:
        place = read_place(query.value)
        layer = _layer(self._area.zones, settings.layer)
        zone = layer.data.highest(place, settings.within_m) or _NO_ZONE
        values = {
            "inside": zone is not _NO_ZONE,
            "rank": zone.rank,
            "class": zone.label,
            "depth_min_m": zone.depth_min_m,
            "depth_max_m": zone.depth_max_m,
        }
        return Known(values, layer.source)

    def _nearest(self, query: FactQuery, settings: NearestSettings) -> Known:
        place = read_place(query.value)
        layer = _layer(self._area.sites, settings.layer)
        site = layer.data.nearest(place)
        values = {
            "found": site is not None,
            "distance_m": round(site.distance_m) if site else None,
            "name": site.name if site else None,
        }
        return Known(values, layer.source)

    def _detour(self, query: FactQuery, settings: DetourSettings) -> Known:
        place = read_road_place(query.value, snap_points=settings.snap_points)
        roads = self._area.roads
        name = resolve(query.state, settings.name_at) if settings.name_at else None
        values = roads.data.detour(
            place,
            mode=settings.mode,
            road_name=name if isinstance(name, str) and name.strip() else None,
            also_closed=list(_closed_to(settings.mode, query.context)),
            route=settings.route,
        )
        return Known(values, roads.source)


def _layer[T](layers: Mapping[str, Sourced[T]], name: str) -> Sourced[T]:
    if name not in layers:
        raise MissingFactError(Reason.UNAVAILABLE, "unknown_layer")
    return layers[name]


def _closed_to(mode: Mode, context: Mapping[str, Any]) -> Iterator[BaseGeometry]:
    """The other closures that block `mode`, each Multi* as its parts."""
    for closure in context.get("closures", ()):
        if mode not in closure["modes"]:
            continue
        # One that cannot be put on a road must not take every other report's detour with it.
        with suppress(MissingFactError):
            yield from shapely.get_parts(read_place(closure["geometry"]))
