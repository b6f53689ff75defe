"""The context broker, in and out: listen, subscribe, reconcile, write back."""
