"""Flood zones in the layout of MLIT's 国土数値情報 A31 (洪水浸水想定区域)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from facts_geo.geojson import refusal
from facts_geo.layers import Zone
from facts_geo.manifest import ZonesEntry
from facts_geo.metres import Shapes
from facts_geo.readers.tables import Table, cell

# The classes of GSI's flood map. Two scales are in use, which is why some of them overlap.
FLOOD_CLASSES = (
    Zone(1, "below 0.3 m", 0, 0.3),
    Zone(2, "below 0.5 m", 0, 0.5),
    Zone(3, "0.5 to 1 m", 0.5, 1),
    Zone(4, "0.5 to 3 m", 0.5, 3),
    Zone(5, "3 to 5 m", 3, 5),
    Zone(6, "5 to 10 m", 5, 10),
    Zone(7, "10 to 20 m", 10, 20),
    Zone(8, "20 m or more", 20, None),
)
_RANK_OF_CODE = {"1": 2, "2": 4, "3": 5, "4": 6, "5": 7, "6": 8}
# In order: where a file has `_205`, its `_201` is the river's number.
_DEPTH_FIELDS = ("A31a_205", "A31_205", "A31b_201", "A31_201")
_PLANNED_FIELDS = ("A31a_105", "A31_105", "A31b_101", "A31_101", "A31_001")
_MLIT = "「国土数値情報（洪水浸水想定区域データ）」（国土交通省）を加工して作成"
_POLYGONS = (shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON)


@dataclass(frozen=True)
class Zones:
    shapes: Shapes
    ranks: Sequence[int]
    entry: ZonesEntry


def read_flood(tables: Sequence[Table]) -> Zones:
    """One layer from the files. A zone that cannot be read stops the build: it would read dry."""
    ranks = [rank for table in tables for rank in _ranks(table)]
    shapes = np.concatenate([_polygons(table) for table in tables])
    # Each file speaks for its own box, and not for the land between two files.
    coverage = shapely.union_all(
        [table.coverage or shapely.box(*shapely.total_bounds(table.shapes)) for table in tables]
    )
    entry = ZonesEntry(
        attribution=_joined(table.attribution or _MLIT for table in tables),
        date=_joined(table.date or "undated" for table in tables)
        if any(table.date for table in tables)
        else None,
        count=len(ranks),
        coverage=coverage.wkt,
        coverage_stated=all(table.coverage for table in tables),
        classes=FLOOD_CLASSES,
    )
    return Zones(shapes, ranks, entry)


def _ranks(table: Table) -> list[int]:
    field = table.find(*_DEPTH_FIELDS)
    if field is None:
        planned = table.find(*_PLANNED_FIELDS)
        cause = (
            f"holds the planned-scale flood (計画規模, {planned}), which is shallower"
            if planned
            else f"has no flood depth field; its fields are: {table.list_columns()}"
        )
        fix = f"give A31's maximum scale, 想定最大規模, with one of {', '.join(_DEPTH_FIELDS)}"
        raise refusal(table.path, cause, fix)
    ranks = []
    for number, value in enumerate(table.columns[field], start=1):
        if (rank := _RANK_OF_CODE.get(cell(value).lstrip("0"))) is None:
            shown = cell(value)[:40] or "empty"
            raise refusal(table.path, f"feature {number}: {field} is {shown}, not a code of 1 to 6")
        ranks.append(rank)
    return ranks


def _polygons(table: Table) -> Shapes:
    shapes = table.shapes.copy()
    if len(others := np.flatnonzero(~np.isin(shapely.get_type_id(shapes), _POLYGONS))):
        other = shapes[others[0]]
        cause = "has no readable geometry" if other is None else f"is a {other.geom_type}"
        raise refusal(table.path, f"feature {others[0] + 1} {cause}", "flood zones are polygons")
    invalid = ~shapely.is_valid(shapes)
    # "structure" keeps the overlap of a polygon's parts wet; the default would make it a hole.
    shapes[invalid] = shapely.make_valid(shapes[invalid], method="structure")
    return shapes


def _joined(texts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(texts))
