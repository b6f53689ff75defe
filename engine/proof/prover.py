"""The questions that the proof puts to the solver."""

from collections.abc import Iterator, Mapping

import z3

from engine.profiles import Profile
from engine.proof.counterexample import counterexample
from engine.proof.needs import needs_of
from engine.proof.results import Failure, Proof, RuleWarning
from engine.proof.solver import Logic, Solver, Term, UndecidedError, with_logic
from engine.proof.world import World

_MAX_WARNINGS = 100


def examine(
    profile: Profile, required: Mapping[str, Profile], *, with_needs: bool, time_limit_s: float
) -> Proof:
    return with_logic(time_limit_s, lambda logic: _examine(profile, required, logic, with_needs))


def _examine(
    profile: Profile, required: Mapping[str, Profile], logic: Logic, with_needs: bool
) -> Proof:
    guarded = bool(profile.policy.passes)
    failures: list[Failure] = []
    warnings: list[RuleWarning] = []
    needs: tuple[str, ...] = ()
    try:
        world = World(profile, required, logic, unattended=False)
        if guarded:
            failures.extend(_gaps(world))
            failures.extend(_answers_alone(World(profile, required, logic, unattended=True)))
        warnings.extend(_idle_rules(world))
        if guarded and with_needs and not failures:
            needs = _needs(world)
    except UndecidedError as error:
        if guarded:
            message = f"{error}, so the policy is not proved safe: use fewer or simpler rules"
            failures.append(Failure(kind="undecided", message=message))
        else:
            warnings.append(RuleWarning(0, f"{error} while looking for rules that never fire"))
    return Proof(failures=tuple(failures), warnings=tuple(warnings), needs=needs)


def _needs(world: World) -> tuple[str, ...]:
    if not Solver(world.logic, world.answer_laws, world.fact_laws).allows(world.passes):
        return ("no case can pass",)
    return needs_of(world) or ("a rule's comparison of a fact with an answer",)


def _gaps(world: World) -> Iterator[Failure]:
    solver = Solver(world.logic, world.answer_laws, world.fact_laws, world.passes)
    for name, missing in _unexcused(world):
        if solver.allows(missing):
            yield counterexample(world, "missing_fact", f"while {name} is missing", missing)
    silent = ~world.root.answered
    if solver.allows(silent):
        yield counterexample(world, "without_model", "with every answer unknown", silent)


def _unexcused(world: World) -> Iterator[tuple[str, Term]]:
    """Each fact that rules read, and that it is missing for a reason its profile does not list."""
    holders = {"": (world.root, world.logic.true)}
    holders |= {f"decisions.{name}.": each for name, each in world.root.given.items()}
    for prefix, (decision, given) in holders.items():
        for name, fact in decision.facts.items():
            accepted = sorted(decision.profile.policy.may_be_missing.get(name, ()))
            excused = fact.reason.known & world.texts.among(fact.reason.term, accepted)
            yield f"{prefix}facts.{name}", given & fact.missing & ~excused


def _answers_alone(world: World) -> Iterator[Failure]:
    known = world.logic.all_of(~fact.missing for fact in world.facts)
    stopped = ~(world.answer_laws & world.passes)
    always_stopped = z3.ForAll(world.chosen, stopped) if world.chosen else stopped
    if not Solver(world.logic, world.fact_laws, known, always_stopped, quantified=True).allows():
        how = "on answers alone, and no known values of facts can stop a fooled model"
        yield counterexample(world, "answers_alone", how, known)


def _idle_rules(world: World) -> Iterator[RuleWarning]:
    laws = (world.answer_laws, world.fact_laws)
    alone, in_turn = Solver(world.logic, *laws), Solver(world.logic, *laws)
    count = 0
    for index, holds in enumerate(world.rules):
        if count < _MAX_WARNINGS and not in_turn.allows(holds):
            count += 1
            shadowed = alone.allows(holds)
            why = "earlier rules take all of its cases" if shadowed else "it is never true"
            yield RuleWarning(index, f"rule {index} can never fire: {why}")
        in_turn.add(~holds)
