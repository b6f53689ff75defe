"""Which facts `michiban facts` and `POST /v1/facts` give."""

from engine.profiles import FactSpec, load_profile
from facts_geo.module import MODULE
from michiban.bundled import PROFILES

GEOSPATIAL_TYPES = {kind.name: kind for kind in MODULE.types}


def usual_facts() -> list[FactSpec]:
    """The geospatial facts of `road_closure`, as it asks for them."""
    profile = load_profile(PROFILES / "road_closure.yaml")
    return [fact for fact in profile.facts if fact.type in GEOSPATIAL_TYPES]
