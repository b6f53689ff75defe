"""Closures that are no path: the links in a polygon or along a rough line."""

from collections.abc import Set
from functools import cached_property

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from facts_geo.roads.graph import MODE_BITS, PER_DEGREE, Floats, Graph, Ints, ranges
from facts_geo.roads.matrices import distances_m, pieces
from facts_geo.roads.plane import Plane
from facts_geo.roads.search import Network
from facts_geo.roads.tags import CAR_BACKWARD, CAR_FORWARD, FOOT

# A rough line is rasterised into squares this wide, and reaches the squares next to its own.
_CELL_M = 10.0
_MAX_SAMPLES = 1_000_000
# It runs along a link that it reaches for this length, or for this share of a shorter one.
_ALONG_M = 120.0
_ALONG_SHARE = 0.75
_MIN_ALONG_M = 40.0
# Sources times links in the search for an area's worst crossing: about half a second.
_MAX_WORK = 2_000_000


class Footprints:
    """Its indexes are built when the first such closure comes."""

    def __init__(self, graph: Graph, plane: Plane) -> None:
        self._graph = graph
        self._plane = plane

    def within(self, area: BaseGeometry) -> frozenset[int]:
        """The links that a polygon in degrees touches, and the rest of their stretches."""
        graph = self._graph
        touched = np.zeros(len(graph.access), bool)
        touched[self._tree.query(area, "intersects")] = True
        links, starts = graph.stretch_arcs >> 1, graph.stretch_starts
        stretches = np.logical_or.reduceat(touched[links], starts[:-1])
        touched[links[np.repeat(stretches, np.diff(starts))]] = True
        return frozenset(np.flatnonzero(touched).tolist())

    def beside(self, drawing: BaseGeometry) -> tuple[frozenset[int], frozenset[int]]:
        """The links that points or lines in degrees run along, and all that they come near."""
        drawn = shapely.transform(drawing, self._plane.metres)
        step_m = max(_CELL_M, drawn.length / _MAX_SAMPLES)
        cells = np.unique(_cells(shapely.get_coordinates(drawn.segmentize(step_m))))
        around = [(east << 32) + north for east in (-1, 0, 1) for north in (-1, 0, 1)]
        link, cell = self._link_cells
        reached = np.isin(cell, np.unique(cells[:, None] + around))
        share = np.bincount(link, reached) / np.bincount(link)
        along_m = share * self._graph.length_m
        along = (along_m >= _ALONG_M) | ((share >= _ALONG_SHARE) & (along_m >= _MIN_ALONG_M))
        return frozenset(np.flatnonzero(along).tolist()), frozenset(np.flatnonzero(share).tolist())

    @cached_property
    def _tree(self) -> shapely.STRtree:
        graph = self._graph
        link = np.repeat(np.arange(len(graph.access)), np.diff(graph.point_starts))
        lines = shapely.linestrings(graph.points / PER_DEGREE, indices=link)
        return shapely.STRtree(np.asarray(lines))

    @cached_property
    def _link_cells(self) -> tuple[Ints, Ints]:
        lines = shapely.transform(self._tree.geometries, self._plane.metres)
        places, link = shapely.get_coordinates(
            shapely.segmentize(lines, _CELL_M), return_index=True
        )
        return link, _cells(places)


def worst_crossing(network: Network, own: Set[int], closed: Set[int]) -> tuple[list[int], bool]:
    """The path through an area whose way around adds most, and whether all paths were compared.

    Paths run between gates: nodes where open roads meet the area's. Gates that are parted from
    most others count only when no path is left without them, as side roads do not for a line.
    """
    graph, node_count = network.graph, len(network.graph.edge)
    bits = (CAR_FORWARD, CAR_BACKWARD) if network.mode == "drive" else (FOOT, FOOT)
    arcs = np.flatnonzero(graph.access[:, None] & bits)
    ends = np.c_[graph.tail[arcs], graph.tail[arcs ^ 1]]
    length_m = graph.length_m[arcs >> 1]
    passable = graph.node_access[ends[:, 0]] & MODE_BITS[network.mode] != 0
    inside = passable & np.isin(arcs >> 1, list(own))
    outside = passable & ~np.isin(arcs >> 1, list(closed))
    nodes = np.unique(ends[inside])
    gates = np.intersect1d(nodes, ends[outside])
    piece = pieces(ends[outside][np.argsort(ends[outside, 0])], node_count)
    rest = np.bincount(piece)[piece[gates]].argmax() if len(gates) else slice(0)
    for among in (gates[piece[gates] == piece[gates[rest]]], gates, nodes):
        if len(among) < 2:
            continue
        sources = among[:: 1 + len(among) * len(graph.access) // _MAX_WORK]
        through_m = distances_m(ends[inside], length_m[inside], node_count, sources)[:, among]
        source, target = np.nonzero(np.isfinite(through_m) & (through_m > 0))
        if not len(source):
            continue
        around_m = distances_m(ends[outside], length_m[outside], node_count, sources)[:, among]
        through_m, around_m = through_m[source, target], around_m[source, target]
        worst = np.lexsort((through_m, around_m - through_m))[-1]
        start, end = int(sources[source[worst]]), int(among[target[worst]])
        exits = graph.exit_arcs[ranges(graph.exit_starts[nodes], np.diff(graph.exit_starts)[nodes])]
        path, _ = network.shortest(start, end, set((exits >> 1).tolist()) - own)
        return path, len(sources) == len(among)
    # Nothing leads through: the area holds only a loop, or roads between barriers.
    return [2 * min(link for link in own if graph.serves(link, network.mode))], True


def _cells(places: Floats) -> Ints:
    east, north = (places // _CELL_M).astype(np.int64).T
    cells: Ints = (east << 32) + north
    return cells
