"""Reading text files in the encodings that offices really save."""

import codecs
from pathlib import Path

from engine.errors import FileError, Problem


def read_text(path: Path, *, max_bytes: int | None = None) -> str:
    """Return the file's text, whether it is UTF-8, UTF-16 with a BOM, or Shift_JIS."""
    try:
        with path.open("rb") as file:
            raw = file.read(-1 if max_bytes is None else max_bytes + 1)
    except OSError as error:
        raise _refuse(path, f"cannot be read: {error.strerror}") from error
    if max_bytes is not None and len(raw) > max_bytes:
        raise _refuse(path, f"is larger than the limit of {max_bytes:,} bytes")
    return decode(raw, path)


def decode(raw: bytes, origin: Path | str) -> str:
    """Decode a file's bytes; `origin` names it in the error."""
    utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # UTF-8 goes first: Shift_JIS text is almost never valid UTF-8, but the reverse is common.
    encodings = ["utf-16"] if utf16 else ["utf-8-sig", "cp932"]
    for encoding in encodings:
        try:
            return raw.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise _refuse(origin, "is not UTF-8, UTF-16 or Shift_JIS text", fix="save it as UTF-8")


def _refuse(origin: Path | str, message: str, fix: str | None = None) -> FileError:
    return FileError([Problem(file=str(origin), message=message, fix=fix)])
