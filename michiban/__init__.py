"""The application, which wires the other packages together."""
