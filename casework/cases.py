"""Reports, the cases made of them, and how a case is stored."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, Row, bindparam, exists, select

from casework.extents import Box
from casework.tables import case_decisions, cases
from engine.decisions import Decision

URGENT = "urgent"
PUBLISH = "publish"
REVIEW = "review"
REJECT = "reject"
# Among a report's problems: its entity is gone from the broker.
DELETED = "entity_deleted"

_BY_REF = cases.select().where(cases.c.route == bindparam("route"), cases.c.ref == bindparam("ref"))
_UPDATE = cases.update().where(cases.c.id == bindparam("case"))
_CLAIM = (
    cases.update().where(~cases.c.recheck_queued).values(recheck_queued=True).returning(cases.c.id)
)


@dataclass(frozen=True, kw_only=True)
class Report:
    """What a source says about one blockage."""

    route: str
    ref: str
    # A normalized NGSI-LD entity, which is what the profile reads.
    entity: Mapping[str, Any]
    input_hash: str
    # Short codes for what could not be read in full, such as `text_too_long`.
    problems: Sequence[str] = ()
    # When the source held these inputs, by its own clock.
    as_of: datetime | None = None
    # It was read from the source, whose notifications may not have come this far yet.
    ahead: bool = False
    # It was in the broker before Michiban first connected, so it raises no alert.
    historical: bool = False

    @property
    def deleted(self) -> bool:
        return DELETED in self.problems


@dataclass(frozen=True, kw_only=True)
class Case:
    id: str
    report: Report
    # The action in force, which can be stricter than that of the latest decision.
    action: str
    decision_id: str
    # The decision whose review is pending for the case, or gave it its action.
    review_id: str | None = None
    created_at: datetime


def with_decision(before: Case | None, report: Report, decision: Decision, action: str) -> Case:
    """The report's case after a decision. Only a person lowers urgency."""
    return Case(
        id=before.id if before else str(uuid4()),
        report=report,
        action=URGENT if before and before.action == URGENT else action,
        decision_id=decision.id,
        review_id=before.review_id if before else None,
        created_at=before.created_at if before else decision.created_at,
    )


def find_case(connection: Connection, route: str, ref: str) -> Case | None:
    row = connection.execute(_BY_REF, {"route": route, "ref": ref}).first()
    return None if row is None else _case(row)


def find_cases(connection: Connection, route: str, refs: Collection[str]) -> dict[str, Case]:
    rows = connection.execute(cases.select().where(cases.c.route == route, cases.c.ref.in_(refs)))
    return {row.ref: _case(row) for row in rows}


def get_case(connection: Connection, case_id: str) -> Case:
    return _case(connection.execute(cases.select().where(cases.c.id == case_id)).one())


def case_under_review(connection: Connection, decision_id: str) -> Case | None:
    row = connection.execute(cases.select().where(cases.c.review_id == decision_id)).first()
    return None if row is None else _case(row)


def _case(row: Row[Any]) -> Case:
    report = Report(
        route=row.route,
        ref=row.ref,
        entity=row.report,
        input_hash=row.input_hash,
        problems=row.problems,
        as_of=row.as_of,
        ahead=row.ahead,
        historical=row.historical,
    )
    return Case(
        id=row.id,
        report=report,
        action=row.action,
        decision_id=row.decision_id,
        review_id=row.review_id,
        created_at=row.created_at,
    )


def save(connection: Connection, case: Case) -> None:
    report = case.report
    row = {
        "route": report.route,
        "ref": report.ref,
        "report": report.entity,
        "input_hash": report.input_hash,
        "problems": report.problems,
        "as_of": report.as_of,
        "ahead": report.ahead,
        "historical": report.historical,
        "action": case.action,
        "decision_id": case.decision_id,
        "review_id": case.review_id,
    }
    if not connection.execute(_UPDATE, row | {"case": case.id}).rowcount:
        new = {"id": case.id, "created_at": case.created_at, "recheck_queued": False}
        connection.execute(cases.insert(), row | new)


def record_repeat(connection: Connection, case: Case, as_of: datetime | None, ahead: bool) -> None:
    """Note that the source still held the case's inputs at `as_of`."""
    connection.execute(_UPDATE, {"case": case.id, "as_of": as_of, "ahead": ahead})


def rests_on(connection: Connection, case: Case, report: Report) -> bool:
    """Whether the case's decision is the one made for this report's inputs."""
    c = case_decisions.c
    same = (
        c.case_id == case.id,
        c.decision_id == case.decision_id,
        c.input_hash == report.input_hash,
    )
    return bool(connection.scalar(select(exists().where(*same))))


def add_to_history(connection: Connection, case: Case, decision: Decision, report: Report) -> None:
    row = {"case_id": case.id, "decision_id": decision.id, "input_hash": report.input_hash}
    connection.execute(case_decisions.insert(), row)


def decision_ids(connection: Connection, case: Case) -> list[str]:
    """The case's decisions, oldest first."""
    query = select(case_decisions.c.decision_id).where(case_decisions.c.case_id == case.id)
    return list(connection.scalars(query.order_by(case_decisions.c.seq)))


def was_decided(connection: Connection, case: Case, report: Report) -> bool:
    """Whether the case has ever been decided with this report's inputs."""
    same = (case_decisions.c.case_id == case.id) & (
        case_decisions.c.input_hash == report.input_hash
    )
    return bool(connection.scalar(select(exists().where(same))))


def set_reach(connection: Connection, case: Case, reach: Box | None) -> None:
    sides = reach._asdict() if reach else dict.fromkeys(Box._fields)
    connection.execute(_UPDATE, sides | {"case": case.id})


def claim_reached(connection: Connection, box: Box, besides: Case | None) -> list[str]:
    """Mark the cases whose reach meets `box` for a recheck. Gives those not marked before."""
    c = cases.c
    meets = (c.west <= box.east, c.east >= box.west, c.south <= box.north, c.north >= box.south)
    return list(connection.scalars(_CLAIM.where(*meets, c.id != (besides.id if besides else ""))))


def claim_recheck(connection: Connection, case: Case) -> list[str]:
    return list(connection.scalars(_CLAIM.where(cases.c.id == case.id)))


def start_recheck(connection: Connection, case_id: str) -> Case:
    """From here on, a change of the closures asks for another recheck."""
    connection.execute(_UPDATE, {"case": case_id, "recheck_queued": False})
    return get_case(connection, case_id)
