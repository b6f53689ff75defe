"""Backing up, restoring and moving an installation. In transit it is always one SQLite file."""
