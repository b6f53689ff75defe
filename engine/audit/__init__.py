"""The log as evidence: its hash chain, retention, listing and statistics."""
