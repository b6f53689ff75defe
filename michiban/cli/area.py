"""`michiban area`: making the folder that facts are looked up in."""

from pathlib import Path
from typing import Annotated

import typer

from michiban.cli.output import err, printable

app = typer.Typer(help="Make an area: roads, flood zones and shelters.", no_args_is_help=True)


@app.command()
def build(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A new folder, or an area to replace.")
    ],
    roads: Annotated[Path, typer.Option(metavar="FILE", help="An OpenStreetMap extract.")],
    flood: Annotated[
        list[Path],
        typer.Option(
            metavar="FILE", help="A31 flood zones, as GeoJSON or Shapefile. Repeat for more files."
        ),
    ],
    shelters: Annotated[
        Path, typer.Option(metavar="FILE", help="GSI's 指定緊急避難場所, as GeoJSON.")
    ],
) -> None:
    """Make an area from local files."""
    from facts_geo.build import build_area

    build_area(
        folder,
        roads=roads,
        flood=flood,
        shelters=shelters,
        progress=lambda message: err.print(printable(message)),
    )
