"""One spelling for what people type in several.

The gazetteer and whoever looks for its names in a text must fold alike. The models fold otherwise:
they need the spaces between words.
"""

import unicodedata

_KANA = str.maketrans(
    {chr(code): chr(code - 0x60) for code in range(ord("ァ"), ord("ン") + 1)}
    | dict.fromkeys("ヶヵケがガ", "け")
    | {"・": "", "ヴ": "ぶ"}
)


def plain(text: str) -> str:
    """The same for any width and case."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def fold(name: str) -> str:
    """Also the same for any spacing, and for hiragana and katakana."""
    return "".join(plain(name).split()).translate(_KANA)
