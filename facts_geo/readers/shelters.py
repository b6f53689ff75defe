"""Evacuation sites in the layout of GSI's 指定緊急避難場所データ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from facts_geo.geojson import refusal
from facts_geo.layers.coverage import around_sites
from facts_geo.manifest import SitesEntry
from facts_geo.metres import Shapes
from facts_geo.readers.tables import Table, cell, clean

_FLOOD_FIELDS = ("洪水", "災害種別_洪水")
_NAME_FIELDS = ("施設・場所名", "名称", "name")
_GSI_FIELDS = ("共通ID", "施設・場所名", "洪水")
_GSI = "国土地理院「指定緊急避難場所データ」を加工して作成"
_YES = frozenset({"1", "true", "○", "◯", "〇", "◎", "●"})
_NO = frozenset({"", "0", "false", "×", "-"})
# A bbox that lies this close to the outermost sites was computed from them.
_TIGHT_DEGREES = 1e-5


@dataclass(frozen=True)
class Sites:
    shapes: Shapes
    names: Sequence[str]
    entry: SitesEntry


def read_shelters(table: Table, warn: Callable[[str], None]) -> Sites:
    """The sites designated for floods. The others may be riverbanks."""
    designated, names = _designated(table), _names(table)
    shapes = shapely.point_on_surface(table.shapes)
    placed = ~shapely.is_missing(shapes)
    if not placed.any():
        raise refusal(table.path, "has no site with a position")
    for row in np.flatnonzero(designated & ~placed):
        warn(f"{table.path}: feature {row + 1} ({names[row]}) has no position and is left out")
    kept = np.flatnonzero(designated & placed)
    if not len(kept):
        warn(f"{table.path}: no site is designated for floods, so none will ever be found")

    extent = shapely.total_bounds(table.shapes)
    stated = table.coverage
    if stated and np.allclose(stated.bounds, extent, rtol=0, atol=_TIGHT_DEGREES):
        stated = None
    # Sites for other hazards count here: they too show where the list's author has looked.
    coverage = stated or around_sites(shapely.get_coordinates(shapes))
    from_gsi = all(table.find(field) for field in _GSI_FIELDS)
    entry = SitesEntry(
        attribution=table.attribution or (_GSI if from_gsi else clean(table.path.name)),
        date=table.date,
        count=len(kept),
        coverage=shapely.to_wkt(coverage, rounding_precision=7),
        coverage_stated=stated is not None,
    )
    return Sites(shapes[kept], [names[row] for row in kept], entry)


def _designated(table: Table) -> Shapes:
    field = table.find(*_FLOOD_FIELDS)
    if field is None:
        raise refusal(
            table.path,
            "has no hazard flags (no field 洪水), so it does not say which sites are safe in a "
            "flood; a list of places to stay, 指定避難所, has none",
            "give the list of emergency evacuation sites, 指定緊急避難場所",
        )
    flags = [cell(value) for value in table.columns[field]]
    for number, flag in enumerate(flags, start=1):
        if flag not in _YES and flag not in _NO:
            cause = f"feature {number}: {field} is {flag[:40]}"
            raise refusal(table.path, cause, "write 1 for a flood site, or leave it empty")
    return np.array([flag in _YES for flag in flags])


def _names(table: Table) -> list[str]:
    field = table.find(*_NAME_FIELDS)
    if field is None:
        cause = f"has no field for the sites' names; its fields are: {table.list_columns()}"
        raise refusal(table.path, cause, f"call it one of {', '.join(_NAME_FIELDS)}")
    return [clean(value) for value in table.columns[field]]
