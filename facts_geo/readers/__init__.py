"""Readers of the files that a municipality has. Only a build imports them."""
