"""The demo: a broker stand-in, the service and some reports, all on loopback."""
