"""Geospatial facts: areas, hazard layers, shelters and detours."""
