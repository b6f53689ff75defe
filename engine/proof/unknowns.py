"""One answer or fact as solver variables, with the values that it can really take."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import z3

from engine.conditions import Reference
from engine.profiles import FactSpec
from engine.proof.ranges import range_of
from engine.proof.solver import Logic, Solution, Term, fraction, truth
from engine.questions import Question, options_of


@dataclass(frozen=True)
class Value:
    """`term` means something only where `known` holds."""

    known: Term
    term: Term


class Texts:
    """Texts as numbers. Rules only test them for equality, so nothing is lost."""

    def __init__(self, logic: Logic) -> None:
        self._logic = logic
        self.codes: dict[str, int] = {}

    def code(self, text: str) -> Term:
        return self._logic.number(self.codes.setdefault(text, len(self.codes)))

    def among(self, term: Term, texts: Iterable[str]) -> Term:
        return self._logic.any_of(term == self.code(text) for text in texts)

    def read(self, solution: Solution, term: Term) -> str:
        code = fraction(solution, term)
        text = next((text for text, own in self.codes.items() if own == code), None)
        if text is None:
            text = f"other text {code}"
            while text in self.codes:
                text += "'"
        return text


class AnswerUnknowns:
    """Mirrors `engine.answers`."""

    def __init__(self, question: Question, known: Term, logic: Logic, texts: Texts) -> None:
        self.known = known
        self._shares = {option: logic.real() for option in options_of(question)}
        if question.type == "noul":
            yes = logic.real()
            value = yes >= logic.number(0.5)
            self._fields = {"yes": yes, "value": value, "p": z3.If(value, yes, 1 - yes)}
            self.decimals = self.variables = [yes]
            self.laws = [yes >= 0, yes <= 1]
            return
        value, p = logic.real(), logic.real()
        self._fields = {"value": value, "p": p}
        self.decimals = list(self._shares.values())
        self.variables = [value, p, *self.decimals]
        self.laws = [z3.Sum(self.decimals) == 1]
        winners, earlier_lose = [], logic.true
        for option, share in self._shares.items():
            code = texts.code(option) if question.type == "choice" else int(option)
            winners.append(z3.And(value == code, share == p, earlier_lose))
            earlier_lose = z3.And(earlier_lose, share < p)
            self.laws += [share >= 0, share <= p]
        self.laws.append(logic.any_of(winners))
        if question.type == "score":
            self._fields["score"] = z3.Sum([i * share for i, share in enumerate(self.decimals)])

    def read(self, reference: Reference) -> Value:
        option = reference.option
        term = self._fields[reference.field] if option is None else self._shares[option]
        return Value(self.known, term)

    def shorthand(self, solution: Solution) -> Any:
        if not self._shares:
            return _plain(fraction(solution, self._fields["yes"]))
        shares = {option: fraction(solution, share) for option, share in self._shares.items()}
        return {option: _plain(share) for option, share in shares.items() if share}


class FactUnknowns:
    def __init__(self, spec: FactSpec, logic: Logic, texts: Texts, *, logged: bool) -> None:
        """A `logged` fact may come from a version that lacked it, or one of its fields."""
        self._declared, self._logic, self._texts = spec.declared, logic, texts
        self.range = range_of(spec)
        self.missing = logic.flag()
        self.reason = Value(logic.flag() if logged else logic.true, logic.real())
        self._fields = {name: self._field(name) for name in self._declared.fields}
        self._kept = {name: logic.flag() if logged else logic.true for name in self._fields}
        self._read = set(self._declared.negative)
        self.decimals = [self._fields[n].term for n in self._of_kind("number")]

    def _of_kind(self, kind: str) -> list[str]:
        return [name for name, own in self._declared.fields.items() if own == kind]

    def _field(self, name: str) -> Value:
        logic = self._logic
        known = logic.flag() if name in self._declared.nullable else logic.true
        if self._declared.fields[name] == "boolean":
            return Value(known, logic.flag())
        return Value(known, logic.whole() if name in self.range.counts else logic.real())

    def laws(self) -> list[Term]:
        """Call it once every text of the rules has its code."""
        logic, fields, limits = self._logic, self._fields, self.range
        laws = [self._texts.among(self.reason.term, limits.reasons)]
        laws += [v.term >= 0 for n, v in fields.items() if n in (*limits.amounts, *limits.counts)]
        laws += [fields[n].term <= most for n, most in limits.at_most.items() if n in fields]
        for flag, negative in self._declared.negative.items():
            implied = logic.all_of(self._is(n, v) for n, v in negative.items() if n in fields)
            found = logic.all_of(
                z3.And(fields[name].known, fields[name].term >= least)
                for name, least in limits.positive.items()
                if name in fields
            )
            laws.append(z3.If(self._is(flag, False), implied, found))
        if limits.max_characters is not None:
            long = [text for text in self._texts.codes if len(text) > limits.max_characters]
            laws += [~self._texts.among(fields[n].term, long) for n in self._of_kind("string")]
        return laws

    def _is(self, name: str, value: Any) -> Term:
        field = self._fields[name]
        if value is None:
            return ~field.known
        return z3.And(field.known, field.term == constant(value, self._logic, self._texts))

    def read(self, reference: Reference) -> Value:
        if reference.field == "missing":
            return Value(self._logic.true, self.missing)
        if reference.field == "reason":
            return Value(z3.And(self.missing, self.reason.known), self.reason.term)
        self._read.add(reference.field)
        return self._value(reference.field)

    def _value(self, name: str) -> Value:
        field = self._fields[name]
        return Value(z3.And(~self.missing, field.known, self._kept[name]), field.term)

    def filled(self) -> list[Term]:
        """For each field, that it has a value."""
        return [self._value(name).known for name in self._fields if name in self._read]

    def shorthand(self, solution: Solution) -> dict[str, Any] | None:
        """None for a fact that the case leaves out."""
        if not truth(solution, self.missing):
            return {n: self._shown(n, solution) for n in self._fields if n in self._read}
        if truth(solution, self.reason.known):
            return {"missing": str(self._texts.read(solution, self.reason.term))}
        return None

    def _shown(self, name: str, solution: Solution) -> Any:
        value, kind = self._value(name), self._declared.fields[name]
        if not truth(solution, value.known):
            return None
        if kind == "string":
            return str(self._texts.read(solution, value.term))
        if kind == "boolean":
            return truth(solution, value.term)
        return _plain(fraction(solution, value.term))


def constant(value: bool | float | str, logic: Logic, texts: Texts) -> Term:
    if isinstance(value, bool):
        return logic.true if value else logic.false
    return texts.code(value) if isinstance(value, str) else logic.number(value)


def _plain(number: Fraction) -> float:
    # Beyond 2**53 a float has no fraction left, and may overflow.
    return int(number) if number.denominator == 1 or abs(number) > 2**53 else float(number)
