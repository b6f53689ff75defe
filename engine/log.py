"""Decisions, and the log that holds them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from engine.answers import Answer
from engine.facts import Fact, fact_from_json
from engine.tables import decisions


@dataclass(frozen=True, kw_only=True)
class Decision:
    """One logged run of a profile. `rule` counts from 0, and is None for the default."""

    id: str
    created_at: datetime
    client: str
    ref: str | None
    profile: str
    profile_version: int
    model: str
    answers: Mapping[str, Answer]
    facts: Mapping[str, Fact]
    rule: int | None
    action: str
    versions: Mapping[str, Any]

    def evidence_json(self) -> dict[str, Any]:
        return {
            "answers": {name: answer.to_json() for name, answer in self.answers.items()},
            "facts": {name: fact.to_json() for name, fact in self.facts.items()},
        }


def append(connection: Connection, decision: Decision) -> None:
    connection.execute(decisions.insert(), vars(decision) | decision.evidence_json())


def find(connection: Connection, decision_id: str) -> Decision | None:
    row = connection.execute(decisions.select().where(decisions.c.id == decision_id)).first()
    if row is None:
        return None
    values = row._asdict()
    del values["seq"]
    values["answers"] = {name: Answer(**answer) for name, answer in row.answers.items()}
    values["facts"] = {name: fact_from_json(fact) for name, fact in row.facts.items()}
    return Decision(**values)
