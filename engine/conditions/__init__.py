"""The condition language of rules: text, to a typed tree, to a compiled evaluator."""

from engine.conditions.compiler import EarlierDecision, FirstTrue, compile_conditions
from engine.conditions.parser import parse_condition
from engine.conditions.scope import Scope, UnreadableNameError, decision_scope, profile_scope
from engine.conditions.tree import (
    And,
    Comparison,
    Condition,
    ConditionError,
    Constant,
    Not,
    Or,
    Reference,
)

__all__ = [
    "And",
    "Comparison",
    "Condition",
    "ConditionError",
    "Constant",
    "EarlierDecision",
    "FirstTrue",
    "Not",
    "Or",
    "Reference",
    "Scope",
    "UnreadableNameError",
    "compile_conditions",
    "decision_scope",
    "parse_condition",
    "profile_scope",
]
