"""The safety proof: no case passes without a person on a gap, or on a model's word alone."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from engine.errors import InputError
from engine.profiles import Profile
from engine.proof.results import Failure, Proof, RuleWarning

__all__ = ["Failure", "Proof", "RuleWarning", "prove", "require_safe"]

TIME_LIMIT_S = 20.0


def prove(
    profile: Profile,
    required: Mapping[str, Profile],
    *,
    with_needs: bool = True,
    time_limit_s: float = TIME_LIMIT_S,
) -> Proof:
    """`required` has by id the profiles that `profile` requires, directly or through others."""
    if not (profile.policy.rules or profile.policy.passes):
        return Proof()
    # Commands that prove nothing should not pay for loading the solver.
    from engine.proof.prover import examine

    proof = examine(profile, required, with_needs=with_needs, time_limit_s=time_limit_s)
    return replace(proof, warnings=(*proof.warnings, *_unaccounted(profile)))


def _unaccounted(profile: Profile) -> Iterator[RuleWarning]:
    """An action that is in neither list escapes both the proof and people."""
    policy = profile.policy
    for index, action in (
        *enumerate(r.action for r in policy.rules),
        (len(policy.rules), policy.default),
    ):
        if policy.passes and action not in (*policy.passes, *policy.people_check):
            message = f"the action '{action}' is in neither `passes` nor `people_check`"
            yield RuleWarning(rule=index, message=f"{message}, so nothing checks it")


def require_safe(profiles: Mapping[str, Profile]) -> list[str]:
    """The warnings about a set of profiles. Raises InputError unless all of them are safe."""
    proofs = {name: prove(each, profiles, with_needs=False) for name, each in profiles.items()}
    failures = [
        f"the profile '{name}' fails the safety proof: {failure}"
        for name, proof in proofs.items()
        for failure in proof.failures
    ]
    if failures:
        raise InputError("\n".join(failures))
    return [f"{name}: {each.message}" for name, proof in proofs.items() for each in proof.warnings]
