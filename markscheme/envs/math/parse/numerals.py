"""Numbers as people write them, in digits and in English."""

import re
from fractions import Fraction

from markscheme.envs.math.parse.values import Expr, Num, Unreadable, op

SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
SCALES |= {"lakh": 10**5, "crore": 10**7}
FACTORS = {word + plural: factor for word, factor in (SCALES | {"dozen": 12}).items() for plural in ("", "s")}
"""The words that multiply the number before them."""
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_COUNTS = {word: n for n, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_COUNTS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_PARTS = {"half": 2, "halves": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "seventh": 7}
_PARTS |= {"eighth": 8, "ninth": 9, "tenth": 10, "twelfth": 12, "hundredth": 100, "thousandth": 1000}
NUMBER_WORDS = frozenset([*_COUNTS, *FACTORS, *_PARTS, *(f"{part}s" for part in _PARTS)])

_DIGIT = "|".join(list(_COUNTS)[1:10])
_TO_99 = rf"(?:(?:{'|'.join(_TENS.split())})(?:[ -]+(?:{_DIGIT})\b)?|{'|'.join(list(_COUNTS)[19::-1])})\b"
_SCALE = rf"[ -]+(?:{'|'.join(SCALES)})\b"
# "Three quarters" are as often coins as a fraction, so the fraction needs its hyphen.
_PART = rf"(?:-|(?! +quarters) +)(?:{'|'.join(_PARTS)})s?\b"
SPELLED = rf"\b{_TO_99}(?:(?:{_SCALE})+(?: +and)? +{_TO_99}){{0,8}}(?:{_SCALE}){{0,3}}(?:{_PART})?"
"""The pattern of a number in words."""

NUMERAL = r"""(?: [0-9]*\.[0-9]*(?: \\overline\ ?(?:\{[0-9]+\}|[0-9]) | \([0-9]+\) ) | [0-9]*\.[0-9]+…
                | (?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)? )"""
"""The verbose pattern of a number in digits."""
_RECURRING = re.compile(r"([0-9]*)\.([0-9]*)[^0-9]+([0-9]+).?")
_TRAILING_OFF = re.compile(r"([0-9]*)\.([0-9]{0,20}?)(?=[0-9]{3})([0-9]{1,20}?)\3+…")


def spelled(text: str) -> str:
    """The digits for a match of `SPELLED`."""
    total = group = 0
    for word in re.findall(r"[a-z]+", text.casefold()):
        if word in _COUNTS:
            group += _COUNTS[word]
        elif word == "hundred":
            group *= 100
        elif word in SCALES:
            total, group = total + group * SCALES[word], 0
        elif part := _PARTS.get(word) or _PARTS.get(word[:-1]):
            return f"{total + group}/{part}"
    return str(total + group)


def numeral(text: str) -> Expr:
    """The value of a match of `NUMERAL`."""
    if text.isdigit():
        return Num(Fraction(int(text)))
    if text[-1] == "…" or "(" in text or "\\" in text:
        if not (match := (_TRAILING_OFF if text[-1] == "…" else _RECURRING).fullmatch(text)):
            raise Unreadable("its digits trail off")
        whole, fixed, cycle = match.groups()
        return Num((int(f"0{whole}{fixed}") + Fraction(int(cycle), 10 ** len(cycle) - 1)) / 10 ** len(fixed))
    mantissa, _, exponent = text.lower().partition("e")
    number = Num(Fraction(mantissa))
    # The power stays unworked, because 1e999999999 would fill the memory.
    return op("mul", number, op("pow", Num(Fraction(10)), Num(Fraction(exponent)))) if exponent else number
