"""Checks the working in an answer such as `x = 2 + 3 = 5`, and drops it."""

from fractions import Fraction
from typing import cast

from markscheme.envs.math.compare.evaluate import Undefined
from markscheme.envs.math.compare.expressions import Calculator
from markscheme.envs.math.parse.values import (
    Expr,
    Listing,
    Num,
    Op,
    Quantity,
    Relation,
    Sym,
    Unit,
    Value,
    amount_of,
    minus,
    op,
    variables,
)

_MAX_PLACES = 20


def without_working(value: Value, calculator: Calculator, *, rounded: bool = False) -> Value:
    """The value with each chain of equations cut down to its result. A false chain stays whole.

    Of `1/3 ≈ 0.33` the exact side is kept, or with `rounded` the decimal, if it is rounded rightly.
    """
    if isinstance(value, Listing):
        if value.joiner == "or" and len(value.items) == 2:
            exact, decimal = value.items
            if _rounds_to(exact, decimal, calculator):  # "1/3 or 0.33" is one answer
                return decimal if rounded else exact
        items = [without_working(item, calculator, rounded=rounded) for item in value.items]
        return Listing(tuple(items), value.joiner)
    if not isinstance(value, Relation) or not set(value.signs) <= {"=", "≈"}:
        return value
    sides = _without_approximation(value, calculator, rounded)
    return _result(sides) if _numbers_agree(sides, calculator) else value


def _without_approximation(chain: Relation, calculator: Calculator, rounded: bool) -> list[Value]:
    """The sides of a chain. If it ends by rounding, only the exact or the rounded ones."""
    sides = list(chain.items)
    exact, decimal = sides[-2:]
    if not (_is_constant(exact) and _is_constant(decimal)):
        return sides
    rounds = _rounds_to(exact, decimal, calculator)
    if rounds and rounded:
        return [decimal] if _is_constant(sides[0]) else [sides[0], decimal]
    if rounds or chain.signs[-1] == "≈":
        return sides[:-1]
    return sides


def _numbers_agree(sides: list[Value], calculator: Calculator) -> bool:
    """Whether all constant sides in the same unit are equal. "2 hours = 120 minutes" is trusted."""
    first_in_unit: dict[Unit | None, Expr] = {}
    for side in filter(_is_constant, sides):
        unit = side.unit if isinstance(side, Quantity) else None
        amount = cast(Expr, amount_of(side))
        if not calculator.equal(first_in_unit.setdefault(unit, amount), amount):
            return False
    return True


def _result(sides: list[Value]) -> Value:
    """What a true chain says: its last side, with a name if it gives one."""
    first = sides[0]
    last = sides[-1]
    if len(sides) > 2 and all(map(_is_variable, sides[:-1])):  # x = y = 1
        return Listing(tuple(Relation((side, last), ("=",)) for side in sides[:-1]), ",")
    if _is_constant(first) and _is_variable(last):  # 5 = x
        return Relation((last, first), ("=",))
    if len(sides) == 1 or (_is_constant(first) and _is_constant(last)):
        return last
    return Relation((first, last), ("=",))


def _is_variable(value: Value) -> bool:
    return isinstance(value, Sym) and bool(variables(value))


def _is_constant(value: Value) -> bool:
    return isinstance(amount_of(value), Expr) and not variables(value)


def _rounds_to(exact: Value, decimal: Value, calculator: Calculator) -> bool:
    """Whether the decimal is not the exact value, but is within half its last place of it."""
    exact = amount_of(exact)
    decimal = amount_of(decimal)
    if not (isinstance(exact, Op | Sym) and isinstance(decimal, Num)) or variables(exact):
        return False
    if calculator.equal(exact, decimal):
        return False
    places = _decimal_places(decimal.value)
    if not places:
        return False
    half_a_place = Num(Fraction(1, 2 * 10**places))
    error = op("abs", minus(exact, decimal))
    try:
        return calculator.sign(half_a_place, error, point={}) >= 0
    except Undefined:
        return False


def _decimal_places(number: Fraction) -> int | None:
    for places in range(_MAX_PLACES):
        if (number * 10**places).denominator == 1:
            return places
    return None
