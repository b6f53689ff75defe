"""The `detour` fact on a folder of roads."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from shapely.geometry.base import BaseGeometry

from facts_geo.module import Mode
from facts_geo.roads.detours import Detours
from facts_geo.roads.nearby import Stretches
from facts_geo.roads.polyline import for_display
from facts_geo.roads.router import LocalValhalla
from facts_geo.roads.sections import Sections
from facts_geo.roads.store import TILES, load_roads


class Roads:
    """The roads that `build_roads` wrote to a folder. Threads may share it."""

    def __init__(self, folder: Path) -> None:
        index, graph = load_roads(folder)
        self._graph = graph
        self._sections = Sections(graph, Stretches(graph, index.names), index.info.bounds)
        self._detours = Detours(graph, LocalValhalla(folder / TILES))

    def detour(
        self,
        geometry: BaseGeometry,
        *,
        mode: Mode,
        road_name: str | None = None,
        also_closed: Sequence[BaseGeometry] = (),
        route: bool = False,
    ) -> dict[str, Any]:
        """The fact's values for a Point or LineString in WGS84, or MissingFactError."""
        graph = self._graph
        section = self._sections.of_report(geometry, road_name)
        others = {arc >> 1 for other in also_closed for arc in self._sections.of_closure(other)}
        way = self._detours.around(section, mode, others)
        shown = way.arcs if way and route else ()
        return {
            "possible": way is not None,
            "extra_m": round(way.extra_m) if way else None,
            "closed_m": round(graph.path_m(section)),
            "detour_m": round(way.length_m) if way else None,
            "route": for_display(graph.path_points(shown)) if shown else None,
            "section": for_display(graph.path_points(section)),
        }
