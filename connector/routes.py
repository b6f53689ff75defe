"""Routes, checked against each other and against their profiles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from connector.outgoing.results import ResultFormat
from connector.settings import Route
from engine.errors import InputError
from engine.profiles import Profile


@dataclass(frozen=True)
class BoundRoute:
    route: Route
    profile: Profile
    result: ResultFormat
    # The keys of the earlier routes that it builds on, by the profile's names for them.
    requires: Mapping[str, str]


def bind_routes(routes: Sequence[Route], profiles: Mapping[str, Profile]) -> dict[str, BoundRoute]:
    bound: dict[str, BoundRoute] = {}
    for route in routes:
        if route.profile not in profiles:
            raise InputError(
                f"the route '{route.key}' names the profile '{route.profile}', "
                f"but the profiles are: {', '.join(sorted(profiles))}"
            )
        for other in (earlier.route for earlier in bound.values()):
            if other.key == route.key:
                raise InputError(f"two routes are named '{route.key}'")
            if (other.source, other.attribute) == (route.source, route.attribute):
                raise InputError(f"two routes write '{route.attribute}' on {route.type} entities")
        profile = profiles[route.profile]
        bound[route.key] = BoundRoute(
            route, profile, ResultFormat(profile), _earlier(route, profile, bound)
        )
    return bound


def _earlier(route: Route, profile: Profile, bound: Mapping[str, BoundRoute]) -> dict[str, str]:
    wanted = {each.name: each.profile for each in profile.requires}
    if route.requires.keys() != wanted.keys():
        names = ", ".join(wanted) or "nothing"
        raise InputError(
            f"the `requires` of the route '{route.key}' must name {names}, as its profile does"
        )
    offered = {
        (each.route.attribute, each.profile.id): key
        for key, each in bound.items()
        if each.route.source == route.source
    }
    for name, attribute in route.requires.items():
        if (attribute, wanted[name]) not in offered:
            raise InputError(
                f"the route '{route.key}' requires '{attribute}', but no route before it writes "
                f"that attribute on the same entities with the profile '{wanted[name]}'"
            )
    return {name: offered[attribute, wanted[name]] for name, attribute in route.requires.items()}
