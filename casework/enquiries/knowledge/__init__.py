"""The city's manuals and FAQs: which passages may be shown, and which really answer."""

from casework.enquiries.knowledge.search import Hit, Knowledge, Retrieval

__all__ = ["Hit", "Knowledge", "Retrieval"]
