"""The closures in force, in the sample town's street grid."""

import asyncio
import json
from contextlib import suppress
from datetime import timedelta

import pytest
import shapely

from casework import cases, closures, deciding
from casework.desk import Desk, Handling
from engine import clock, decisions
from engine.asking import Models
from engine.bodies import ResolveBody
from engine.decider import Decider
from engine.facts import MissingFactError, Reason
from engine.lookups import FactSources
from engine.profiles import load_profile, parse_profile
from engine.tables import jobs
from facts_geo.roads import polyline
from facts_geo.roads.router import LocalValhalla
from michiban.bundled import PROFILES
from michiban.state import StateFolder
from tests.connector.support import STREET, WORKS, attributes, decision_ids
from tests.waiting import eventually

FAR_AWAY = {"type": "Point", "coordinates": [137.713985, 33.906689]}
FUSSY = {"regulationCategory": "other"}


class Office:
    def __init__(self, database, sources):
        # For a FUSSY report, going around more than one block is a long detour.
        fussy = "facts.drive.extra_m > 500 and facts.restriction.category == 'other'"
        content = json.dumps(load_profile(PROFILES / "road_closure.yaml").content)
        stricter = json.loads(content.replace("facts.drive.extra_m > 1500", fussy))
        profile = parse_profile(stricter, file="road_closure.yaml")
        routes = {
            "own": Handling(profile, True, "own"),
            "public": Handling(profile, False, "public"),
        }
        self.database, self.told = database, []
        self.profile, self.decider = profile, Decider(database, sources, Models(), b"key")
        self.desk = Desk(database, self.decider, routes, closures.InForce())
        self.desk.listeners.append(self._tell)

    def _tell(self, connection, case, decision):
        self.told.append((case.report.ref, case.action))

    async def report(self, ref, location, route="own", settle=True, **values):
        values = {"description": WORKS, "restrictionStatus": "closed"} | values
        entity = attributes(location=location, **values)
        report = cases.Report(route=route, ref=ref, entity=entity, input_hash=repr(entity))
        decision = await self.desk.decide(report)
        if settle:
            await self.settle()
        return decision

    async def settle(self):
        async def idle():
            return not (await self.database.read(self.desk.rechecks.backlog)).waiting

        await eventually(idle)

    async def history(self, ref, route="own"):
        def read(connection):
            case = cases.find_case(connection, route, ref)
            return [decisions.find(connection, each) for each in decision_ids(connection, case)]

        return await self.database.read(read)

    async def in_force(self, version=None):
        def read(connection):
            wanted = closures.current_version(connection) if version is None else version
            found = closures.snapshot(connection, wanted).closures
            return {cases.get_case(connection, i).report.ref: c["modes"] for i, c in found.items()}

        return await self.database.read(read)


@pytest.fixture
async def office(town_area, tmp_path):
    async with (
        StateFolder(tmp_path).open_database() as database,
        FactSources({"geo": {"area": town_area}}) as sources,
    ):
        office = Office(database, sources)
        work = asyncio.create_task(office.desk.work())
        yield office
        work.cancel()
        with suppress(asyncio.CancelledError):
            await work


def drive_m(decision):
    return decision.facts["drive"].values["detour_m"]


def on_the_way_around(decision):
    """A point in the middle of the decision's detour by car."""
    line = shapely.LineString(polyline.decode(decision.facts["drive"].values["route"]) / 1e6)
    return {"type": "Point", "coordinates": [*line.interpolate(0.5, normalized=True).coords[0]]}


async def test_a_new_closure_has_the_cases_it_affects_decided_again_once(office):
    first = await office.report("a", STREET)
    await office.report("far", FAR_AWAY)
    await office.report("b", on_the_way_around(first))
    _, second = await office.history("a")
    assert second.facts["drive"].values["route"] != first.facts["drive"].values["route"]
    assert len(await office.history("b")) == len(await office.history("far")) == 1
    assert await office.in_force(first.versions["closures"]) == {}
    assert set(await office.in_force(second.versions["closures"])) == {"a", "b", "far"}

    await office.report("b", on_the_way_around(first), restrictionStatus="open")
    *_, third = await office.history("a")
    assert third.facts == first.facts
    assert set(await office.in_force()) == {"a", "far"}


async def test_detours_go_around_every_closure_and_none_leaves_the_set(office):
    first = await office.report("a", STREET, **FUSSY)
    await office.report("b", on_the_way_around(first))
    await office.report("c", on_the_way_around((await office.history("a"))[-1]))
    last = (await office.history("a"))[-1]
    assert drive_m(last) > drive_m(first) + 300
    assert (first.action, last.action) == ("publish", "review")
    assert "a" in await office.in_force()


