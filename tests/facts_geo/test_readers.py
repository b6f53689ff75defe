from datetime import date

import numpy as np
import pyogrio.raw
import pytest
import shapely
from pyproj import Transformer
from shapely.geometry import mapping, shape

from engine.errors import FileError
from facts_geo.readers.flood import read_flood
from facts_geo.readers.shelters import read_shelters
from facts_geo.readers.tables import read_table
from tests.facts_geo.small_area import (
    WIDE,
    at,
    box,
    feature,
    multi,
    point,
    polygon,
    save,
    site,
    zone,
)

SQUARE = box(0, 0, 100, 100)


@pytest.fixture
def flood(tmp_path):
    return lambda *zones, **members: read_flood(
        [read_table(save(tmp_path / "flood.geojson", zones, **members))]
    )


@pytest.fixture
def shelters(tmp_path):
    def read(*sites, warn=pytest.fail, **members):
        return read_shelters(read_table(save(tmp_path / "市.geojson", sites, **members)), warn)

    return read


def projected(crs):
    project = Transformer.from_crs(4326, crs, always_xy=True).transform
    return shapely.transform(shape(SQUARE), lambda xy: np.column_stack(project(*xy.T)))


def save_shapefile(path, crs):
    wkb = np.array([projected(crs).wkb], dtype=object)
    pyogrio.raw.write(path, wkb, [np.array([3])], ["A31_205"], geometry_type="Polygon", crs=crs)
    return path


@pytest.mark.parametrize("crs", ["EPSG:6668", "EPSG:6680", "EPSG:4301", "EPSG:3857"])
def test_both_formats_are_reprojected(tmp_path, flood, crs):
    named = {"type": "name", "properties": {"name": f"urn:ogc:def:crs:{crs.replace(':', '::')}"}}
    from_shapefile = read_flood([read_table(save_shapefile(tmp_path / "浸水.shp", crs))])
    for zones in (from_shapefile, flood(zone(mapping(projected(crs)), 3), crs=named)):
        assert zones.ranks == [5]
        assert zones.shapes[0].hausdorff_distance(shape(SQUARE)) < 1e-6


@pytest.mark.parametrize("suffix", [".prj", ".dbf", ".shx"])
def test_a_shapefile_needs_its_other_files(tmp_path, suffix):
    path = save_shapefile(tmp_path / "flood.shp", "EPSG:6668")
    path.with_suffix(suffix).unlink()
    with pytest.raises(FileError, match=f"needs flood{suffix}"):
        read_table(path)


@pytest.mark.parametrize("suffix", [".shp", ".dbf", ".shx", ".prj"])
def test_a_shapefile_that_is_cut_short_is_refused(tmp_path, suffix):
    path = save_shapefile(tmp_path / "flood.shp", "EPSG:6668")
    part = path.with_suffix(suffix)
    part.write_bytes(part.read_bytes()[:-8])
    with pytest.raises(FileError, match=r"flood\.shp"):
        read_flood([read_table(path)])


def test_depth_codes_as_people_save_them(flood):
    assert flood(*(zone(SQUARE, code) for code in (2, 2.0, "2", " ２", "02"))).ranks == [4] * 5


def test_the_depth_field_wins_over_the_river_number(flood):
    assert flood(feature(SQUARE, a31_201=6, a31_205=1)).ranks == [2]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (zone(SQUARE, 7), "feature 2: A31b_201 is 7"),
        (zone(SQUARE, None), "feature 2: A31b_201 is empty"),
        (zone(None, 1), "feature 2 has no readable geometry"),
        (zone({"type": "Polygon", "coordinates": [[1]]}, 1), "feature 2 has no readable geometry"),
        (zone(point(0, 0), 1), "feature 2 is a Point"),
        (zone(mapping(projected("EPSG:6680")), 1), "not a longitude and a latitude"),
    ],
)
def test_a_zone_that_cannot_be_read_stops_the_build(flood, second, cause):
    with pytest.raises(FileError, match=cause):
        flood(zone(SQUARE, 1), second)


