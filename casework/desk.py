"""Deciding cases around the closures in force, and again when those change."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy import Connection

from casework import cases, closures
from casework.cases import PUBLISH, REJECT, URGENT, Case, Report
from casework.closures import Change, InForce
from casework.extents import box_of, reach_of
from casework.restriction import restriction_of
from casework.reviewing import change_by_person, is_resolved, with_review
from engine import decisions
from engine.access import Caller
from engine.decider import Decider, Request
from engine.decisions import Decision
from engine.errors import InputError, MichibanError
from engine.facts import Fact, Known, Missing, Reason
from engine.profiles import Profile
from engine.queues import Job, Queue
from engine.reviews import Review
from engine.store import Database

logger = logging.getLogger(__name__)

# About a minute: a source that stumbles should not send published cases to a person.
_PATIENT_ATTEMPTS = 8

# Called in the transaction that changes a case, with the decision that explains its action.
type Listener = Callable[[Connection, Case, Decision], None]


@dataclass(frozen=True)
class Handling:
    """How the reports of one route are decided."""

    profile: Profile
    trusted: bool


class Desk:
    def __init__(
        self,
        database: Database,
        decider: Decider,
        routes: Mapping[str, Handling],
        in_force: InForce,
    ) -> None:
        self._database = database
        self._decider = decider
        self._routes = routes
        self._in_force = in_force
        self.listeners: list[Listener] = []
        self.rechecks = Queue(database, "rechecks")
        decider.reviews.listeners.append(self._on_resolved)

    async def decide(self, report: Report, *, late: bool = False) -> Decision:
        """Decide a report whose inputs are new. A `late` one can only make its case urgent."""
        _, request = await self._database.read(partial(self._request, report=report))

        def record(connection: Connection, decision: Decision) -> None:
            before = cases.find_case(connection, report.route, report.ref)
            if before and late:
                cases.add_to_history(connection, before, decision, report)
                if decision.action == URGENT != before.action:
                    case = cases.with_decision(before, before.report, decision, URGENT)
                    self._save(connection, self._with_review(connection, case, decision), decision)
                return
            case = cases.with_decision(before, report, decision, decision.action)
            case = self._with_review(connection, case, decision)
            self._store(connection, case, decision, request)
            self._follow(connection, case, self._change_of(connection, case, request))

        return await self._decider.decide(request, record=record)

    async def work(self) -> None:
        """Until cancelled. One at a time, so that new reports keep most of the machine."""
        await self.rechecks.work(self._handle, concurrency=1)

    async def _handle(self, job: Job) -> None:
        if "begin" in job.payload:
            await self._database.write(
                lambda c: self._follow(c, None, closures.begin(c, job.payload["begin"]))
            )
        else:
            await self._recheck(job.payload["case"], patient=job.attempts < _PATIENT_ATTEMPTS)

    async def _recheck(self, case_id: str, *, patient: bool) -> None:
        """Decide again if the facts have changed. This never changes the set, so it settles."""
        before = await self._database.write(partial(cases.start_recheck, case_id=case_id))
        logged, request = await self._database.read(partial(self._request, report=before.report))
        facts = await self._decider.look_up(request)
        if logged and _values(facts) == _values(logged.facts):
            return
        if patient and logged and any(_lost(logged.facts.get(n), f) for n, f in facts.items()):
            raise MichibanError("a fact that was known cannot be looked up")

        def record(connection: Connection, decision: Decision) -> None:
            case = cases.get_case(connection, case_id)
            if case.decision_id != before.decision_id:
                raise MichibanError("the case got a newer decision meanwhile")
            newly_urgent = decision.action == URGENT and not (logged and logged.action == URGENT)
            if is_resolved(connection, case) and not newly_urgent:
                case = replace(case, decision_id=decision.id)
            else:
                # Publishing would add to the set, and a person has been asked already.
                held = decision.action == PUBLISH and not closures.has_closure(connection, case)
                action = case.action if held else decision.action
                case = cases.with_decision(case, case.report, decision, action)
                case = self._with_review(connection, case, decision)
            self._store(connection, case, decision, request)

        decision = await self._decider.decide(request, facts=facts, record=record)
        logger.info("%s: %s after other closures changed", before.report.ref, decision.action)

    def _request(self, connection: Connection, report: Report) -> tuple[Decision | None, Request]:
        """The case's latest decision, and the request for its next."""
        if (handling := self._routes.get(report.route)) is None:
            raise InputError(f"the settings no longer have the route '{report.route}'")
        case = cases.find_case(connection, report.route, report.ref)
        context, versions = self._in_force.context(connection, besides=case)
        # No route vouches for a report that could not be read in full.
        trusted = handling.trusted and not report.problems
        request = Request(
            profile=handling.profile,
            state=report.entity,
            caller=Caller(client=f"route:{report.route}", trusted=trusted),
            ref=report.ref,
            context=context,
            context_versions=versions,
            inputs_optional=True,
        )
        return decisions.find(connection, case.decision_id) if case else None, request

    def _store(
        self, connection: Connection, case: Case, decision: Decision, asked: Request
    ) -> None:
        entity = case.report.entity
        reopened = restriction_of(entity).status == "open"
        reach = (
            None if reopened else reach_of(entity.get("location", {}).get("value"), decision.facts)
        )
        self._save(connection, case, decision)
        cases.set_reach(connection, case, reach)
        cases.add_to_history(connection, case, decision, case.report)
        if reach and closures.current_version(connection) != asked.context_versions["closures"]:
            # The set changed during the look-up, when it could not know this reach.
            self._queue_rechecks(connection, cases.claim_recheck(connection, case))

    def _save(self, connection: Connection, case: Case, decision: Decision) -> None:
        cases.save(connection, case)
        for listener in self.listeners:
            listener(connection, case, decision)

    def _with_review(self, connection: Connection, case: Case, decision: Decision) -> Case:
        profile = self._routes[case.report.route].profile
        return with_review(connection, self._decider.reviews, case, decision, profile)

    def _on_resolved(self, connection: Connection, reviewed: Decision, review: Review) -> None:
        case = cases.case_under_review(connection, reviewed.id)
        if case is None or (latest := decisions.find(connection, case.decision_id)) is None:
            return
        handling = self._routes.get(case.report.route)
        checked = handling.profile.policy.people_check if handling else ()
        if latest.id != reviewed.id and latest.action in checked:
            # The person has answered the alarm, but has not seen what came after it.
            action = URGENT if review.final_action == URGENT else latest.action
            case = self._with_review(connection, replace(case, action=action), latest)
        else:
            case = replace(case, action=review.final_action or case.action)
            self._follow(connection, case, change_by_person(connection, case))
        self._save(connection, case, latest)
        if case.action == REJECT:
            cases.set_reach(connection, case, None)

    def _change_of(self, connection: Connection, case: Case, request: Request) -> Change:
        """What a new report does to its closure. Only a trusted one can move or end it."""
        if restriction_of(case.report.entity).status == "open":
            return closures.end(connection, case) if request.caller.trusted else Change()
        if case.action == PUBLISH or (
            request.caller.trusted and closures.has_closure(connection, case)
        ):
            return closures.put_in_force(connection, case)
        return Change()

    def _follow(self, connection: Connection, cause: Case | None, change: Change) -> None:
        if change.planned:
            closure_id, begins_at = change.planned
            job = (f"begin {closure_id}", {"begin": closure_id})
            self.rechecks.add(connection, [job], due_at=begins_at)
        for box in filter(None, map(box_of, change.geometries)):
            self._queue_rechecks(connection, cases.claim_reached(connection, box, cause))

    def _queue_rechecks(self, connection: Connection, case_ids: list[str]) -> None:
        self.rechecks.add(connection, ((case_id, {"case": case_id}) for case_id in case_ids))


def _lost(before: Fact | None, now: Fact) -> bool:
    if not isinstance(before, Known):
        return False
    if isinstance(now, Missing):
        return now.reason in (Reason.TIMEOUT, Reason.ERROR)
    return before.values.get("walk_cut_off_m") is not None and now.values["walk_cut_off_m"] is None


def _values(facts: Mapping[str, Fact]) -> dict[str, object]:
    """The facts without their sources, whose dates move on by themselves."""
    return {name: f if isinstance(f, Missing) else dict(f.values) for name, f in facts.items()}
