"""An area, opened for look-ups."""

import sqlite3
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from shapely.errors import ShapelyError

from facts_geo.layers import SiteLayer, ZoneLayer
from facts_geo.layers.coverage import Coverage
from facts_geo.layers.sites import StoredSites
from facts_geo.layers.store import Store
from facts_geo.layers.zones import StoredZones
from facts_geo.manifest import ROADS, SitesEntry, ZonesEntry, damaged, layer_file, read_manifest
from facts_geo.roads import Roads


@dataclass(frozen=True)
class Sourced[T]:
    """Something that answers, and the `source` that its facts carry."""

    data: T
    source: str


class Area:
    """Safe to use from several threads. A folder that is not a whole area is an InputError."""

    def __init__(self, folder: Path) -> None:
        manifest = read_manifest(folder)
        self.zones: dict[str, Sourced[ZoneLayer]] = {}
        self.sites: dict[str, Sourced[SiteLayer]] = {}
        with ExitStack() as opened:
            for name, entry in manifest.layers.items():
                try:
                    store = opened.enter_context(closing(Store(layer_file(folder, name))))
                    coverage = Coverage(entry.coverage)
                except (sqlite3.Error, ShapelyError) as error:
                    raise damaged(folder, f"the layer {name}: {error}") from error
                source = entry.source(manifest.built)
                match entry:
                    case ZonesEntry(classes=classes):
                        self.zones[name] = Sourced(StoredZones(store, coverage, classes), source)
                    case SitesEntry():
                        self.sites[name] = Sourced(StoredSites(store, coverage), source)
            self.roads = Sourced(Roads(folder / ROADS), manifest.roads.source)
            self._opened = opened.pop_all()

    def close(self) -> None:
        self._opened.close()
