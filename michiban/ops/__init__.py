"""Running the service: its front door, health, metrics and log."""
