"""Mihon (見本町), the fictional town of the demo and the tests."""
