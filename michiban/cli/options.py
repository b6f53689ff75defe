"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ValhallaOption = Annotated[
    str | None,
    typer.Option(metavar="URL", help="A Valhalla service to use instead of the one in process."),
]
StateOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where the database is kept (default michiban-state)."),
]
ConfigOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The settings file (default michiban.yaml).")
]
