"""The send guard: a draft may say only what its sources say."""

from casework.guard.verdict import UNCHECKED, Claim, Verdict, check

__all__ = ["UNCHECKED", "Claim", "Verdict", "check"]
