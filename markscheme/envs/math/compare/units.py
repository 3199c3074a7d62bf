"""When two units are the same, and what a unit means beside none. No unit is ever converted."""

from markscheme.envs.math.parse.values import (
    Expr,
    Num,
    Quantity,
    Sym,
    Unit,
    Value,
    as_quotient,
    op,
    variables,
)
from markscheme.envs.math.vocabulary import UNIT_NAMES

PERCENT: Unit = frozenset({("percent", 1)})
_DEGREE: Unit = frozenset({("degree", 1)})
_MEASURES = frozenset(UNIT_NAMES.values())


def same_unit(first: Unit, second: Unit) -> bool:
    """Measures must agree, whatever nouns follow them. Things only counted must share a noun."""
    ours = _measures(first)
    theirs = _measures(second)
    if not ours and not theirs:
        return bool(first & second)
    if _DEGREE in (ours, theirs):  # "25 degrees" leaves the scale of a temperature unsaid
        return ours >= _DEGREE and theirs >= _DEGREE
    return ours == theirs


def _measures(unit: Unit) -> Unit:
    return frozenset((name, power) for name, power in unit if name in _MEASURES)


def other_readings(quantity: Quantity, other: Value) -> list[Value]:
    """What a quantity may mean, apart from its amount, beside a value that has no unit."""
    if not isinstance(quantity.amount, Expr):
        return []
    readings: list[Value] = []
    if quantity.unit == PERCENT:
        readings.append(op("percent", quantity.amount))
    # Beside 5m, what was read as 5 metres may be 5 times m.
    names = sorted(variables(other))
    if _spell(names, quantity.unit) or _spell(names[::-1], quantity.unit):
        readings.append(op("mul", quantity.amount, *map(Sym, names)))
    return readings


def _spell(letters: list[str], unit: Unit) -> bool:
    name = UNIT_NAMES.get("".join(letters).lower())
    return name is not None and unit == {(name, 1)}


def is_share(gold: Value) -> bool:
    """Whether a bare gold is a number below 1, which is taken for a share of the whole."""
    if isinstance(gold, Num):
        return 0 < abs(gold.value) < 1
    fraction = as_quotient(gold)
    return fraction is not None and abs(fraction.top) < abs(fraction.bottom)