@pytest.mark.parametrize(
    ("field", "cause"), [("A31b_101", "計画規模"), ("depth", "fields are: depth")]
)
def test_other_depth_fields_are_refused(flood, field, cause):
    with pytest.raises(FileError, match=cause):
        flood(feature(SQUARE, **{field: 1}))


def test_invalid_polygons_lose_no_wet_ground(flood):
    bow_tie = polygon((0, 0), (100, 100), (100, 0), (0, 100))
    shapes = flood(zone(bow_tie, 1), zone(multi(SQUARE, box(50, 0, 150, 100)), 1)).shapes
    assert shapely.is_valid(shapes).all()
    assert shapely.contains_xy(shapes, *at(90, 50)).all()
    assert shapely.contains_xy(shapes, *at(10, 50)).all()


def test_flood_coverage_is_the_bbox_or_else_each_files_extent(tmp_path, flood):
    stated = flood(zone(SQUARE, 1), bbox=WIDE).entry
    assert (list(shapely.from_wkt(stated.coverage).bounds), stated.coverage_stated) == (WIDE, True)
    files = [
        save(tmp_path / f"{east}.geojson", [zone(box(east, 0, east + 100, 100), 1)])
        for east in (0, 5000)
    ]
    inferred = read_flood([read_table(file) for file in files]).entry
    covered = [
        shapely.contains_xy(shapely.from_wkt(inferred.coverage), *at(east, 50))
        for east in (50, 2500, 5050)
    ]
    assert (covered, inferred.coverage_stated) == ([True, False, True], False)


def test_credit_goes_to_whom_the_file_names_or_whose_layout_it_has(flood, shelters):
    def source(layer):
        return layer.entry.source(date(2026, 6, 1))

    own = {"attribution": "架空の町", "date": "2025-04"}
    assert source(flood(zone(SQUARE, 1), **own)) == "架空の町, 2025-04"
    assert source(shelters(site(point(0, 0), "A"), **own)) == "架空の町, 2025-04"
    assert "国土交通省" in source(flood(zone(SQUARE, 1)))
    assert "国土地理院" in source(shelters(site(point(0, 0), "A")))
    citys_own = shelters(feature(point(0, 0), 名称="A", 洪水="○"))
    assert source(citys_own) == "市.geojson, undated, imported 2026-06-01"
    long = source(flood(zone(SQUARE, 1), attribution="長" * 300, date="2025"))
    assert (len(long), long[-7:]) == (200, "…, 2025")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp932", "utf-16"])
def test_flags_and_names_as_people_save_them(shelters, encoding):
    flags = {"髙橋小": "1", "乙": 1, "丙": "１", "丁": True, "戊": "", "己": None, "庚": 0}
    sites = [site(point(0, 0), name, flag) for name, flag in flags.items()]
    assert shelters(*sites, encoding=encoding).names == ["髙橋小", "乙", "丙", "丁"]


def test_a_flag_that_is_neither_yes_nor_no_is_not_guessed(shelters):
    with pytest.raises(FileError, match="feature 1: 洪水 is 2階以上"):
        shelters(site(point(0, 0), "A", "2階以上"))


def test_a_site_without_a_position_is_reported(shelters):
    warnings = []
    assert shelters(site(point(0, 0), "A"), site(None, "B"), warn=warnings.append).names == ["A"]
    assert ["feature 2 (B) has no position" in warning for warning in warnings] == [True]


def test_a_bbox_computed_from_the_sites_states_no_coverage(shelters):
    entry = shelters(site(point(0, 0), "A"), bbox=at(0, 0) * 2).entry
    assert not entry.coverage_stated
    assert shapely.contains_xy(shapely.from_wkt(entry.coverage), *at(300, 0))


def test_the_real_list_of_places_to_stay_is_refused(reference):
    table = read_table(reference / "geodata/samples/kumamoto_places_to_stay.geojson")
    with pytest.raises(FileError, match=r"no hazard flags.*指定緊急避難場所"):
        read_shelters(table, pytest.fail)
