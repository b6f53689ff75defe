"""Reports, the cases made of them, and how a case is stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, bindparam, exists, select

from casework.tables import case_decisions, cases
from engine.log import Decision

URGENT = "urgent"

_BY_REF = cases.select().where(cases.c.route == bindparam("route"), cases.c.ref == bindparam("ref"))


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


@dataclass(frozen=True, kw_only=True)
class Case:
    id: str
    report: Report
    # The action in force, which can be stricter than that of the latest decision.
    action: str
    decision_id: str
    created_at: datetime


def find_case(connection: Connection, route: str, ref: str) -> Case | None:
    row = connection.execute(_BY_REF, {"route": route, "ref": ref}).first()
    if row is None:
        return None
    report = Report(
        route=route,
        ref=ref,
        entity=row.report,
        input_hash=row.input_hash,
        problems=row.problems,
        as_of=row.as_of,
    )
    return Case(
        id=row.id,
        report=report,
        action=row.action,
        decision_id=row.decision_id,
        created_at=row.created_at,
    )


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


def record_decision(
    connection: Connection, report: Report, decision: Decision, *, late: bool = False
) -> Case | None:
    """Open or update the report's case. None when the case stays as it was.

    A `late` report, which a newer one has overtaken, can only make the case urgent.
    """
    before = find_case(connection, report.route, report.ref)
    entry = {"decision_id": decision.id, "input_hash": report.input_hash}
    if late and before:
        if decision.action != URGENT or before.action == URGENT:
            connection.execute(case_decisions.insert(), entry | {"case_id": before.id})
            return None
        report = before.report
    case = Case(
        id=before.id if before else str(uuid4()),
        report=report,
        # Only a person lowers urgency.
        action=URGENT if before and before.action == URGENT else decision.action,
        decision_id=decision.id,
        created_at=before.created_at if before else decision.created_at,
    )
    row = {
        "id": case.id,
        "route": report.route,
        "ref": report.ref,
        "report": report.entity,
        "input_hash": report.input_hash,
        "problems": report.problems,
        "as_of": report.as_of,
        "action": case.action,
        "decision_id": case.decision_id,
        "created_at": case.created_at,
    }
    save = cases.update().where(cases.c.id == case.id) if before else cases.insert()
    connection.execute(save, row)
    connection.execute(case_decisions.insert(), entry | {"case_id": case.id})
    return case


def record_repeat(connection: Connection, case: Case, as_of: datetime) -> None:
    """Note that the source still held the case's inputs at `as_of`."""
    connection.execute(cases.update().where(cases.c.id == case.id), {"as_of": as_of})
