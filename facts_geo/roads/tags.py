"""What OpenStreetMap tags say about who may pass, and what a road is called."""

from collections.abc import Mapping

type Tags = Mapping[str, str]

# Access bits. Forward is the order of a way's nodes.
CAR_FORWARD = 1
CAR_BACKWARD = 2
CAR = CAR_FORWARD | CAR_BACKWARD
FOOT = 4
# Beside them in the graph: a driveway, parking aisle or farm track.
BYWAY = 8
# ... and a main road, which only maps tell apart.
MAIN = 16

_MAIN_ROADS = ("trunk", "primary", "secondary", "tertiary")
_STREETS = ("unclassified", "residential", "living_street", "service", "road", "track")
_DEFAULT_ACCESS = {
    **dict.fromkeys(("motorway", "motorway_link"), CAR),
    **dict.fromkeys((*_MAIN_ROADS, *(f"{road}_link" for road in _MAIN_ROADS)), CAR | FOOT),
    **dict.fromkeys(_STREETS, CAR | FOOT),
    **dict.fromkeys(("footway", "pedestrian", "steps", "path", "corridor", "elevator"), FOOT),
    **dict.fromkeys(("cycleway", "bridleway", "busway"), 0),
}
_REFUSED = {"no", "agricultural", "forestry", "discouraged", "emergency", "psv", "official"}
_CAR_KEYS = ("motorcar", "motor_vehicle", "vehicle")
_CAR_BARRIERS = {"bollard", "block", "jersey_barrier", "wall", "stile", "turnstile", "chain"}
_NAME_KEYS = ("name", "name:ja", "name:en", "alt_name", "official_name", "loc_name")


def way_access(tags: Tags) -> int:
    """The access bits of a way; 0 when it is no road. Limits by time of day are not read."""
    default = _DEFAULT_ACCESS.get(tags.get("highway", ""))
    if default is None or tags.get("area") == "yes" or tags.get("impassable") == "yes":
        return 0
    if tags.get("motorroad") == "yes":
        default &= ~FOOT
    if tags.get("smoothness") == "impassable" or tags.get("service") == "emergency_access":
        default &= ~CAR
    return _permitted(tags, default) & (_car_directions(tags) | FOOT)


def node_access(tags: Tags) -> int:
    """The access bits of passing through a node."""
    stops_cars = tags.get("barrier") in _CAR_BARRIERS and tags.get("bollard") != "rising"
    return _permitted(tags, FOOT if stops_cars and "access" not in tags else CAR | FOOT)


def is_main_road(tags: Tags) -> bool:
    """Whether the way is of a class that joins places, and seldom just stops."""
    return tags.get("highway", "").removesuffix("_link") in ("motorway", *_MAIN_ROADS)


def is_byway(tags: Tags) -> bool:
    return tags.get("highway") in ("service", "track")


def layer(tags: Tags) -> int:
    """The level of a way among those that it crosses: above 0 on bridges, below in tunnels."""
    try:
        return max(-5, min(5, int(tags["layer"])))
    except (KeyError, ValueError):
        return (tags.get("bridge", "no") != "no") - (tags.get("tunnel", "no") != "no")


def names(tags: Tags) -> str:
    """Every name of a way, joined by semicolons. A route number reads as it is written: 3号."""
    found = [tags.get(key, "") for key in (*_NAME_KEYS, "bridge:name", "tunnel:name")]
    found += [f"{ref}号" for ref in tags.get("ref", "").split(";") if ref.strip().isdigit()]
    return ";".join(dict.fromkeys(filter(None, found)))


def _permitted(tags: Tags, default: int) -> int:
    access = 0 if _refuses(tags.get("access", "yes")) else default
    for bits, keys in ((CAR, _CAR_KEYS), (FOOT, ("foot",))):
        # The most specific key decides.
        value = next((tags[key] for key in keys if key in tags), None)
        if value is not None:
            access = access & ~bits if _refuses(value) else access | bits
    return access


def _refuses(value: str) -> bool:
    return all(part.strip() in _REFUSED for part in value.split(";"))


def _car_directions(tags: Tags) -> int:
    implied = "yes" if tags.get("junction") in ("roundabout", "circular") else "no"
    keys = ("oneway:motorcar", "oneway:motor_vehicle", "oneway")
    oneway = next((tags[key] for key in keys if key in tags), implied)
    if oneway in ("yes", "true", "1"):
        return CAR_FORWARD
    return CAR_BACKWARD if oneway in ("-1", "reverse") else CAR
