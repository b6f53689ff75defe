"""Enquiries: answered from published closures and the city's pages, or handed to a person."""
