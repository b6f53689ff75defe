"""Making an area from a municipality's files."""

from collections.abc import Callable, Sequence
from pathlib import Path

import shapely

from engine.errors import InputError
from facts_geo.layers.store import write_store
from facts_geo.layers.zones import write_zones
from facts_geo.manifest import LAYERS, ROADS, LayerEntry, RoadsEntry, layer_file, write_manifest
from facts_geo.module import FLOOD_LAYER, SHELTER_LAYER
from facts_geo.readers.flood import read_flood
from facts_geo.readers.shelters import read_shelters
from facts_geo.readers.tables import read_table
from facts_geo.roads import build_roads
from facts_geo.staging import staged

type Progress = Callable[[str], None]


def build_area(
    folder: Path, *, roads: Path, flood: Sequence[Path], shelters: Path, progress: Progress
) -> None:
    """Build the area `folder`. If anything fails, an area that was there stays as it was."""
    if not flood:
        raise InputError("an area needs at least one file of flood zones")
    with staged(folder) as new:
        (new / LAYERS).mkdir()
        layers = {
            SHELTER_LAYER: _build_shelters(shelters, layer_file(new, SHELTER_LAYER), progress),
            FLOOD_LAYER: _build_flood(flood, layer_file(new, FLOOD_LAYER), progress),
        }
        info = build_roads(roads, new / ROADS, progress)
        for name, entry in layers.items():
            _report_coverage(name, entry, shapely.box(*info.bounds), progress)
        write_manifest(
            new, RoadsEntry(source=info.source, bounds=info.bounds, road_km=info.road_km), layers
        )
    progress(f"Built the area {folder}")


def _build_shelters(source: Path, target: Path, progress: Progress) -> LayerEntry:
    progress(f"Reading shelters from {source}")
    table = read_table(source)
    sites = read_shelters(table, lambda message: progress(f"warning: {message}"))
    write_store(target, sites.shapes, sites.names)
    progress(f"Kept the {len(sites.names):,} of {len(table.shapes):,} sites that are for floods")
    return sites.entry


def _build_flood(sources: Sequence[Path], target: Path, progress: Progress) -> LayerEntry:
    tables = []
    for source in sources:
        progress(f"Reading flood zones from {source}")
        tables.append(read_table(source))
    zones = read_flood(tables)
    progress(f"Indexing {len(zones.ranks):,} flood zones")
    write_zones(target, zones.shapes, zones.ranks)
    return zones.entry


def _report_coverage(
    name: str, entry: LayerEntry, roads: shapely.Polygon, progress: Progress
) -> None:
    coverage = shapely.from_wkt(entry.coverage)
    if not coverage.intersects(roads):
        progress(f"warning: {name} covers none of the roads; is it another municipality's file?")
        return
    extent = ", ".join(f"{degrees:.3f}" for degrees in coverage.bounds)
    basis = "as its file states" if entry.coverage_stated else "inferred from its contents"
    progress(f"Coverage of {name}, {basis}: within {extent}")
