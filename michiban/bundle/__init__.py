"""The offline bundle: everything that a closed network needs, in one folder."""
