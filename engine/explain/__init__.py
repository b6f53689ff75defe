"""Profiles and single decisions in plain English or Japanese."""

from engine.explain.decision import explain_decision
from engine.explain.markdown import as_text
from engine.explain.profile import explain_profile

__all__ = ["as_text", "explain_decision", "explain_profile"]
