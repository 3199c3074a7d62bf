"""Units: their spellings, and when two are the same. None is converted into another."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain

from markscheme.envs.math.parse.values import Unit, Unreadable

# Each unit's name, then its other spellings. Plurals in -s need no entry.
_SPELLINGS = """
    meter metre m, kilometer kilometre km, centimeter centimetre cm, millimeter millimetre mm, decimeter decimetre dm,
    nanometer nanometre nm, inch inches in, foot feet ft, yard yd, mile mi, acre, hectare ha,
    gram g, kilogram kg kilo, milligram mg, pound lb £, ounce oz, ton tonne,
    liter litre l, milliliter millilitre ml, gallon gal, quart qt, pint pt, cup, teaspoon tsp, tablespoon tbsp,
    second sec s, millisecond ms, minute min, hour hr h, day, week wk, month, year yr, decade, century centuries,
    dollar usd $, cent ¢, euro eur €, yen yuan ¥, rupee ₹, percent %, degree deg °, radian rad,
    celsius, fahrenheit, kelvin k, newton n, joule j, kilojoule kj, watt w, kilowatt kw, kwh, volt v, ampere amp, ohm,
    hertz hz, pascal pa, kilopascal kpa, mole mol, calorie cal, kilocalorie kcal, byte, kilobyte kb, megabyte mb,
    gigabyte gb
"""
_NAMES = {spelling: entry.split()[0] for entry in _SPELLINGS.split(",") for spelling in entry.split()}
_NAMES |= {f"{spelling}s": name for spelling, name in _NAMES.items() if len(spelling) > 1}
_COMPOUNDS: dict[str | int, tuple[str | int, ...]] = {
    "mph": ("mi", "per", "h"),
    "kph": ("km", "per", "h"),
    "cc": ("cm", 3),
}
_POWERS_BEFORE = {"square": 2, "sq": 2, "cubic": 3, "cu": 3}
_POWERS_AFTER = {"squared": 2, "cubed": 3}
_MEASURES = frozenset(_NAMES.values())

UNIT_WORDS = frozenset([*_NAMES, *map(str, _COMPOUNDS), *_POWERS_BEFORE, *_POWERS_AFTER, "per", "unit", "units"])
PERCENT: Unit = frozenset({("percent", 1)})
_DEGREE: Unit = frozenset({("degree", 1)})


def unit_of(words: Iterable[str | int]) -> Unit:
    """The unit that these words spell. A number among them is the power of the word before it."""
    powers: Counter[str] = Counter()
    sign, power, last = 1, 1, ""
    for word in chain.from_iterable(_COMPOUNDS.get(entry, (entry,)) for entry in words):
        if isinstance(word, int) or word in _POWERS_AFTER:
            if not last:
                raise Unreadable("a power stands where a unit should")
            powers[last] *= word if isinstance(word, int) else _POWERS_AFTER[word]
        elif word in ("per", "/"):
            sign = -1
        elif word in _POWERS_BEFORE:
            power = _POWERS_BEFORE[word]
        else:
            last = _NAMES.get(word) or word.removesuffix("s")
            powers[last], power = powers[last] or sign * power, 1
    return frozenset(powers.items())


def same_unit(first: Unit, second: Unit) -> bool:
    """Measures must agree, whatever nouns follow them. Things that are only counted must share a noun."""
    ours, theirs = ({part for part in unit if part[0] in _MEASURES} for unit in (first, second))
    if not ours and not theirs:
        return bool(first & second)
    if _DEGREE in (ours, theirs):  # "25 degrees" leaves the scale of a temperature unsaid
        return all(measures & _DEGREE for measures in (ours, theirs))
    return ours == theirs


def is_abbreviation(letters: str, unit: Unit) -> bool:
    """Whether these letters, read as a unit, are this unit: `5m` may be metres, or 5 times m."""
    return letters.lower() in _NAMES and unit == {(_NAMES[letters.lower()], 1)}
