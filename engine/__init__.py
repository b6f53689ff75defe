"""The decision engine: profiles, facts, models, the log and the outbox."""
