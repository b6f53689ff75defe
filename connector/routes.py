"""Routes, checked against each other and against their profiles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from connector.results import ResultFormat
from connector.settings import Route
from engine.errors import InputError
from engine.profiles import Profile


@dataclass(frozen=True)
class BoundRoute:
    route: Route
    profile: Profile
    result: ResultFormat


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
        bound[route.key] = BoundRoute(route, profile, ResultFormat(profile))
    return bound
