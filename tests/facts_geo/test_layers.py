from contextlib import closing

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from facts_geo.layers.coverage import Coverage, around_sites
from facts_geo.layers.store import Store
from facts_geo.layers.zones import StoredZones, write_zones
from facts_geo.metres import distances_m
from facts_geo.readers.flood import FLOOD_CLASSES
from facts_geo.readers.tables import read_table
from tests.facts_geo.small_area import at


@given(st.floats(20, 46), st.floats(0, 360), st.floats(0, 5000))
def test_distances_are_those_of_the_ellipsoid(lat, bearing, length_m):
    end = Geod(ellps="WGS84").fwd(135, lat, bearing, length_m)[:2]
    assert distances_m(np.array([[135, lat]]), np.array([end])) == pytest.approx(length_m, abs=0.01)


def test_pieces_and_windows_give_what_the_whole_polygons_give(reference, tmp_path):
    table = read_table(reference / "geodata/kanazawa/flood.shp")
    ranks = np.array(table.columns["A31b_201"])
    write_zones(tmp_path / "zones", table.shapes, ranks.tolist())
    whole = shapely.STRtree(table.shapes)
    random = np.random.default_rng(1)
    seen = set()
    with closing(Store(tmp_path / "zones")) as store:
        layer = StoredZones(store, Coverage(shapely.box(136, 36, 137, 37).wkt), FLOOD_CLASSES)
        for reach in np.geomspace(1e-5, 0.03, 300):
            start = random.uniform((136.63, 36.56), (136.72, 36.64))
            place = shapely.LineString([start, start + random.uniform(-reach, reach, 2)])
            expected = ranks[whole.query(place, predicate="intersects")].max(initial=0)
            zone = layer.highest(place, 0)
            assert (zone.rank if zone else 0) == expected
            seen.add(expected)
    assert seen == {0, 1, 2, 3, 4}


def test_a_list_of_sites_reaches_far_only_where_sites_are_few():
    town = [at(east, north) for east in range(0, 2001, 500) for north in range(0, 2001, 500)]
    covered = around_sites(np.array([*town, at(12_000, 0)]))

    def covers(east_m, north_m):
        return covered.covers(shapely.Point(at(east_m, north_m)))

    assert covers(250, 250)
    assert covers(-900, 1000)
    assert not covers(-1100, 1000)
    assert covers(12_000, 4500)
    assert not covers(12_000, 5100)


@pytest.mark.parametrize(("radius_m", "covered"), [(1800, True), (2500, False)])
def test_a_gap_between_sites_is_covered_unless_a_town_would_fit(radius_m, covered):
    ring = shapely.get_coordinates(shapely.Point(0, 0).buffer(radius_m))
    coverage = around_sites(np.array([at(*corner) for corner in ring]))
    assert coverage.covers(shapely.Point(at(0, 0))) == covered
