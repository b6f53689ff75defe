"""The files that a path stands for: itself, or what its folder or zip file holds."""

import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from facts_geo.geojson import refusal

_MAX_UNPACKED_BYTES = 4 * 1024**3
_MAX_ZIP_DEPTH = 3
_UTF8_NAME = 0x800
# Hidden files, macOS's resource forks and Excel's lock files.
_LITTER = re.compile(r"(^|/)(\.(?!\.?/)|__MACOSX/|~\$)")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


@dataclass(frozen=True)
class Member:
    """`origin` runs through zip files as if they were folders. Nothing is unpacked to disk."""

    origin: str
    read: Callable[[], bytes]
    on_disk: Path | None = None

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.origin).suffix.lower()

    @property
    def base(self) -> str:
        """What the files of one Shapefile have in common."""
        return self.origin[: len(self.origin) - len(self.suffix)].casefold()


def list_members(path: Path) -> list[Member]:
    try:
        if path.is_dir():
            files = [
                file
                for file in sorted(path.rglob("*"))
                if not file.is_dir() and not _LITTER.search(file.relative_to(path).as_posix())
            ]
        else:
            path.stat()
            files = [path]
            if path.suffix.lower() == ".shp":
                beside = (file for file in path.parent.iterdir() if file.stem == path.stem)
                files += [f for f in beside if f.suffix.lower() in (".shx", ".dbf", ".prj", ".cpg")]
    except OSError as error:
        raise refusal(path, f"cannot be read: {error.strerror}") from error
    members = (Member(file.as_posix(), partial(_read_file, file), file) for file in files)
    return [inner for member in members for inner in _opened(member, depth=0)]


def _read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise refusal(path, f"cannot be read: {error.strerror}") from error


def _opened(member: Member, depth: int) -> Iterator[Member]:
    if member.suffix != ".zip":
        yield member
        return
    if depth == _MAX_ZIP_DEPTH:
        raise refusal(member.origin, "lies in too many zip files", "unzip it")
    try:
        archive = zipfile.ZipFile(io.BytesIO(member.read()))
    except _ZIP_ERRORS as error:
        raise refusal(member.origin, "is not a whole zip file", "download it again") from error
    for info in archive.infolist():
        name = _name(info)
        if not name.endswith("/") and not _LITTER.search(name):
            origin = f"{member.origin}/{name}"
            yield from _opened(Member(origin, partial(_unzip, archive, info, origin)), depth + 1)


def _name(info: zipfile.ZipInfo) -> str:
    name = info.orig_filename
    if not info.flag_bits & _UTF8_NAME:
        raw = name.encode("cp437")
        try:
            name = raw.decode()
        except UnicodeDecodeError:
            name = raw.decode("cp932", errors="replace")
    # Only now: in Shift_JIS, the second byte of 表 or 能 is a backslash too.
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def _unzip(archive: zipfile.ZipFile, info: zipfile.ZipInfo, origin: str) -> bytes:
    if info.file_size > _MAX_UNPACKED_BYTES:
        raise refusal(origin, "unpacks to more than the limit of 4 GiB")
    if info.flag_bits & 1:
        raise refusal(origin, "is protected by a password", "unzip it and give the folder")
    try:
        return archive.read(info)
    except _ZIP_ERRORS as error:
        raise refusal(origin, f"cannot be unzipped: {error}", "download it again") from error
