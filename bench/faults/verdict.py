"""The promises, checked on the database and the broker without the connector's own code."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import psycopg

from bench.faults.script import Entity, says_trapped

TWICE = "decided twice"
_INPUTS = ("description", "restrictionStatus", "location")


@dataclass(frozen=True, kw_only=True)
class Case:
    report: Entity
    action: str
    decision_id: str
    input_hash: str


@dataclass(frozen=True, kw_only=True)
class Decision:
    id: str
    ref: str
    # None when the decision is logged, but filed under no case.
    input_hash: str | None
    facts: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    # Each by the entity's id. `written` is what the producer wrote last.
    written: Mapping[str, Entity]
    entities: Mapping[str, Entity]
    cases: Mapping[str, Case]
    acknowledged_trapped: Collection[str]
    # Oldest first.
    decisions: Sequence[Decision]


def _snapshot(state: Path, url: str | None) -> Any:
    """A connection that sees one moment, while the service goes on."""
    if url:
        server = psycopg.connect(url)
        server.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        return server
    file = sqlite3.connect(f"{(state / 'michiban.db').as_uri()}?mode=ro", uri=True)
    file.execute("BEGIN")
    return file


def read_state(state: Path, url: str | None) -> tuple[dict[str, Case], list[Decision]]:
    with closing(_snapshot(state, url)) as db:
        cases = {
            ref: Case(report=json.loads(report), action=action, decision_id=last, input_hash=inputs)
            for ref, report, action, last, inputs in db.execute(
                "SELECT ref, CAST(report AS TEXT), action, decision_id, input_hash FROM cases"
            )
        }
        filed = dict(db.execute("SELECT decision_id, input_hash FROM case_decisions"))
        rows = db.execute("SELECT id, ref, CAST(facts AS TEXT) FROM decisions ORDER BY seq")
        return cases, [
            Decision(id=id_, ref=ref, input_hash=filed.get(id_), facts=json.loads(facts))
            for id_, ref, facts in rows
        ]


def judge(outcome: Outcome) -> dict[str, list[str]]:
    """What breaks each promise."""
    return {
        "lost": list(_lost(outcome)),
        "trapped but not urgent": list(_not_urgent(outcome)),
        TWICE: list(_decided_twice(outcome.decisions)),
        "not showing the action in force": list(_not_shown(outcome)),
    }


def _inputs(entity: Entity) -> list[Any]:
    return [entity.get(name, {}).get("value") for name in _INPUTS]


def _lost(outcome: Outcome) -> Iterator[str]:
    decided = {(decision.ref, decision.input_hash) for decision in outcome.decisions}
    for ref, written in outcome.written.items():
        if _inputs(outcome.entities.get(ref, {})) != _inputs(written):
            yield f"{ref}: the broker does not hold what was written last"
        elif (case := outcome.cases.get(ref)) is None:
            yield f"{ref} has no case"
        elif _inputs(case.report) != _inputs(written):
            yield f"{ref}: its case has {_inputs(case.report)}, not {_inputs(written)}"
        elif (ref, case.input_hash) not in decided:
            yield f"{ref}: its last inputs were never decided"


def _not_urgent(outcome: Outcome) -> Iterator[str]:
    still = {ref for ref, entity in outcome.written.items() if says_trapped(entity)}
    for ref in sorted(still.union(outcome.acknowledged_trapped)):
        if (case := outcome.cases.get(ref)) is None or case.action != "urgent":
            yield f"{ref} is {case.action if case else 'without a case'}"


def _decided_twice(decisions: Sequence[Decision]) -> Iterator[str]:
    by_inputs = defaultdict(list)
    for decision in decisions:
        if decision.input_hash is None:
            yield f"{decision.ref}: {decision.id} is logged beside its case"
        by_inputs[decision.ref, decision.input_hash].append(decision)
    for same in by_inputs.values():
        # Facts may change and change back, as another closure comes and goes.
        for first, second in pairwise(same):
            if _values(first) == _values(second):
                yield f"{first.ref}: {first.id} and {second.id}"


def _values(decision: Decision) -> dict[str, Any]:
    return {name: fact.get("values", fact) for name, fact in decision.facts.items()}


def _not_shown(outcome: Outcome) -> Iterator[str]:
    for ref, entity in outcome.entities.items():
        result, case = entity.get("triage", {}), outcome.cases.get(ref)
        shown = result.get("value"), result.get("decisionId", {}).get("value")
        in_force = case and (case.action, case.decision_id)
        if shown != in_force:
            yield f"{ref} shows {shown}, not {in_force}"
