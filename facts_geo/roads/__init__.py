"""Roads: building them from OpenStreetMap, and the way around a closed section."""

from facts_geo.roads.lookup import Roads
from facts_geo.roads.store import RoadsInfo, build_roads

__all__ = ["Roads", "RoadsInfo", "build_roads"]
