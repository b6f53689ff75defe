from dataclasses import replace

import pytest

from casework import cases, incidents
from engine import clock
from engine.access import RefusedError


def at(east, north=0):
    return [137 + east / 91_086, 35 + north / 111_195]


def point(east, north=0):
    return {"type": "Point", "coordinates": at(east, north)}


def line(*easts):
    return {"type": "LineString", "coordinates": [at(east) for east in easts]}


SQUARE = [at(0, 0), at(600, 0), at(600, 600), at(0, 600), at(0, 0)]


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        (point(0), point(95), True),
        (point(0), point(105), False),
        (point(0), point(0, 105), False),
        (line(0, 900), point(880, 50), True),
        (line(0, 400), line(400, 800), False),
        (line(0, 5000), line(5000, 0), True),
        (line(0, 5000), point(2500), False),
        ({"type": "Polygon", "coordinates": [SQUARE]}, point(150, 450), True),
        ({"type": "Point", "coordinates": "here"}, {"type": "Point", "coordinates": []}, False),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_what_is_the_same_blockage(shelf, a, b, same, step):
    first, second = map(shelf.add, (a, b)[::step])
    assert (first.incident is not None and first.incident == second.incident) is same


def test_a_group_does_not_creep_along_a_road(shelf):
    found = [shelf.add(point(east)).incident for east in range(0, 480, 80)]
    assert [found.index(each) for each in found] == [0, 0, 2, 2, 4, 4]


@pytest.mark.parametrize(("closed_m", "same"), [(250, True), (2000, False)])
def test_a_short_snapped_section_joins_its_ends(shelf, closed_m, same):
    facts = {"drive": {"values": {"section": "abc", "closed_m": closed_m}}}
    a, b = (shelf.add(point(east), decision_id=shelf.log(facts=facts)) for east in (0, 240))
    assert (a.incident == b.incident) is same


def test_a_name_counts_only_without_a_location_and_only_when_it_is_clear(shelf):
    first = shelf.add(point(0), road="国道1号")
    assert shelf.add(road="一般国道 第１号線").incident == first.incident
    other = shelf.add(point(3000), road="国道1号")
    vague = shelf.add(road="国道1号")
    assert len({first.incident, other.incident, vague.incident}) == 3
    assert shelf.add(road="国道１号").incident == vague.incident
    assert shelf.add(road="市道").incident is None


def test_an_incident_lasts_while_any_case_is_open(shelf):
    first, second = shelf.add(point(0)), shelf.add(point(10))
    shelf.save(replace(first, completed_at=clock.now()))
    third = shelf.add(point(20))
    assert third.incident == first.incident
    for case in (second, third):
        shelf.save(replace(case, completed_at=clock.now()))
    assert shelf.add(point(0)).incident != first.incident


def test_a_moved_case_changes_its_incident(shelf):
    here, there = shelf.add(point(0)), shelf.add(point(900))
    assert shelf.save(replace(here, placed=point(890))).incident == there.incident


def test_a_persons_grouping_sticks_and_changes_nothing_else(shelf):
    calm, life = shelf.add(point(0)), shelf.add(point(0), action="urgent", kind="life", rank=0)
    alone = shelf.save(incidents.ungroup(life))
    assert alone == replace(life, incident=None, incident_fixed=True)
    nowhere = shelf.add()
    joined = shelf.save(incidents.group(shelf.connection, alone, nowhere))
    assert joined == replace(alone, incident=joined.incident)
    again = shelf.save(cases.get_case(shelf.connection, nowhere.id))
    assert again.incident == joined.incident not in (None, calm.incident)
    with pytest.raises(RefusedError, match="itself"):
        incidents.group(shelf.connection, calm, calm)
