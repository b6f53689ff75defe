import json
from collections import Counter

import pytest

from connector.brokers import Brokers
from connector.settings import ConnectorSettings
from engine.errors import InputError
from michiban.demo import player
from michiban.demo.storm import make_storm
from michiban.standin import StandInBroker


def value(entity, name):
    return entity.get(name, {}).get("value")


def test_a_storm_is_seeded_and_varied_with_a_trapped_person_among_duplicates(town_area):
    storm = make_storm(town_area)
    assert storm == make_storm(town_area) != make_storm(town_area, seed=2)
    assert len(storm.latest) == 1200
    assert len({value(entity, "description") for entity in storm.messages}) > 600
    assert any("location" not in entity for entity in storm.messages)
    sent = Counter(entity["id"] for entity in storm.messages)
    again = Counter(value(storm.latest[ref], "restrictionStatus") for ref in sent if sent[ref] > 1)
    assert min(again["open"], again["closed"]) > 30
    calls = [r for r, e in storm.latest.items() if value(e, "roadName") == "本町アンダーパス"]
    assert 10 <= calls.index(storm.trapped) < len(calls) - 10


def test_a_storm_too_small_for_its_story_is_refused(town_area):
    with pytest.raises(InputError, match="20 to 100,000"):
        make_storm(town_area, 3)


def test_a_small_storm_loses_nothing(cli, town_area):
    result = cli("demo", "--storm", "--once", "--json", "--count", 30, "--area", town_area)
    assert result.returncode == 0, result.stderr
    lines = {line["entity"]: line for line in map(json.loads, result.stdout.splitlines())}
    storm = make_storm(town_area, 30)
    assert lines.keys() == storm.latest.keys()
    assert [ref for ref, line in lines.items() if line["rule"] == 0] == [storm.trapped]
    assert "password" not in result.stderr


async def test_the_check_names_reports_with_no_result_or_a_stale_one(town_area):
    storm = make_storm(town_area, 20)
    async with (
        StandInBroker() as standin,
        Brokers(ConnectorSettings(broker=standin.url)) as brokers,
    ):
        await player.play(brokers.of(), storm)
        stale = {
            "type": "Property",
            "value": "urgent",
            "inputHash": {"type": "Property", "value": "0"},
        }
        await brokers.of().set_attributes(storm.trapped, "RoadRestriction", {"triage": stale})
        found = await player.results(brokers.of(), storm, patience_s=0)
    assert len(player.failures(storm, found)) == 20
    mild = {ref: {"triage": {"value": "review"}} for ref in storm.latest}
    assert player.failures(storm, mild) == [
        f"{storm.trapped}: the trapped person's report is not urgent"
    ]
