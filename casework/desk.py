"""Deciding cases around the closures in force, and again when those change."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection

from casework import cases, closures
from casework.cases import DELETED, PUBLISH, REJECT, REVIEW, URGENT, Case, Report
from casework.closures import Change, InForce
from casework.extents import box_of, reach_of
from casework.rechecks import differ, failed, lost
from casework.restriction import restriction_of
from casework.reviewing import change_by_person, is_resolved, with_review
from casework.settings import CaseSettings
from engine import clock, decisions
from engine.access import Caller
from engine.chains import newest_decision
from engine.decider import Decider, Request
from engine.decisions import Decision
from engine.errors import InputError, MichibanError
from engine.facts import Fact
from engine.profiles import Profile
from engine.queues import Job, Queue
from engine.reviews import Review, find_review
from engine.store import Database

logger = logging.getLogger(__name__)

# About a minute: a source that stumbles should not send published cases to a person.
_PATIENT_ATTEMPTS = 8
# How long a case with a failed fact waits before each further look-up; the last repeats.
RECOVERY_WAITS_S: tuple[float, ...] = (2, 5, 10, 30)

# Called in the transaction that changes a case, with the decision that explains its action.
type Listener = Callable[[Connection, Case, Decision], None]


@dataclass(frozen=True)
class Handling:
    """How the reports of one route are decided."""

    profile: Profile
    trusted: bool
    # Under whose name its decisions are logged. A chain reads only its own client's.
    client: str


class _NoNewsError(Exception):
    """Undoes a decision that would change nothing."""


class Desk:
    def __init__(
        self,
        database: Database,
        decider: Decider,
        routes: Mapping[str, Handling],
        in_force: InForce,
        settings: CaseSettings = CaseSettings(),
    ) -> None:
        self.watchers = []
        self._database = database
        self._decider = decider
        self._routes = routes
        self._in_force = in_force
        self.listeners: list[Listener] = []
        self.rechecks = Queue(database, "rechecks")
        decider.reviews.listeners.append(self._on_resolved)

    async def decide(self, report: Report) -> Decision:
        """Decide a report whose inputs are new."""
        _, request = await self._database.read(partial(self._request, report=report))

        def record(connection: Connection, decision: Decision) -> None:
            before = cases.find_case(connection, report.route, report.ref)
            action = REVIEW if report.deleted else decision.action
            case = cases.with_decision(before, report, decision, action)
            case = self._with_review(connection, case, decision)
            self._store(connection, case, decision, request)
            self._follow(connection, case, self._change_of(connection, case, request))

        return await self._decider.decide(request, record=record)

    async def assess_late(self, report: Report) -> None:
        """A report that a newer one has overtaken counts only if it makes its case urgent."""
        _, request = await self._database.read(partial(self._request, report=report))

        def record(connection: Connection, decision: Decision) -> None:
            before = cases.find_case(connection, report.route, report.ref)
            if before is None or decision.action != URGENT or before.action == URGENT:
                raise _NoNewsError
            cases.add_to_history(connection, before, decision, report)
            current = replace(before.report, historical=False)
            case = cases.with_decision(before, current, decision, URGENT)
            self._save(connection, self._with_review(connection, case, decision), decision)

        try:
            await self._decider.decide(request, record=record)
        except _NoNewsError:
            logger.info("%s: an overtaken version raises no new alarm", report.ref)

    async def adopt(self, report: Report) -> None:
        """A report that was assessed as late is the current one after all. Its decision stands."""

        def store(connection: Connection) -> None:
            decision, request = self._request(connection, report)
            before = cases.find_case(connection, report.route, report.ref)
            if before and decision:
                case = replace(before, report=report)
                self._place(connection, case, decision, request)
                self._follow(connection, case, self._change_of(connection, case, request))

        await self._database.write(store)

    async def withdraw(self, case: Case) -> None:
        """The case's entity is gone. That does not say that the road is open, so a person looks."""
        if case.report.deleted:
            return
        report = replace(case.report, problems=[*case.report.problems, DELETED], input_hash=DELETED)

        def mark(connection: Connection) -> bool:
            now = replace(cases.get_case(connection, case.id), report=report)
            review = find_review(connection, now.review_id)
            settled = now.action == REJECT or restriction_of(report.entity).status == "open"
            decision = decisions.find(connection, now.decision_id)
            if decision is None or not (settled or (review and review.status == "pending")):
                return False
            self._save(connection, now, decision)
            return True

        if not await self._database.write(mark):
            await self.decide(report)
        logger.warning("%s: the entity was deleted from the broker", report.ref)

    async def work(self) -> None:
        """Until cancelled. One at a time, so that new reports keep most of the machine."""
        await self.rechecks.work(self._handle, concurrency=1)

    async def _handle(self, job: Job) -> None:
        if "begin" in job.payload:
            await self._database.write(
                lambda c: self._follow(c, None, closures.begin(c, job.payload["begin"]))
            )
        elif "recover" in job.payload:
            await self._recover(job.payload["recover"], job.key, job.payload["round"])
        else:
            await self._recheck(job.payload["case"], patient=job.attempts < _PATIENT_ATTEMPTS)

    async def _recheck(self, case_id: str, *, patient: bool) -> None:
        """Other closures have changed: decide again if the facts have."""
        case = await self._database.write(partial(cases.start_recheck, case_id=case_id))
        logged, request = await self._database.read(partial(self._request, report=case.report))
        facts = await self._decider.look_up(request)
        if logged is None or not differ(logged.facts, facts):
            return
        if patient and lost(request.profile, logged.facts, facts):
            raise MichibanError("a fact that was known cannot be looked up")
        await self._decide_again(case, logged, request, facts)

    async def _recover(self, case_id: str, decision_id: str, round_: int) -> None:
        """A source had failed: decide again once it is back, unless a person has decided."""

        def unsettled(connection: Connection) -> Case | None:
            case = cases.get_case(connection, case_id)
            over = case.report.deleted or is_resolved(connection, case)
            return case if case.decision_id == decision_id and not over else None

        if (case := await self._database.read(unsettled)) is None:
            return
        logged, request = await self._database.read(partial(self._request, report=case.report))
        facts = await self._decider.look_up(request)
        if logged and failed(request.profile, logged.facts) - failed(request.profile, facts):
            await self._decide_again(case, logged, request, facts)
        else:
            await self._database.write(lambda c: self._plan_recovery(c, case, round_ + 1))

    async def _decide_again(
        self, before: Case, logged: Decision, request: Request, facts: Mapping[str, Fact]
    ) -> None:
        # A decision that lacked a fact is only now complete, so it may still publish.
        completes = bool(failed(request.profile, logged.facts)) and not before.report.deleted

        def record(connection: Connection, decision: Decision) -> None:
            case = cases.get_case(connection, before.id)
            if (
                case.decision_id != before.decision_id
                or case.report.deleted != before.report.deleted
            ):
                raise MichibanError("the case changed meanwhile")
            if is_resolved(connection, case) and not decision.action == URGENT != logged.action:
                self._store(connection, replace(case, decision_id=decision.id), decision, request)
                return
            # Otherwise deciding again adds nothing to the set of closures, so that it settles.
            may_publish = completes or closures.has_closure(connection, case)
            action = decision.action if may_publish or decision.action != PUBLISH else case.action
            case = cases.with_decision(case, case.report, decision, action)
            case = self._with_review(connection, case, decision)
            self._store(connection, case, decision, request)
            if completes:
                self._follow(connection, case, self._change_of(connection, case, request))

        decision = await self._decider.decide(request, facts=facts, record=record)
        logger.info("%s: %s, since its facts changed", before.report.ref, decision.action)

    def _plan_recovery(self, connection: Connection, case: Case, round_: int) -> None:
        wait = timedelta(seconds=RECOVERY_WAITS_S[min(round_, len(RECOVERY_WAITS_S) - 1)])
        job = (case.decision_id, {"recover": case.id, "round": round_})
        self.rechecks.add(connection, [job], due_at=clock.now() + wait)

    def _request(self, connection: Connection, report: Report) -> tuple[Decision | None, Request]:
        """The case's latest decision, and the request for its next."""
        if (handling := self._routes.get(report.route)) is None:
            raise InputError(f"the settings no longer have the route '{report.route}'")
        case = cases.find_case(connection, report.route, report.ref)
        context, versions = self._in_force.context(connection, besides=case)
        # No route vouches for a report that could not be read in full.
        trusted = handling.trusted and not report.problems
        earlier = {
            each.name: found
            for each in handling.profile.requires
            if (found := newest_decision(connection, each.profile, report.ref, handling.client))
        }
        request = Request(
            decisions=earlier,
            profile=handling.profile,
            state=report.entity,
            caller=Caller(client=handling.client, trusted=trusted),
            ref=report.ref,
            context=context,
            context_versions=versions,
            inputs_optional=True,
        )
        return decisions.find(connection, case.decision_id) if case else None, request

    def _store(
        self, connection: Connection, case: Case, decision: Decision, asked: Request
    ) -> None:
        self._place(connection, case, decision, asked)
        cases.add_to_history(connection, case, decision, case.report)

    def _place(
        self, connection: Connection, case: Case, decision: Decision, asked: Request
    ) -> None:
        """Save the case, and arrange for it to be looked at again when its facts may change."""
        entity = case.report.entity
        reopened = restriction_of(entity).status == "open"
        reach = (
            None if reopened else reach_of(entity.get("location", {}).get("value"), decision.facts)
        )
        self._save(connection, case, decision)
        cases.set_reach(connection, case, reach)
        if failed(asked.profile, decision.facts):
            self._plan_recovery(connection, case, 0)
        if reach and closures.current_version(connection) != decision.versions["closures"]:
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
