import json
import os

import pytest

from engine.errors import FileError
from michiban.features import Feature, entity_of, read_features
from tests.facts_geo import small_area
from tests.facts_geo.small_area import feature, line, point, save

SOUTH_BLOCK = line((410, 0), (590, 0))


@pytest.fixture(scope="module")
def area(tmp_path_factory):
    root = tmp_path_factory.mktemp("facts")
    small_area.build(root / "area", small_area.save_sources(root))
    return root / "area"


def test_each_feature_gets_a_line_in_order(cli, area, tmp_path):
    features = [
        feature(SOUTH_BLOCK) | {"id": "alone"},
        "not a feature",
        feature(SOUTH_BLOCK, id="both", also_closed=[line((410, 100), (590, 100)), "?"]),
        feature(point(408, 8), roadName="横丁") | {"id": 0},
        feature(point(90_000, 0)),
    ]
    result = cli("facts", save(tmp_path / "in.geojson", features), "--area", area, "--json")
    assert result.returncode == 0, result.stderr
    lines = {row["id"]: row["facts"] for row in map(json.loads, result.stdout.splitlines())}
    assert list(lines) == ["alone", 2, "both", 0, 5]
    assert list(lines["alone"])[:5] == ["flood", "flood_near", "shelter", "drive", "walk"]
    assert lines["alone"]["drive"]["values"]["detour_m"] == pytest.approx(400, abs=2)
    assert lines["both"]["drive"]["values"]["possible"] is False
    assert "feature both: also_closed 2 is left out" in result.stderr
    assert lines[0]["drive"]["values"]["closed_m"] == 100
    assert {fact["reason"] for fact in lines[2].values()} == {"no_location"}
    assert {fact["reason"] for fact in lines[5].values()} == {"unavailable"}


def test_the_table_shows_facts_sources_and_ids_as_text(cli, area, tmp_path):
    file = save(tmp_path / "in.geojson", [feature(line((10, 1), (190, 1)), id="[b]\x1b[2J")])
    result = cli("facts", file, env=os.environ | {"MICHIBAN_AREA": str(area), "COLUMNS": "160"})
    for text in ("[b] [2J", "below 0.5 m", "499 m 北小学校", "OpenStreetMap"):
        assert text in result.stdout


def test_without_an_area_the_command_says_how_to_give_one(cli, tmp_path):
    result = cli("facts", save(tmp_path / "in.geojson", []), cwd=tmp_path)
    assert (result.returncode, "--area" in result.stderr) == (2, True)


@pytest.mark.parametrize("document", [point(0, 0), feature(point(0, 0))])
def test_a_lone_feature_or_geometry_is_one_report(tmp_path, document):
    (tmp_path / "one.json").write_text(json.dumps(document), encoding="utf-8-sig")
    assert read_features(tmp_path / "one.json") == [Feature(1, point(0, 0), {})]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ('{\n"type": "Feature",\n}', r"in\.geojson:\d: is not valid JSON"),
        ("[1]", "is not GeoJSON"),
        ('{"type": "FeatureCollection"}', "without a list"),
        ("[" * 200_000, "nested too deeply"),
        ('{"type": "Feature", "crs": {"properties": {"name": "EPSG:4301"}}}', "in EPSG:4301"),
    ],
    ids=["empty", "syntax", "list", "no features", "deep", "Tokyo datum"],
)
def test_a_broken_file_names_the_cause(tmp_path, text, cause):
    (tmp_path / "in.geojson").write_text(text)
    with pytest.raises(FileError, match=cause):
        read_features(tmp_path / "in.geojson")


def test_an_entity_has_only_the_attributes_of_a_road_restriction():
    properties = {"description": "冠水", "roadName": None, "_source": {"trusted": True}}
    assert entity_of(Feature("橋 1/2", point(0, 0), properties)) == {
        "id": "urn:ngsi-ld:RoadRestriction:%E6%A9%8B%201%2F2",
        "type": "RoadRestriction",
        "location": {"type": "GeoProperty", "value": point(0, 0)},
        "description": {"type": "Property", "value": "冠水"},
    }
    assert entity_of(Feature("urn:x:1", None, {})) == {"id": "urn:x:1", "type": "RoadRestriction"}