async def test_a_source_that_stumbles_demotes_no_published_case(office, monkeypatch):
    first = await office.report("a", STREET)
    await office.report("b", on_the_way_around(first))
    route, failures = LocalValhalla.route, iter(range(5))

    def stumbling(*args, **options):
        if next(failures, None) is not None:
            raise MissingFactError(Reason.ERROR, "router_unreachable")
        return route(*args, **options)

    monkeypatch.setattr(LocalValhalla, "route", stumbling)
    await office.report("b", on_the_way_around(first), restrictionStatus="open")
    assert next(failures, None) is None
    assert [decision.action for decision in await office.history("a")] == ["publish"] * 3


async def test_deciding_again_publishes_nothing_new(office):
    first = await office.report("a", STREET, restrictionStatus="limited")
    await office.report("b", on_the_way_around(first))
    assert (await office.report("late", STREET, **FUSSY)).action == "review"
    await office.report("b", on_the_way_around(first), restrictionStatus="open")
    assert (await office.history("late"))[-1].action == "publish"
    assert {action for ref, action in office.told if ref == "late"} == {"review"}
    assert await office.in_force() == {}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, {"a": ["drive", "walk"]}),
        ({"description": "舗装工事のため車両通行止め。"}, {"a": ["drive"]}),
        ({"description": "舗装工事のため片側交互通行。"}, {}),
        ({"route": "public"}, {}),
        ({"description": "なにかあったようです"}, {}),
        ({"validFrom": "2999-01-01T00:00:00Z"}, {}),
    ],
)
async def test_only_what_is_published_blocks_and_only_whom_it_names(office, values, expected):
    await office.report("a", STREET, **values)
    assert await office.in_force() == expected


async def test_a_closure_begins_with_its_period_and_never_ends_on_a_timer(office, monkeypatch):
    start = clock.now() + timedelta(hours=1)
    period = {"validFrom": start.isoformat(), "validTo": (start + timedelta(hours=1)).isoformat()}
    first = await office.report("a", STREET)
    await office.report("b", on_the_way_around(first), **period)
    await office.report("withdrawn", FAR_AWAY, **period)
    await office.report("withdrawn", FAR_AWAY, restrictionStatus="open")
    assert (set(await office.in_force()), len(await office.history("a"))) == ({"a"}, 1)
    monkeypatch.setattr(clock, "now", lambda: start + timedelta(days=1))
    await office.settle()
    assert (set(await office.in_force()), len(await office.history("a"))) == ({"a", "b"}, 2)


async def test_a_closure_follows_its_report_but_outlives_a_lost_location(office):
    await office.report("a", STREET)
    await office.report("a", None, description="舗装工事のため車両通行止め。")
    assert await office.in_force() == {"a": ["drive"]}


async def test_closures_decided_at_the_same_time_see_each_other_in_the_end(office):
    alone = await office.report("probe", STREET, route="public")
    await asyncio.gather(office.report("a", STREET), office.report("b", on_the_way_around(alone)))
    await office.settle()
    last = (await office.history("a"))[-1]
    assert last.facts["drive"].values["route"] != alone.facts["drive"].values["route"]


@pytest.mark.parametrize("person_first", [False, True])
async def test_a_decision_without_a_fact_is_made_again_when_the_source_is_back(
    office, monkeypatch, person_first
):
    def down(*args, **options):
        looked.append(None)
        raise MissingFactError(Reason.ERROR, "router_unreachable")

    async def no_job_left():
        return not await office.database.read(lambda c: c.execute(jobs.select()).all())

    async def tried_again():
        return len(looked) > 6

    looked = []
    monkeypatch.setattr(deciding, "RECOVERY_WAITS_S", (0.01,))
    with monkeypatch.context() as outage:
        outage.setattr(LocalValhalla, "route", down)
        # The queue is never idle meanwhile: each look-up is due before the last is off it.
        first = await office.report("a", STREET, settle=False)
        await eventually(tried_again)
        if person_first:
            body = ResolveBody(action="reject", by="the night shift")
            resolve = office.decider.reviews.resolve
            await office.database.write(
                lambda c: resolve(c, first, office.profile, body, client="x")
            )
    await eventually(no_job_left)
    actions = [decision.action for decision in await office.history("a")]
    assert (actions[0], actions[-1]) == ("review", "review" if person_first else "publish")
    assert set(await office.in_force()) == (set() if person_first else {"a"})


async def test_a_report_far_from_any_road_is_not_looked_up_for_ever(office):
    decision = await office.report("a", {"type": "Point", "coordinates": [137.6775, 33.9205]})
    assert decision.facts["drive"].detail == "no_road_nearby"
    assert await office.database.read(lambda c: c.execute(jobs.select()).all()) == []
