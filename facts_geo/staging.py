"""Replacing an area only once its successor is whole."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engine.errors import InputError
from facts_geo.manifest import LAYERS, MANIFEST, ROADS

# File managers leave these in any folder that they show.
_LITTER = frozenset({".DS_Store", "Thumbs.db", "desktop.ini"})


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Give an empty folder beside `folder`, which takes its place if the block succeeds."""
    try:
        target = folder.resolve()
        _check_replaceable(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        work = Path(tempfile.mkdtemp(prefix=f".{target.name}.building-", dir=target.parent))
        new, previous = work / "new", work / "previous"
        try:
            new.mkdir()
            yield new
            # Again, since a build takes a while.
            _check_replaceable(target)
            if target.exists():
                target.rename(previous)
            new.rename(target)
        finally:
            if previous.exists() and not target.exists():
                previous.rename(target)
            shutil.rmtree(work, ignore_errors=True)
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"the area {folder} cannot be written: {cause}") from error


def _check_replaceable(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file, not an area (name a new folder)")
    names = {path.name for path in folder.iterdir()} - _LITTER
    if names and not (MANIFEST in names and names & {LAYERS, ROADS}):
        raise InputError(
            f"{folder} is not an area and is not empty, so it is left alone (name a new folder)"
        )
    if others := sorted(names - {MANIFEST, LAYERS, ROADS}):
        raise InputError(
            f"{folder} holds files that a build would delete: {', '.join(others[:5])} "
            "(move them, or name a new folder)"
        )
