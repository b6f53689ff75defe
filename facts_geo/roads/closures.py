"""The other closures in force, as the links that they block."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import shapely
from shapely.geometry.base import BaseGeometry

from engine.facts import MissingFactError
from facts_geo.roads.sections import Drawing, Sections, split

type Links = frozenset[int]

_NONE: Links = frozenset()


@dataclass(frozen=True, eq=False)
class Closure:
    """Another closure. It is put on the roads once, so keep the object for as long as it lasts."""

    geometry: BaseGeometry
    name: str | None = None


@dataclass(frozen=True, slots=True)
class Blocked:
    """Links that are closed however the drawings are read, on the best reading, and on any."""

    surely: Links = _NONE
    likely: Links = _NONE
    possibly: Links = _NONE


class Closures:
    def __init__(self, sections: Sections) -> None:
        self._sections = sections
        self._known: WeakKeyDictionary[Closure, Blocked] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def blocked(self, closures: Sequence[Closure]) -> Blocked:
        known = self._known.get
        return _together([known(closure) or self._learn(closure) for closure in closures])

    def _learn(self, closure: Closure) -> Blocked:
        with self._lock:
            if closure not in self._known:
                self._known[closure] = self._read(closure)
            return self._known[closure]

    def _read(self, closure: Closure) -> Blocked:
        sections = self._sections
        try:
            return _of_drawing(sections.read(closure.geometry, closure.name))
        except MissingFactError:
            areas, strokes = split(closure.geometry)
        # It is no reason to fail other reports, nor to send them along the roads that it may mean.
        inside = sections.footprints.within(shapely.MultiPolygon(areas)) if areas else _NONE
        rest = shapely.clip_by_rect(shapely.GeometryCollection(strokes), *sections.coverage)
        along, near = (_NONE, _NONE) if rest.is_empty else sections.footprints.beside(rest)
        return Blocked(inside, inside | along, inside | near)


def _of_drawing(drawing: Drawing) -> Blocked:
    found = [Blocked(drawing.area, drawing.area, drawing.area)]
    for part in drawing.parts:
        best, *rivals = (frozenset(arc >> 1 for arc in section) for section in part.sections)
        road = (arc >> 1 for arc in part.road or ())
        found.append(Blocked(best.intersection(*rivals), best, best.union(*rivals, road)))
    return _together(found)


def _together(found: list[Blocked]) -> Blocked:
    surely = _NONE.union(*[each.surely for each in found])
    doubtful = [each for each in found if len(each.possibly) > len(each.surely)]
    if not doubtful:
        return Blocked(surely, surely, surely)
    likely = surely.union(*[each.likely for each in doubtful])
    return Blocked(surely, likely, likely.union(*[each.possibly for each in doubtful]))
