"""Checking an installation, whether or not its service runs."""

from michiban.doctor.examination import examine

__all__ = ["examine"]
