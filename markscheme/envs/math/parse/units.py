"""Reads the words after a number as a unit."""

from collections.abc import Iterable, Iterator

from markscheme.envs.math.parse.values import Unit, Unreadable
from markscheme.envs.math.vocabulary import COMPOUND_UNITS, POWERS_AFTER, POWERS_BEFORE, UNIT_NAMES


def unit_of(words: Iterable[str | int]) -> Unit:
    """The unit that these words spell. A number among them is the power of the word before it.

    `m / s 2` gives meter¹ second⁻². A word that names no unit, such as "apples", is kept as a noun.
    """
    powers: dict[str, int] = {}
    sign = 1  # -1 after "per"
    next_power = 1  # 2 after "square"
    name = ""
    for word in _spelled_out(words):
        if isinstance(word, int):
            if not name:
                raise Unreadable("a power stands where a unit should")
            powers[name] *= word
        elif word in ("per", "/"):
            sign = -1
        elif word in POWERS_BEFORE:
            next_power = POWERS_BEFORE[word]
        else:
            name = UNIT_NAMES.get(word) or word.removesuffix("s")
            powers[name] = powers.get(name) or sign * next_power
            next_power = 1
    return frozenset(powers.items())


def _spelled_out(words: Iterable[str | int]) -> Iterator[str | int]:
    """The words, with "mph" as "mi per h" and "squared" as 2."""
    for word in words:
        if isinstance(word, int):
            yield word
            continue
        for part in COMPOUND_UNITS.get(word, (word,)):
            yield POWERS_AFTER.get(part, part)
