"""What people read of cases: the queue, the handover and the figures."""
