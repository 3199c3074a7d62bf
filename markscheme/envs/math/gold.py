"""Reads the gold answer as data sets give it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from numbers import Number
from typing import cast

from markscheme.core.boxes import boxes
from markscheme.envs.math.extract.sentence import Wanted
from markscheme.envs.math.parse.parser import MAX_LENGTH, parse
from markscheme.envs.math.parse.values import Listing, Option, Sym, Words, walk

_TOO_LONG = f"is longer than {MAX_LENGTH} characters"


class UnusableGold(Exception):
    """No answer could be judged against this gold. The message completes "the gold answer …"."""


@dataclass(frozen=True, slots=True)
class Gold:
    accepted: tuple[str, ...]
    wanted: Wanted
    """What kind of thing to look for. The finder is never told the value."""


def read_gold(cell: object) -> Gold:
    """Read text, a number, or a list of accepted answers."""
    if isinstance(cell, str):
        return _from_text(cell) if len(cell) <= MAX_LENGTH else _from_text.__wrapped__(cell)
    if getattr(cell, "ndim", 0):  # a NumPy array
        cell = list(cast(Iterable[object], cell))
    if isinstance(cell, list | tuple):
        if not cell or any(isinstance(entry, list | tuple) for entry in cell):
            raise UnusableGold("is a list of lists" if cell else "is an empty list")
        golds = [read_gold(entry) for entry in cell]
        wanted = Wanted(any(gold.wanted.several for gold in golds), all(gold.wanted.words for gold in golds))
        return Gold(tuple(text for gold in golds for text in gold.accepted), wanted)
    if cell is None or (isinstance(cell, Number) and cell != cell):
        raise UnusableGold("is missing")
    if not isinstance(cell, Number):
        raise UnusableGold(f"is a {type(cell).__name__}, not text, a number or a list of those")
    if isinstance(cell, int) and cell.bit_length() > 4 * MAX_LENGTH:  # too long for `str`
        raise UnusableGold(_TOO_LONG)
    return read_gold(str(cell))


@lru_cache(maxsize=4096)
def _from_text(text: str) -> Gold:
    text = text.rpartition("####")[2].strip()
    if text.startswith('["'):  # a list that went through a CSV file
        try:
            return read_gold(json.loads(text))
        except (ValueError, RecursionError):
            raise UnusableGold("starts as a JSON list but is not one") from None
    if found := boxes(text):
        if not found[-1].closed:
            raise UnusableGold("has a box that never closes")
        is_solution = any(len(word) > 3 and word.isalpha() for word in text[: found[0].start].split())
        text = found[-1].content if is_solution or len(found) == 1 else text
    if len(text) > MAX_LENGTH:
        raise UnusableGold(_TOO_LONG)
    parsed = parse(text)
    if not parsed.spelling.strip("{} ") and text != "{}":
        raise UnusableGold("is blank")
    value = parsed.value
    if value is None:
        if parsed.spelling.count("{") != parsed.spelling.count("}"):
            raise UnusableGold("has braces that don't match")
        return Gold((text,), Wanted(several=False, words=not any(map(str.isdigit, text)) and not parsed.unknown))
    is_letter = isinstance(value, Option) or (isinstance(value, Sym) and value.name in tuple("ABCDEFGHIJ"))
    has_words = any(isinstance(part, Words) for part in walk(value)) or value == Listing((), "{}")
    return Gold((text,), Wanted(several=isinstance(value, Listing), words=is_letter or has_words))
