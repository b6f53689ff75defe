"""An area's data as GeoJSON to draw. Nothing here decides anything, or reaches the network."""
