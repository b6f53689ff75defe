"""The way on foot, on a ladder of two streets with rungs every 200 m."""

from contextlib import aclosing

import pytest

from facts_geo.provider import open_provider
from tests.facts_geo.small_area import (
    WIDE,
    build,
    line,
    point,
    polygon,
    query,
    save,
    save_sources,
    site,
)

BLOCK = line((400, 0), (600, 0))


@pytest.fixture(scope="module")
def area(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walks")
    sources = save_sources(folder)
    sites = [site(point(200, -20), "南小学校"), site(point(3000, 2000), "山の家")]
    save(folder / "shelters.geojson", sites, bbox=WIDE)
    build(folder / "area", sources)
    return folder / "area"


async def walk(area, place, *others, modes=("walk",)):
    closures = [{"id": n, "geometry": other, "modes": modes} for n, other in enumerate(others)]
    async with aclosing(open_provider({"area": area})) as provider:
        values = (await provider.look_up(query("nearest", place, closures=closures))).values
    assert values["found"]
    return [values[name] for name in ("walk_m", "walk_extra_m", "walk_cut_off_m")]


async def test_the_far_end_walks_around_the_closure(area):
    # From (600, 0): up, 200 m back, down, 200 m on and 20 m to the door; 420 m when open.
    assert await walk(area, BLOCK) == pytest.approx([620, 200, 0], abs=2)


async def test_other_closures_can_cut_it_off_unless_walkers_may_pass(area):
    north = line((400, 100), (600, 100))
    # Beyond them lie two streets of 400 m and three rungs.
    assert await walk(area, BLOCK, north) == [None, None, pytest.approx(1100, abs=3)]
    assert await walk(area, BLOCK, north, modes=["drive"]) == pytest.approx([620, 200, 0], abs=2)


async def test_a_closure_drawn_as_a_crossed_polygon_still_blocks(area):
    bow_tie = polygon((450, 80), (550, 120), (550, 80), (450, 120))
    assert (await walk(area, BLOCK, bow_tie))[0] is None


async def test_with_the_streets_at_the_site_closed_the_way_in_is_not_known(area):
    front, side = line((0, 0), (400, 0)), line((200, 0), (200, 100))
    assert await walk(area, front, side) == [None, None, None]


async def test_without_roads_only_the_straight_distance_is_known(area):
    assert await walk(area, point(3000, 1900)) == [None, None, None]
