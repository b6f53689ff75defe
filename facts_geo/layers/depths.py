"""Depths of water as ranks."""

import math

from facts_geo.layers import Zone

# The classes of GSI's flood map. Two scales are in use, which is why some of them overlap.
FLOOD_CLASSES = (
    Zone(1, "below 0.3 m", 0, 0.3),
    Zone(2, "below 0.5 m", 0, 0.5),
    Zone(3, "0.5 to 1 m", 0.5, 1),
    Zone(4, "0.5 to 3 m", 0.5, 3),
    Zone(5, "3 to 5 m", 3, 5),
    Zone(6, "5 to 10 m", 5, 10),
    Zone(7, "10 to 20 m", 10, 20),
    Zone(8, "20 m or more", 20, None),
)


def depth_zone(min_m: float, max_m: float | None) -> Zone:
    """A range of depths, ranked as its deepest water so that no rule takes it for less."""
    if max_m is None:
        return Zone(FLOOD_CLASSES[-1].rank, f"{min_m:g} m or more", min_m, None)
    rank = next(zone.rank for zone in FLOOD_CLASSES if max_m <= (zone.depth_max_m or math.inf))
    return Zone(rank, f"{min_m:g} to {max_m:g} m" if min_m else f"below {max_m:g} m", min_m, max_m)
