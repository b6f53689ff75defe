"""SudachiPy, whose dictionary is opened when the first Japanese text comes."""

import re
import threading
from dataclasses import dataclass
from functools import cache
from typing import Any

# Sudachi refuses long input, so a text goes in pieces that end at punctuation where they can.
_PIECE = re.compile(r"(?s).{1,2000}(?:[。、\n]|\Z)|.{1,2000}")
_JAPANESE = re.compile("[ぁ-ヿ一-龥]")
# A tokenizer serves one thread at a time.
_LOCK = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Token:
    start: int
    end: int
    text: str
    pos: tuple[str, ...]
    reading: str

    @property
    def proper(self) -> bool:
        return self.pos[1] == "固有名詞" and not self.text.isascii()


@cache
def _tokenizer() -> Any:
    from sudachipy import Dictionary  # type: ignore[import-untyped]

    return Dictionary(dict="core").create()


def tokens(text: str) -> list[Token]:
    found: list[Token] = []
    for piece in _PIECE.finditer(text):
        if _JAPANESE.search(piece[0]):
            with _LOCK:
                found += (
                    Token(
                        start=piece.start() + each.begin(),
                        end=piece.start() + each.end(),
                        text=each.surface(),
                        pos=each.part_of_speech(),
                        reading=each.reading_form(),
                    )
                    for each in _tokenizer().tokenize(piece[0])
                    if each.surface()
                )
    return found
