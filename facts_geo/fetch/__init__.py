"""Making an area from public services."""
