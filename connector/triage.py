"""From an entity in the inbox to a decision, a case and a write-back in the outbox."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from casework.cases import Case, Report, find_case, record_repeat, was_decided
from casework.desk import Desk
from connector.broker import Broker
from connector.inbox import Entry, queue_key
from connector.reports import report_of
from connector.results import ResultFormat
from connector.settings import Route
from engine.clock import format_time, parse_time
from engine.decisions import Decision
from engine.errors import InputError
from engine.profiles import Profile
from engine.queues import Job, Queue
from engine.reviews import find_review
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
        self,
        database: Database,
        desk: Desk,
        broker: Broker,
        routes: Mapping[str, BoundRoute],
        inbox: Queue,
    ) -> None:
        self._database = database
        self._broker = broker
        self._routes = routes
        self._inbox = inbox
        self._desk = desk
        desk.listeners.append(self._queue_write_back)
        self.outbox = Queue(database, "outbox.broker")
        # Apart from the inbox, so that no decision waits for the broker.
        self.rereads = Queue(database, "rereads")

    async def handle(self, job: Job) -> None:
        """Safe to repeat after a crash: the case then has these inputs already."""
        entry = Entry(**job.payload)
        if (bound := self._routes.get(entry.route)) is None:
            raise InputError(f"the settings no longer have the route '{entry.route}'")
        report = report_of(entry.entity, bound.route, parse_time(entry.as_of))
        case = await self._case(report.route, report.ref)
        late = case is not None and _is_late(entry, report, case)
        if case and case.report.input_hash == report.input_hash:
            if not late and (as_of := report.as_of) and as_of != case.report.as_of:
                await self._database.write(lambda c: record_repeat(c, case, as_of))
        elif case and late:
            # It may be the only word of someone in danger, so it is assessed all the same.
            if not await self._database.read(lambda c: was_decided(c, case, report)):
                await self._decide(report, late=True)
            # Or the broker's clock was set back, and it is not late at all.
            reread = (job.key, {"route": report.route, "ref": report.ref})
            await self._database.write(lambda c: self.rereads.add(c, [reread]))
        else:
            await self._decide(report)

    async def reread(self, job: Job) -> None:
        """Put the entity in the inbox as the broker has it now."""
        route, ref = job.payload["route"], job.payload["ref"]
        case = await self._case(route, ref)
        if entity := await self._broker.get_entity(ref):
            known = format_time(case.report.as_of) if case and case.report.as_of else None
            as_of = entity.get("modifiedAt")
            entry = Entry(route=route, entity=entity | {"id": ref}, as_of=as_of, newer_than=known)
            await self._database.write(lambda c: self._inbox.add(c, [entry.as_job()]))

    async def write_back(self, job: Job) -> None:
        await self._broker.set_attributes(job.payload["ref"], job.payload["attributes"])

    async def _case(self, route: str, ref: str) -> Case | None:
        return await self._database.read(lambda connection: find_case(connection, route, ref))

    async def _decide(self, report: Report, *, late: bool = False) -> None:
        decision = await self._desk.decide(report, late=late)
        logger.info("%s: %s (decision %s)", report.ref, decision.action, decision.id)

    def _queue_write_back(self, connection: Connection, case: Case, decision: Decision) -> None:
        route, ref = case.report.route, case.report.ref
        if (bound := self._routes.get(route)) is None:
            return
        review = find_review(connection, case.review_id)
        attributes = {bound.route.attribute: bound.result.render(case, decision, review)}
        self.outbox.add(
            connection, [(queue_key(route, ref), {"ref": ref, "attributes": attributes})]
        )


def _is_late(entry: Entry, report: Report, case: Case) -> bool:
    known = case.report.as_of
    if known is None or report.as_of is None or known == parse_time(entry.newer_than):
        return entry.repeat
    return entry.repeat or report.as_of < known
