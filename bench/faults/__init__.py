"""The seeded fault run: `python -m bench.faults`."""
