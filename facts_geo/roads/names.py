"""Whether a report and the map mean the same road by their names."""

import re
import unicodedata
from functools import lru_cache

_SEPARATORS = re.compile(r"[;/,、・()]")
_ROUTE_NUMBER = re.compile(r"(\d+)号|(?:route|^r)(\d+)")
# A shorter name, such as 通り, is part of too many others.
_MIN_PART = 3
_MAX_NAME = 200


def same_road(reported: str, mapped: str) -> bool:
    """True for 県道熊本高森線 and 熊本高森線, or 国道３号線 and 3号, but not for 3号 and 13号."""
    words, numbers = _parts(reported[:_MAX_NAME])
    mapped_words, mapped_numbers = _parts(mapped)
    return bool(numbers & mapped_numbers) or any(
        _contains(a, b) or _contains(b, a) for a in words for b in mapped_words
    )


def _contains(name: str, part: str) -> bool:
    if len(part) < _MIN_PART:
        return name == part
    return part in name and not _ROUTE_NUMBER.search(part)


@lru_cache(maxsize=4096)
def _parts(name: str) -> tuple[frozenset[str], frozenset[str]]:
    text = "".join(unicodedata.normalize("NFKC", name).casefold().split())
    words = frozenset(filter(None, _SEPARATORS.split(text)))
    return words, frozenset(a or b for word in words for a, b in _ROUTE_NUMBER.findall(word))
