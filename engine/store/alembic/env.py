"""Alembic's entry script: `Schema.upgrade` passes the connection and the version table."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
