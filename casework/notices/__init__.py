"""Notices: drafted from a case, guarded, delivered, and corrected when they turn out wrong."""
