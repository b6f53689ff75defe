"""How often `michiban facts` agrees with independently computed values.

Usage: python -m bench.agreement DATA_DIR

DATA_DIR holds roads.osm.pbf, flood.geojson, shelters.geojson and closures.geojson, whose features
have the property `expected`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

type Json = Mapping[str, Any]

SHELTER_TOLERANCE_M = 3
DETOUR_TOLERANCE_M = 25
DETOUR_TOLERANCE_SHARE = 0.05


def detour_agrees(values: Json | None, expected: Json) -> bool:
    """A missing fact agrees with nothing."""
    if values is None or values["possible"] != expected["possible"]:
        return False
    if not expected["possible"]:
        return True
    tolerance_m = max(DETOUR_TOLERANCE_M, DETOUR_TOLERANCE_SHARE * expected["detour_m"])
    return bool(abs(values["detour_m"] - expected["detour_m"]) <= tolerance_m)


def verdicts(facts: Json, expected: Json) -> Iterator[tuple[str, bool]]:
    flood, shelter = facts["flood"].get("values"), facts["shelter"].get("values")
    if expected["flood"]["stable"]:
        yield "stable flood ranks", bool(flood and flood["rank"] == expected["flood"]["rank"])
    found_m, expected_m = shelter and shelter["distance_m"], expected["shelter"]["distance_m"]
    near = None not in (found_m, expected_m) and abs(found_m - expected_m) <= SHELTER_TOLERANCE_M
    yield "shelters", near or (shelter is not None and found_m == expected_m)
    yield "car detours", detour_agrees(facts["drive"].get("values"), expected["drive"])
    yield "foot detours", detour_agrees(facts["walk"].get("values"), expected["walk"])


def print_shares(title: str, features: Sequence[Json], facts: Mapping[str, Json]) -> None:
    results: dict[str, dict[str, bool]] = defaultdict(dict)
    for feature in features:
        for kind, agrees in verdicts(facts[feature["id"]], feature["properties"]["expected"]):
            results[kind][feature["id"]] = agrees
    print(f"{title} ({len(features)})")
    for kind, by_id in results.items():
        agreed, total = sum(by_id.values()), len(by_id)
        others = " ".join(str(name) for name, agrees in by_id.items() if not agrees)
        print(f"  {kind:<19}{agreed:>4}/{total:<4}{agreed / total:>7.1%}  {others}".rstrip())


def michiban(*arguments: str | Path) -> str:
    command = [sys.executable, "-m", "michiban", *arguments]
    result = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    if result.returncode:
        sys.exit(result.returncode)
    return result.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    data = parser.parse_args().data
    closures = data / "closures.geojson"
    if not closures.is_file():
        parser.error(f"{closures} does not exist")
    with tempfile.TemporaryDirectory() as scratch:
        area = Path(scratch, "area")
        michiban(
            *("area", "build", area),
            *("--roads", data / "roads.osm.pbf"),
            *("--flood", data / "flood.geojson"),
            *("--shelters", data / "shelters.geojson"),
        )
        lines = michiban("facts", closures, "--area", area, "--json").splitlines()
    facts = {row["id"]: row["facts"] for row in map(json.loads, lines)}
    features = json.loads(closures.read_text(encoding="utf-8"))["features"]
    for title, combined in (("Single closures", False), ("With a second closure", True)):
        group = [f for f in features if bool(f["properties"].get("also_closed")) == combined]
        print_shares(title, group, facts)


if __name__ == "__main__":
    main()
