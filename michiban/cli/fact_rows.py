"""The rows of `michiban facts`: looking them up, and printing them."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table

from engine.facts import Fact, Missing, MissingFactError
from engine.lookups import FactSources
from engine.profiles import load_profile
from facts_geo.module import MODULE
from facts_geo.places import read_place
from michiban.bundled import PROFILES
from michiban.cli.output import err, out, print_json, printable
from michiban.cli.words import fact_in_words
from michiban.features import Feature, entity_of

# A fact's deadline runs while it waits for a thread, so only a few features start at once.
_IN_FLIGHT = 2

type _Row = tuple[Feature, Mapping[str, Fact]]


async def look_up_each(features: Sequence[Feature], area: Path) -> AsyncIterator[_Row]:
    profile = load_profile(PROFILES / "road_closure.yaml")
    geospatial = {kind.name for kind in MODULE.types}
    wanted = [fact for fact in profile.facts if fact.type in geospatial]
    async with FactSources({"geo": {"area": area}}) as sources:

        async def row(feature: Feature) -> _Row:
            context = {"closures": _other_closures(feature)}
            return feature, await sources.look_up(wanted, entity_of(feature), context)

        running: deque[asyncio.Task[_Row]] = deque()
        for feature in features:
            running.append(asyncio.create_task(row(feature)))
            if len(running) > _IN_FLIGHT:
                yield await running.popleft()
        while running:
            yield await running.popleft()


def _other_closures(feature: Feature) -> list[dict[str, Any]]:
    listed = feature.properties.get("also_closed") or []
    closures = []
    for number, item in enumerate(listed if isinstance(listed, list) else [listed], start=1):
        geometry = item.get("geometry", item) if isinstance(item, dict) else item
        try:
            read_place(geometry)
        except MissingFactError as error:
            place = f"feature {feature.id}: also_closed {number}"
            err.print(printable(f"warning: {place} is left out: {error.missing.detail}"))
            continue
        name = f"{feature.id}/also_closed/{number}"
        closures.append({"id": name, "geometry": geometry, "modes": ["drive", "walk"]})
    return closures


async def print_lines(rows: AsyncIterator[_Row]) -> None:
    async for feature, found in rows:
        print_json({"id": feature.id, "facts": {name: found[name].to_json() for name in found}})


async def print_table(rows: AsyncIterator[_Row]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    sources: dict[str, None] = {}
    async for feature, found in rows:
        if not table.columns:
            for name in ("id", *found):
                table.add_column(name, overflow="fold")
        table.add_row(*map(printable, [feature.id, *map(fact_in_words, found.values())]))
        sources |= {fact.source: None for fact in found.values() if not isinstance(fact, Missing)}
    if table.columns:
        out.print(table, soft_wrap=False)
    for source in sources:
        out.print(printable(f"Source: {source}"))
