"""The result Property that is written back to a report's entity."""

import re
from collections.abc import Iterator
from typing import Any

from casework.cases import Case
from engine.clock import format_time
from engine.decisions import Decision
from engine.errors import InputError
from engine.facts import Known
from engine.profiles import Profile
from engine.reviews import Review

# Members of any NGSI-LD attribute, then the sub-attributes that every result may have.
_RESERVED = (
    *("id", "type", "value", "object", "observedAt", "unitCode", "datasetId", "instanceId"),
    *("createdAt", "modifiedAt", "deletedAt", "previousValue", "languageMap", "location"),
    *("decision", "decisionId", "decidedAction", "profile", "profileVersion", "policyRule"),
    *("model", "inputHash", "reportProblem", "reviewStatus", "finalAction", "reviewedAt"),
    "reviewId",
)


class ResultFormat:
    """Flat sub-Properties, because Orion-LD stores one level and refuses nulls."""

    def __init__(self, profile: Profile) -> None:
        self._fields = {fact.name: list(fact.declared.fields) for fact in profile.facts}
        owners = dict.fromkeys(_RESERVED, "the result itself")
        for name, owner in self._names(profile):
            if owners.setdefault(name, owner) != owner:
                raise InputError(
                    f"the profile '{profile.id}' cannot be written to a broker: {owner} and "
                    f"{owners[name]} both need the name '{name}'. Rename {owner}"
                )

    def _names(self, profile: Profile) -> Iterator[tuple[str, str]]:
        for question in profile.questions:
            for name in (question.name, f"{question.name}Probability"):
                yield name, f"the question '{question.name}'"
        for fact, fields in self._fields.items():
            for field in (*fields, "missing", "missing_detail"):
                yield _camel(fact, field), f"the fact '{fact}'"

    def render(self, case: Case, decision: Decision, review: Review | None) -> dict[str, Any]:
        values: dict[str, Any] = {
            "decisionId": decision.id,
            "decidedAction": decision.action if decision.action != case.action else None,
            "profile": decision.profile,
            "profileVersion": decision.profile_version,
            "policyRule": "default" if decision.rule is None else str(decision.rule),
            "model": decision.model,
            "inputHash": case.report.input_hash,
            "reportProblem": " ".join(case.report.problems),
        }
        if review:
            values["reviewStatus"], values["finalAction"] = review.status, review.final_action
            values["reviewId"] = case.review_id
            values["reviewedAt"] = review.resolved_at and format_time(review.resolved_at)
        for name, answer in decision.answers.items():
            values |= {name: answer.value, f"{name}Probability": round(answer.p, 6)}
        for name, final in ((review and review.final_answers) or {}).items():
            if final["source"] == "human":
                values |= {name: final["value"], f"{name}Probability": 1}
        for name, fact in decision.facts.items():
            if isinstance(fact, Known):
                values |= {_camel(name, f): fact.values.get(f) for f in self._fields[name]}
            else:
                values[_camel(name, "missing")] = fact.reason.value
                values[_camel(name, "missing_detail")] = fact.detail
        resolved_at = review.resolved_at if review else None
        return {
            "type": "Property",
            "value": case.action,
            "observedAt": format_time(max(decision.created_at, resolved_at or decision.created_at)),
            "decision": {"type": "Relationship", "object": f"urn:ngsi-ld:Decision:{decision.id}"},
            **{
                name: {"type": "Property", "value": value}
                for name, value in values.items()
                if value not in (None, "", "urn:ngsi-ld:null")
            },
        }


def _camel(fact: str, field: str) -> str:
    """`flood_near` and `depth_max_m` give `floodNearDepthMaxM`."""
    return re.sub(r"[_.-]+(.)", lambda match: match[1].upper(), f"{fact}_{field}")
