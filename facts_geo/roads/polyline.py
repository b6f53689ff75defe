"""Polyline6, to and from whole millionths of a degree as (longitude, latitude)."""

import numpy as np
import shapely

from facts_geo.roads.graph import Ints

MAX_CHARACTERS = 6000


def decode(text: str) -> Ints:
    chunks = np.frombuffer(text.encode("ascii"), np.uint8).astype(np.int64) - 63
    starts = np.flatnonzero(np.r_[True, chunks[:-1] < 32])
    place = np.arange(len(chunks)) - np.repeat(starts, np.diff(starts, append=len(chunks)))
    values = np.add.reduceat((chunks & 31) << (5 * place), starts)
    return np.cumsum(((values >> 1) ^ -(values & 1)).reshape(-1, 2), axis=0)[:, ::-1]


def for_display(points: Ints) -> str:
    """The line, simplified as far as it takes to fit the limit."""
    text, tolerance = _encode(points), 5.0
    while len(text) > MAX_CHARACTERS:
        line = shapely.LineString(points).simplify(tolerance, preserve_topology=False)
        text, tolerance = _encode(shapely.get_coordinates(line).astype(np.int64)), tolerance * 2
    return text


def _encode(points: Ints) -> str:
    text = bytearray()
    for step in np.diff(points[:, ::-1], axis=0, prepend=0).ravel().tolist():
        value = ~(step << 1) if step < 0 else step << 1
        while value >= 32:
            text.append((32 | value & 31) + 63)
            value >>= 5
        text.append(value + 63)
    return text.decode("ascii")
