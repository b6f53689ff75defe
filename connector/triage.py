"""From an entity in the inbox to a decision, a case and a write-back in the outbox."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from casework.cases import Case, Report, find_case, record_decision, record_repeat
from connector.broker import Broker
from connector.inbox import queue_key
from connector.reports import report_of
from connector.results import ResultFormat
from connector.settings import Route
from engine.clock import parse_time
from engine.decider import Decider, Request
from engine.errors import InputError
from engine.log import Decision
from engine.profiles import Profile
from engine.queues import Job, Queue
from engine.store import Database

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class BoundRoute:
    route: Route
    profile: Profile
    result: ResultFormat


def bind_routes(routes: Sequence[Route], profiles: Mapping[str, Profile]) -> dict[str, BoundRoute]:
    """Check the routes against each other and against their profiles."""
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
            if (other.type, other.attribute) == (route.type, route.attribute):
                raise InputError(f"two routes write '{route.attribute}' on {route.type} entities")
        profile = profiles[route.profile]
        bound[route.key] = BoundRoute(route, profile, ResultFormat(profile))
    return bound


class Triage:
    def __init__(
        self, database: Database, decider: Decider, broker: Broker, routes: Mapping[str, BoundRoute]
    ) -> None:
        self._database = database
        self._decider = decider
        self._broker = broker
        self._routes = routes
        self.outbox = Queue(database, "outbox.broker")

    async def handle(self, job: Job) -> None:
        """Safe to repeat after a crash: the case then has these inputs already."""
        bound = self._routes.get(job.payload["route"])
        if bound is None:
            raise InputError(f"the settings no longer have the route '{job.payload['route']}'")
        as_of = parse_time(job.payload["notified_at"])
        report = report_of(job.payload["entity"], bound.route, as_of)
        case = await self._database.read(lambda c: find_case(c, report.route, report.ref))
        if case and _changed(case, report) and _older(report, case.report):
            # A late repeat, or a broker whose clock was set back: only the broker can tell.
            entity = await self._broker.get_entity(report.ref)
            report = report_of(entity, bound.route, case.report.as_of) if entity else case.report
        if case is None or _changed(case, report):
            await self._decide(bound, report)
        elif as_of and _older(case.report, report):
            await self._database.write(lambda c: record_repeat(c, case, as_of))

    async def _decide(self, bound: BoundRoute, report: Report) -> None:
        def record(connection: Connection, decision: Decision) -> None:
            case = record_decision(connection, report, decision)
            attributes = {bound.route.attribute: bound.result.render(case, decision)}
            payload = {"ref": report.ref, "attributes": attributes}
            self.outbox.add(connection, [(queue_key(bound.route, report.ref), payload)])

        request = Request(
            profile=bound.profile,
            state=report.entity,
            client=f"route:{report.route}",
            ref=report.ref,
            # No route vouches for a report that could not be read in full.
            trusted=bound.route.trusted and not report.problems,
            inputs_optional=True,
        )
        decision = await self._decider.decide(request, record=record)
        self.outbox.wake()
        logger.info("%s: %s (decision %s)", report.ref, decision.action, decision.id)

    async def write_back(self, job: Job) -> None:
        await self._broker.set_attributes(job.payload["ref"], job.payload["attributes"])


def _changed(case: Case, report: Report) -> bool:
    return case.report.input_hash != report.input_hash


def _older(one: Report, other: Report) -> bool:
    return one.as_of is not None and other.as_of is not None and one.as_of < other.as_of
