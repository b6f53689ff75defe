"""Geospatial facts in a few words, for tables."""

from engine.facts import Fact, Missing


def fact_in_words(fact: Fact) -> str:
    if isinstance(fact, Missing):
        return f"{fact.reason}: {fact.detail.replace('_', ' ')}"
    match fact.values:
        case {"inside": True, "class": str(label)}:
            return label
        case {"inside": False}:
            return "no zone"
        case {"found": True, "distance_m": distance_m, "name": name}:
            return f"{distance_m:,} m {name}"
        case {"found": False}:
            return "none within 5 km"
        case {"possible": True, "detour_m": detour_m, "extra_m": extra_m}:
            return f"{detour_m:,} m (+{extra_m:,})"
        case _:
            return "no way around"
