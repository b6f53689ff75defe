"""The way around a section. The router finds it; the graph has to confirm it."""

from collections import deque
from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import count, groupby

from engine.facts import MissingFactError, Reason
from facts_geo.module import Mode
from facts_geo.roads import polyline
from facts_geo.roads.graph import PER_DEGREE, Graph, Ints, reverse
from facts_geo.roads.router import Router

# Closures are excluded as routes run into them; after this many routes, all at once.
_LAZY_ROUNDS = 8


@dataclass(frozen=True, kw_only=True)
class Detour:
    arcs: Sequence[int]
    length_m: float
    extra_m: float


class Detours:
    def __init__(self, graph: Graph, router: Router) -> None:
        self._graph = graph
        self._router = router

    def around(self, section: Sequence[int], mode: Mode, others: Set[int]) -> Detour | None:
        """The longer way around of the section's legal directions; None when one has no way.

        `section` is a path of link arcs, and `others` the links of other closures.
        """
        graph = self._graph
        if graph.start(section[0]) == graph.end(section[-1]):
            if self._has_side_roads(section, "drive"):
                # The 0 m between its ends would say nothing of the traffic that crosses it.
                raise MissingFactError(Reason.ERROR, "section_is_a_ring")
            return Detour(arcs=(), length_m=0, extra_m=0)
        own = {arc >> 1 for arc in section}
        ways = []
        for direction in self._directions(section, mode):
            way = self.shortest(direction, mode, own | others, likely=own)
            if way is None:
                if not any(graph.serves(link, mode) for link in own):
                    raise MissingFactError(Reason.ERROR, "not_a_walking_route")
                return None
            ways.append((graph.path_m(way), way, direction))
        length_m, way, direction = max(ways)
        open_m = self._open_m(direction, mode, others - own)
        return Detour(arcs=way, length_m=length_m, extra_m=max(0, length_m - open_m))

    def shortest(
        self, path: Sequence[int], mode: Mode, closed: Set[int], likely: Set[int] = frozenset()
    ) -> list[int] | None:
        """The shortest way between a path's ends that uses no closed link.

        The router is told of `likely`, and of other closures only once a route meets them: the
        best route that happens to avoid them all is also the best that has to.
        """
        graph = self._graph
        start, end = graph.start(path[0]), graph.end(path[-1])
        # Valhalla's "no path" has other causes too, so only the graph can say that there is none.
        if not _connected(graph, start, end, mode, closed):
            return None
        places = [(graph.node_point(node) / PER_DEGREE).tolist() for node in (start, end)]
        avoided = set(likely)
        for attempt in count(1):
            # The marker of a link that the mode cannot use would close the one beside it.
            links = [link for link in avoided if graph.serves(link, mode)]
            shape = self._router.route(*places, mode=mode, avoid=graph.marker[links].tolist())
            if shape is None:
                raise MissingFactError(Reason.ERROR, "routing_failed")
            way = _follow(graph, start, polyline.decode(shape))
            if not way or graph.end(way[-1]) != end:
                break
            met = {arc >> 1 for arc in way} & closed
            if not met:
                return way
            if met & avoided:
                break
            avoided |= met if attempt < _LAZY_ROUNDS else closed
        raise MissingFactError(Reason.ERROR, "route_not_confirmed")

    def _directions(self, section: Sequence[int], mode: Mode) -> list[Sequence[int]]:
        if mode == "walk":
            return [section]
        both = [section, reverse(section)]
        legal = [way for way in both if all(self._graph.allows(arc, mode) for arc in way)]
        # Opposed one-way streets: each direction loses a part.
        return legal or both

    def _open_m(self, section: Sequence[int], mode: Mode, closed: Set[int]) -> float:
        """The shortest way with the section open, or more if that is the way around."""
        graph = self._graph
        passable = all(graph.allows(arc, mode) for arc in section) and all(
            graph.lets_through(graph.start(arc), mode) for arc in section[1:]
        )
        if passable and not self._has_side_roads(section, mode):
            return graph.path_m(section)
        return graph.path_m(self.shortest(section, mode, closed) or section)

    def _has_side_roads(self, section: Sequence[int], mode: Mode) -> bool:
        graph = self._graph
        return any(
            sum(graph.serves(out >> 1, mode) for out in graph.exits(graph.start(arc))) > 2
            for arc in section[1:]
        )


def _connected(graph: Graph, start: int, end: int, mode: Mode, closed: Set[int]) -> bool:
    """Search from both ends, the smaller side first: a cut-off side is used up quickly."""
    seen = ({start}, {end})
    queues = (deque([start]), deque([end]))
    while queues[0] and queues[1]:
        side = int(len(seen[1]) < len(seen[0]))
        for arc in graph.exits(queues[side].popleft()):
            if arc >> 1 in closed or not graph.allows(arc ^ side, mode):
                continue
            node = graph.end(arc)
            if node in seen[1 - side]:
                return True
            if node not in seen[side] and graph.lets_through(node, mode):
                seen[side].add(node)
                queues[side].append(node)
    return False


def _follow(graph: Graph, node: int, shape: Ints) -> list[int] | None:
    """The link arcs that a shape runs along from a node; None when it leaves the graph."""
    points = [point for point, _ in groupby(shape.tolist())]
    way: list[int] = []
    at = 0
    while at < len(points) - 1:
        for arc in graph.exits(node):
            link = graph.arc_points(arc).tolist()
            if link == points[at : at + len(link)]:
                break
        else:
            return None
        way.append(arc)
        node, at = graph.end(arc), at + len(link) - 1
    return way
