"""What comes from the broker: notifications, the inbox, and asking for what was never notified."""
