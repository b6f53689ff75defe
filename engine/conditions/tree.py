"""A checked condition. Every reference in it exists, and every comparison is of one kind."""

import operator as op
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from engine.errors import InputError
from engine.facts import Kind

type Operator = Literal["==", "!=", "<", "<=", ">", ">="]

# They compare values, and the solver's terms too.
COMPARE: dict[Operator, Callable[[Any, Any], Any]] = {
    "==": op.eq,
    "!=": op.ne,
    "<": op.lt,
    "<=": op.le,
    ">": op.gt,
    ">=": op.ge,
}
OPPOSITES: dict[Operator, Operator] = {
    "==": "!=",
    "!=": "==",
    "<": ">=",
    ">=": "<",
    ">": "<=",
    "<=": ">",
}


class ConditionError(InputError):
    """A condition cannot be read, or does not fit its profile."""

    def __init__(self, message: str, fix: str | None = None) -> None:
        super().__init__(f"{message} ({fix})" if fix else message)
        self.message, self.fix = message, fix


@dataclass(frozen=True)
class Constant:
    value: bool | int | float | str
    kind: Kind

    def __str__(self) -> str:
        if isinstance(self.value, str):
            return "'" + self.value.replace("\\", "\\\\").replace("'", "\\'") + "'"
        if isinstance(self.value, bool):
            return str(self.value).lower()
        return f"{Decimal(repr(self.value)):f}"


@dataclass(frozen=True, kw_only=True)
class Reference:
    """A field of an answer, a fact or an earlier decision."""

    source: Literal["answer", "fact", "decision"]
    name: str
    field: str
    kind: Kind
    # The option or level, when the field is `probabilities`.
    option: str | None = None
    # The earlier decision that holds the answer or fact; None for the profile's own.
    within: str | None = None
    # Every value that a string can take, where these are known.
    choices: tuple[str, ...] | None = None

    def __str__(self) -> str:
        answers = "answers." if self.within else ""
        group = {"answer": answers, "fact": "facts.", "decision": "decisions."}[self.source]
        holder = f"decisions.{self.within}." if self.within else ""
        option = f".{self.option}" if self.option else ""
        return f"{holder}{group}{self.name}.{self.field}{option}"


type Operand = Constant | Reference


@dataclass(frozen=True)
class Comparison:
    left: Operand
    operator: Operator
    right: Operand

    def __str__(self) -> str:
        return f"{self.left} {self.operator} {self.right}"


def opposite(comparison: Comparison) -> Comparison:
    """The comparison that is true where this one is false, and unknown where it is unknown."""
    left, operator, right = comparison.left, comparison.operator, comparison.right
    if isinstance(right, Constant) and right.kind == "boolean":
        return Comparison(left, operator, Constant(not right.value, "boolean"))
    return Comparison(left, OPPOSITES[operator], right)


@dataclass(frozen=True)
class Not:
    operand: "Condition"


@dataclass(frozen=True)
class And:
    operands: tuple["Condition", ...]


@dataclass(frozen=True)
class Or:
    operands: tuple["Condition", ...]


type Condition = Comparison | Not | And | Or
