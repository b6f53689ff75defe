from pathlib import Path

import pytest

from connector.routes import bind_routes
from connector.settings import ROAD_ROUTE, Route
from engine.errors import InputError
from engine.profiles import load_profiles, parse_profile
from michiban import bundled
from michiban.settings import load_settings


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_flags_beat_variables_which_beat_the_file(monkeypatch):
    Path("michiban.yaml").write_text("port: 1\nhost: file\nbroker: http://file/\n")
    monkeypatch.setenv("MICHIBAN_PORT", "2")
    monkeypatch.setenv("MICHIBAN_HOST", "variable")
    settings = load_settings(port=3, host=None)
    assert (settings.port, settings.host, settings.broker) == (3, "variable", "http://file")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp932"])
def test_paths_in_a_file_are_relative_to_it(encoding):
    Path("etc").mkdir()
    Path("etc/m.yaml").write_text("area: 熊本\r\n", encoding)
    assert load_settings(Path("etc/m.yaml")).area == Path("etc/熊本")


def test_a_file_of_comments_gives_the_defaults():
    Path("michiban.yaml").write_text("# port: 1\n")
    assert load_settings().routes == [ROAD_ROUTE]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("port: 1\nbrokr: http://x\n", r"michiban\.yaml:2: .*brokr.*broker"),
        ("broker: localhost:1026\n", r"michiban\.yaml:1: .*http or https URL"),
        ("port: [\n", r"michiban\.yaml:\d"),
        ("- port\n", r"michiban\.yaml:1"),
        ("routes:\n  - {type: A, profile: p, attribute: location}\n", r":2: .*also an input"),
    ],
)
def test_a_broken_file_gets_its_line_and_cause(text, message):
    Path("michiban.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_settings()


def test_a_bad_secret_is_named_but_never_shown(monkeypatch):
    monkeypatch.setenv("MICHIBAN_SECRET", "two words")
    with pytest.raises(InputError, match="MICHIBAN_SECRET: must be ASCII") as variable:
        load_settings()
    Path("michiban.yaml").write_text("broker_token: two words\n")
    with pytest.raises(InputError, match="must be ASCII") as file:
        load_settings()
    assert "two words" not in f"{variable.value}{file.value}"


@pytest.mark.parametrize(
    ("routes", "message"),
    [
        ([Route(type="A", profile="absent")], "names the profile 'absent'.*road_closure"),
        ([ROAD_ROUTE, ROAD_ROUTE], "two routes are named"),
        ([ROAD_ROUTE, ROAD_ROUTE.model_copy(update={"name": "b"})], "two routes write 'triage'"),
    ],
)
def test_routes_that_cannot_work_are_refused(routes, message):
    with pytest.raises(InputError, match=message):
        bind_routes(routes, load_profiles([bundled.PROFILES]))


@pytest.mark.parametrize("name", ["model", "value", "dangerProbability", "floodRank"])
def test_a_question_that_would_overwrite_part_of_the_result_is_refused(name):
    content = load_profiles([bundled.PROFILES])["road_closure"].content
    questions = [*content["questions"], {"name": name, "type": "noul", "instructions": "?"}]
    profile = parse_profile(content | {"questions": questions}, file="road_closure.yaml")
    with pytest.raises(InputError, match=f"both need the name '{name}'"):
        bind_routes([ROAD_ROUTE], {"road_closure": profile})


def test_settings_must_fit_together_only_once_they_are_merged(monkeypatch):
    Path("michiban.yaml").write_text("mqtt_url: mqtt://localhost\nmqtt_user: city\n")
    with pytest.raises(InputError, match="the settings: mqtt_user and mqtt_password must be set"):
        load_settings()
    monkeypatch.setenv("MICHIBAN_MQTT_PASSWORD", "word")
    assert load_settings().mqtt_endpoint("t") == "mqtt://city:word@localhost:1883/t"
    Path("michiban.yaml").unlink()
    with pytest.raises(InputError, match="mqtt_password is set, but mqtt_url is not"):
        load_settings()


@pytest.mark.parametrize(
    ("values", "meant"),
    [
        ({"type": "RoadRestrictions"}, "RoadRestriction"),
        ({"type": "https://city.example/ns#roadsegment"}, "RoadSegment"),
        ({"type": "RoadRestriction"}, None),
        ({"type": "Tsuho"}, None),
        ({"type": "RoadIncident", "model": "plain"}, None),
        ({"type": "RoadIncident", "aliases": {"RoadIncident": "RoadAccident"}}, None),
    ],
)
def test_a_slip_in_a_routes_type_is_noticed(values, meant):
    assert Route(profile="road_closure", **values).type_meant == meant
