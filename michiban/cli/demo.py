"""`michiban demo`."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from michiban.bundled import SAMPLE_TOWN
from michiban.cli.output import JsonFlag, err, printable


def demo(
    area: Annotated[
        Path | None, typer.Option(help="A folder made by `area build` (default: the sample town).")
    ] = None,
    reports: Annotated[
        Path | None, typer.Option(help="A GeoJSON file of reports (default: the sample town's).")
    ] = None,
    trusted: Annotated[
        bool,
        typer.Option(
            "--trusted",
            help="Treat --reports as the road office's own, like the sample town's: "
            "some are then published, and other detours go around them.",
        ),
    ] = False,
    once: Annotated[bool, typer.Option("--once", help="Exit after the last report.")] = False,
    weights: Annotated[
        Path | None,
        typer.Option(envvar="MICHIBAN_WEIGHTS", help="A folder with the model's weights."),
    ] = None,
    download: Annotated[
        bool,
        typer.Option(
            "--download-weights/--no-download-weights",
            envvar="MICHIBAN_DOWNLOAD_WEIGHTS",
            help="Fetch missing weights in the background. Never with --once.",
        ),
    ] = True,
    as_json: JsonFlag = False,
) -> None:
    """Run everything on loopback and play reports through it."""
    from connector.settings import ROAD_ROUTE
    from michiban.cli.running import run_until_stopped
    from michiban.demo.show import show_json, show_table
    from michiban.demo.stage import build_sample_area, set_stage
    from michiban.features import read_features

    features = read_features(reports or SAMPLE_TOWN / "reports.geojson")
    failures: list[str] = []

    async def main(area: Path, state: Path) -> None:
        own = trusted or reports is None
        async with set_stage(
            area, state, trusted=own, weights=weights, download=download and not once
        ) as stage:
            err.print(f"Playing {len(features)} reports through a stand-in for Orion-LD.")
            outcomes, missed = await stage.play(features)
            if as_json:
                show_json(outcomes)
            else:
                show_table(outcomes, stage.service.core.library.current[ROAD_ROUTE.profile])
            failures.extend(missed)
            for failure in failures:
                err.print(f"error: {printable(failure)}")
            if not once:
                entities = f"{stage.standin.url}/ngsi-ld/v1/entities?type={ROAD_ROUTE.type}"
                err.print(f"The results are on the entities: {entities}")
                err.print(f"Still running at {stage.service.url}. Ctrl-C stops it.")
                await stage.service.wait()

    with TemporaryDirectory(prefix="michiban-demo-") as scratch:
        if area is None:
            err.print("Building the sample town, which is fictional.")
            area = build_sample_area(Path(scratch, "area"))
        run_until_stopped(main(area, Path(scratch, "state")), log_level=logging.WARNING)
    if failures:
        raise typer.Exit(1)
