"""A file of shapes with attributes, in one form whatever its format and coordinate system."""

import unicodedata
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio.errors
import pyogrio.raw
import shapely
from pyproj import Transformer
from pyproj.exceptions import ProjError
from shapely.errors import ShapelyError
from shapely.geometry import shape
from shapely.geometry.base import BaseGeometry

from facts_geo.geojson import crs_name, read_collection, refusal
from facts_geo.metres import Shapes


@dataclass(frozen=True, kw_only=True)
class Table:
    """`shapes` are in WGS 84 degrees, and None where a row has no readable geometry."""

    path: Path
    shapes: Shapes
    columns: Mapping[str, Sequence[Any]]
    # What the file says of itself, if anything.
    coverage: BaseGeometry | None = None
    attribution: str | None = None
    date: str | None = None

    def find(self, *names: str) -> str | None:
        """The first of `names` that is a column, whatever its case, width and padding."""
        known = {plain(column): column for column in self.columns}
        return next((known[plain(name)] for name in names if plain(name) in known), None)

    def list_columns(self) -> str:
        return ", ".join(list(self.columns)[:20]) or "none"


def read_table(path: Path) -> Table:
    reader = _READERS.get(path.suffix.lower())
    try:
        path.open("rb").close()
    except OSError as error:
        raise refusal(path, f"cannot be read: {error.strerror}") from error
    if reader is None:
        raise refusal(path, "is not in a format that can be read", f"give {', '.join(_READERS)}")
    table = reader(path)
    if not len(table.shapes):
        raise refusal(path, "has no features")
    return table


@lru_cache(maxsize=1024)
def plain(text: str) -> str:
    """Text as it is compared: half-width, lower case and unpadded."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def cell(value: Any) -> str:
    """A code or flag as plain text, so that 1, 1.0, "1" and "１" are the same."""
    return "" if value is None or value != value else plain(str(value)).removesuffix(".0")


def clean(value: Any) -> str:
    """A name or credit on one line, without what cannot be stored as UTF-8."""
    text = "" if value is None else str(value)
    return " ".join(text.encode(errors="replace").decode().splitlines()).strip()


def _read_geojson(path: Path) -> Table:
    # Not through GDAL, which reads neither Shift_JIS nor the collection's own members, and
    # gives no line for a syntax error.
    collection = read_collection(path, _with_shape)
    features = [item if isinstance(item, dict) else {} for item in collection["features"]]
    rows = [row if isinstance(row := item.get("properties"), dict) else {} for item in features]
    found = (item.get("geometry") for item in features)
    shapes = np.array([one if isinstance(one, BaseGeometry) else None for one in found], object)
    crs, bbox = crs_name(collection), _bbox(path, collection.get("bbox"))
    names = dict.fromkeys(name for row in rows for name in row)
    return Table(
        path=path,
        shapes=_in_degrees(path, shapes, crs),
        columns={name: [row.get(name) for row in rows] for name in names},
        coverage=None if bbox is None else _in_degrees(path, np.array([bbox]), crs)[0],
        attribution=clean(collection.get("attribution")) or None,
        date=clean(collection.get("date")) or None,
    )


def _with_shape(item: dict[str, Any]) -> dict[str, Any]:
    if isinstance(item.get("geometry"), dict):
        try:
            with np.errstate(invalid="ignore"):
                item["geometry"] = shape(item["geometry"])
        except (ShapelyError, ValueError, TypeError, LookupError, AttributeError, OverflowError):
            item["geometry"] = None
    return item


def _bbox(path: Path, bbox: Any) -> BaseGeometry | None:
    match bbox:
        case None:
            return None
        case [west, south, east, north] | [west, south, _, east, north, _] if all(
            type(number) in (int, float) and abs(number) < 1e9 for number in bbox
        ) and (west <= east and south <= north):
            return shapely.Polygon.from_bounds(west, south, east, north)
    raise refusal(path, 'its "bbox" is not [west, south, east, north]')


def _read_shapefile(path: Path) -> Table:
    beside = {file.suffix.lower() for file in path.parent.iterdir() if file.stem == path.stem}
    if lacking := [suffix for suffix in (".shx", ".dbf", ".prj") if suffix not in beside]:
        # Without the .prj, the Tokyo datum would pass for JGD2011 and lie 450 m off.
        files = " and ".join(path.stem + suffix for suffix in lacking)
        raise refusal(path, f"needs {files} beside it", "copy all of the Shapefile's files")
    try:
        with warnings.catch_warnings(action="ignore"):
            meta, _, wkb, fields = pyogrio.raw.read(
                path.resolve(), encoding=None if ".cpg" in beside else "cp932", force_2d=True
            )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, ValueError) as error:
        raise refusal(path, f"is not a readable Shapefile: {error}") from error
    if meta["crs"] is None:
        raise refusal(path, f"{path.stem}.prj names no coordinate system")
    return Table(
        path=path,
        shapes=_in_degrees(path, shapely.from_wkb(wkb, on_invalid="fix"), meta["crs"]),
        columns={name: field.tolist() for name, field in zip(meta["fields"], fields, strict=True)},
    )


def _in_degrees(path: Path, shapes: Shapes, crs: str | None) -> Shapes:
    shapes = np.where(shapely.is_empty(shapes), np.array(None), shapely.force_2d(shapes))
    if crs is not None:
        try:
            project = Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform
        except ProjError as error:
            raise refusal(path, f"has an unknown coordinate system: {crs[:100]}") from error
        shapes = shapely.transform(shapes, lambda xy: np.column_stack(project(*xy.T)))
    positions = shapely.get_coordinates(shapes)
    if len(wrong := positions[~(np.abs(positions) <= (180, 90)).all(axis=1)]):
        raise refusal(
            path,
            f"has a position that is not a longitude and a latitude: {wrong[0].tolist()}",
            "longitude comes first, and a file in metres must name its coordinate system",
        )
    return shapes


_READERS: dict[str, Callable[[Path], Table]] = {
    ".geojson": _read_geojson,
    ".json": _read_geojson,
    ".shp": _read_shapefile,
}
