"""The value of a numeral in digits, kanji, both, or English words."""

import re
from fractions import Fraction

KANJI = "〇零一二三四五六七八九十百千万億"
_DIGITS = str.maketrans("〇零一二三四五六七八九点・", "00123456789..", ",")
_SMALL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|"
    "fifteen|sixteen|seventeen|eighteen|nineteen"
)
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_WORDS = {w: n for n, w in enumerate(_SMALL.split("|"))} | {
    w: 10 * n for n, w in enumerate(_TENS.split("|"), 2)
}
_SCALES = {"十": 10, "百": 100, "千": 1000, "hundred": 100, "dozen": 12}
_GROUPS = {"万": 10**4, "億": 10**8, "thousand": 1000, "million": 10**6}
_SCALE = "hundred|thousand|million|dozen"

WORD = rf"(?:{_TENS}|{_SMALL})\b"
ENGLISH = (
    rf"\b(?:{WORD}|a(?= (?:{_SCALE})))"
    rf"(?:(?:[ -]|(?<=[dn]) and (?<!ten and )(?<!een and )(?<!ven and )| point )"
    rf"(?:{WORD}|(?:{_SCALE})\b)){{0,10}}"
)
_CHARACTER = rf"[\d{KANJI}]"
NUMERAL = (
    rf"{_CHARACTER}{{1,30}}+(?:,\d{{3}}(?!\d)[万千]?){{0,8}}+"
    rf"(?:(?:\.|(?<!\d)[点・]){_CHARACTER}{{1,30}}+)?"
)
# Hours, days, months and route numbers.
SHORT = rf"(?<![\d{KANJI}]){_CHARACTER}{{1,5}}+"


def value_of(numeral: str) -> Fraction:
    if re.match("[a-zA-Z]", numeral):
        return _english(numeral.lower())
    total = group = Fraction(0)
    digits: Fraction | None = None
    for part in re.findall(r"\d+(?:\.\d+)?|[十百千万億]", numeral.translate(_DIGITS)):
        if part in _SCALES:
            group, digits = group + (1 if digits is None else digits) * _SCALES[part], None
        elif part in _GROUPS:
            total += (group + (digits or 0) or 1) * _GROUPS[part]
            group, digits = Fraction(0), None
        else:
            digits = Fraction(part)
    return total + group + (digits or 0)


def _english(numeral: str) -> Fraction:
    whole, _, decimals = numeral.partition(" point ")
    total = group = 0
    for word in re.findall("[a-z]+", whole):
        if word in _SCALES:
            group = (group or 1) * _SCALES[word]
        elif word in _GROUPS:
            total, group = total + (group or 1) * _GROUPS[word], 0
        else:
            group += _WORDS.get(word, 0)
    places = "".join(str(_WORDS.get(word, 0)) for word in decimals.split())
    return total + group + Fraction(f"0.{places}0")


def whole(numeral: str) -> int:
    return int(value_of(numeral))


def shown(value: Fraction) -> str:
    return str(value.numerator) if value.denominator == 1 else repr(float(value))
