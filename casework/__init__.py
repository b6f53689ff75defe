"""Cases: reports being handled."""
