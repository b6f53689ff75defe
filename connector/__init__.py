"""NGSI-LD in and out: listen, subscribe, decide, write back."""
