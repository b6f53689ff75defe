"""The send guard: a draft may say only what its sources say."""

from casework.guard.verdict import Claim, Verdict, check

__all__ = ["Claim", "Verdict", "check"]
