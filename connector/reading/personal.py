"""Taking out the fields that hold reporters' names and contact details."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from connector.reading.names import folded_name

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}\[\],:]', re.DOTALL)
_ANSWER_NAME = re.compile(r'"(?:code|key|name)"\s*:\s*("[^"]*")')
_ANSWER_VALUES = ("value", "values")


class PersonalFields:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = frozenset(map(folded_name, names))

    def __contains__(self, name: str) -> bool:
        return folded_name(name) in self.names

    def without(self, data: Any) -> Any:
        """A copy that has none of them, at any depth."""
        if type(data) is list:
            return [self.without(item) for item in data if not self._is_answer(item)]
        if type(data) is not dict:
            return data
        return {
            key: value if type(value) is str or key == "coordinates" else self.without(value)
            for key, value in data.items()
            if folded_name(key) not in self.names
        }

    def blanked(self, raw: bytes) -> bytes:
        """A body that may be cut short or not UTF-8, with null for their values."""
        # In Shift_JIS, the second byte of a character can look like a backslash or a brace.
        encoding = min(("utf-8", "cp932"), key=lambda e: _faults(raw, e))
        text = raw.decode(encoding, "surrogateescape")
        kept, start, key = [], 0, ""
        # Which value belongs to which of a form's answers cannot be told in a broken body.
        has_answers = any(_unquoted(name) in self for name in _ANSWER_NAME.findall(text))
        tokens = _TOKEN.finditer(text)
        for token in tokens:
            name = _unquoted(key) if token[0] == ":" else ""
            if name in self or (has_answers and name in _ANSWER_VALUES):
                kept.append(f"{text[start : token.end()]}null")
                start = _end_of_value(tokens, len(text))
            key = token[0]
        return "".join([*kept, text[start:]]).encode(encoding, "surrogateescape") if kept else raw

    def _is_answer(self, item: Any) -> bool:
        """Open311 lists a form's answers as objects with a `code`, a `key` or a `name`."""
        names = map(item.get, ("code", "key", "name")) if type(item) is dict else ()
        return any(isinstance(name, str) and name in self for name in names)


def _faults(raw: bytes, encoding: str) -> int:
    """A character that is cut off at the end is none."""
    return codecs.getincrementaldecoder(encoding)("replace").decode(raw).count("\ufffd")


def _unquoted(token: str) -> str:
    with suppress(ValueError):
        return str(json.loads(token))
    return token


def _end_of_value(tokens: Iterator[re.Match[str]], end: int) -> int:
    depth = 0
    for token in tokens:
        if depth == 0 and token[0] in (",", "}", "]"):
            return token.start()
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
    return end
