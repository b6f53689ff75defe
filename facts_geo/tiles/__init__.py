"""Layers that read a publisher's map tiles, through a cache in the area's folder."""
