"""`michiban serve`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from michiban.cli.options import ConfigOption, StateOption, ValhallaOption
from michiban.cli.output import err


def serve(
    area: Annotated[Path | None, typer.Option(help="A folder made by `area build`.")] = None,
    broker: Annotated[str | None, typer.Option(help="The NGSI-LD broker's URL.")] = None,
    port: Annotated[int | None, typer.Option(help="Where to listen (default 8080).")] = None,
    state: StateOption = None,
    valhalla: ValhallaOption = None,
    config: ConfigOption = None,
) -> None:
    """Subscribe to a broker, decide each report and write the action back."""
    from michiban import accounts
    from michiban.cli.running import run_until_stopped
    from michiban.service import running_service
    from michiban.settings import load_settings

    settings = load_settings(
        config, area=area, broker=broker, port=port, state=state, valhalla=valhalla
    )

    async def main() -> None:
        async with running_service(settings) as service:
            if settings.area is None:
                err.print("warning: no --area, so every geospatial fact will be unavailable")
            if settings.broker is None:
                err.print("warning: no --broker, so reports come only by phone and over HTTP")
            err.print(f"the console is at {service.url}/console/")
            if not await service.core.database.read(accounts.listed):
                err.print("nobody can sign in to it yet: run `michiban account add NAME`")
            await service.wait()

    run_until_stopped(main(), log_level=logging.INFO)
