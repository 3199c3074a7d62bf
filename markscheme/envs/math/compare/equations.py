"""Equations and inequalities: chains of working, assignments, and relations that say the same."""

import re
from fractions import Fraction
from itertools import pairwise
from typing import cast

from markscheme.envs.math.compare.evaluate import Undefined
from markscheme.envs.math.compare.expressions import Calculator, points
from markscheme.envs.math.parse.values import (
    ZERO,
    Bracketed,
    Expr,
    Listing,
    Matrix,
    Num,
    Op,
    Quantity,
    Relation,
    Sym,
    Unit,
    Value,
    Words,
    minus,
    op,
    renamed,
    variables,
    walk,
)

_COORDINATES = frozenset("xyz")
_MAX_PLACES = 20
_FUNCTION_NAME = re.compile(r"(.+)\((\w)\)")


def settle(value: Value, calculator: Calculator, *, rounded: bool = False) -> Value:
    """Drop the working from a chain such as `x = 2 + 3 = 5`, unless it is false.

    Of `1/3 ≈ 0.33` the exact side is kept, or with `rounded` the decimal, if it is rounded correctly.
    """
    if isinstance(value, Listing):
        if value.joiner == "or" and len(value.items) == 2 and _rounds_to(value.items[0], value.items[1], calculator):
            return value.items[rounded]
        return Listing(tuple(settle(item, calculator, rounded=rounded) for item in value.items), value.joiner)
    if not isinstance(value, Relation) or not set(value.signs) <= {"=", "≈"}:
        return value
    sides, last = list(value.items), value.items[-1]
    if _is_constant(sides[-2]) and _is_constant(last):
        rounds = _rounds_to(sides[-2], last, calculator)
        if rounds and rounded:
            del sides[1 if not _is_constant(sides[0]) else 0 : -1]
        elif rounds or value.signs[-1] == "≈":
            sides.pop()
    earlier: dict[Unit | None, Expr] = {}  # "2 hours = 120 minutes" can't be checked
    for side in sides:
        unit = side.unit if isinstance(side, Quantity) else None
        amount = cast(Expr, _amount(side))
        if _is_constant(side) and not calculator.equal(earlier.setdefault(unit, amount), amount):
            return value
    first, last = sides[0], sides[-1]
    if len(sides) > 2 and all(isinstance(side, Sym) and variables(side) for side in sides[:-1]):  # x = y = 1
        return Listing(tuple(Relation((side, last), ("=",)) for side in sides[:-1]), ",")
    if _is_constant(first) and isinstance(last, Sym) and not _is_constant(last):  # 5 = x
        return Relation((last, first), ("=",))
    if len(sides) == 1 or (_is_constant(first) and _is_constant(last)):
        return last
    return Relation((first, last), ("=",))


def assignment(value: Value) -> tuple[Value, Value] | None:
    """The name and the value, if this gives a name to a value and is not an equation still to be solved."""
    if not isinstance(value, Relation) or value.signs not in (("=",), ("∈",)):
        return None
    name, given = value.items
    named = _is_name(name) or (isinstance(given, Matrix) and isinstance(name, Op) and name.name == "pow")
    return (name, given) if named and not variables(name) & variables(given) else None


def same_function(gold: tuple[Value, Value], answer: tuple[Value, Value], calculator: Calculator) -> bool:
    """`f(x) = x + 1` is `f(n) = n + 1`, and `y = x + 1`."""
    match gold, answer:
        case (Sym(name), Num() | Sym() | Op() as body), (Sym(other_name), Num() | Sym() | Op() as other_body):
            calls = [_FUNCTION_NAME.fullmatch("f(x)" if text == "y" else text) for text in (name, other_name)]
            if calls[0] and calls[1] and (calls[0][1] == calls[1][1] or "y" in (name, other_name)):
                ours, theirs = calls[0][2], calls[1][2]
                swapped = renamed(other_body, {theirs: ours, ours: theirs})
                return (ours + theirs).isalpha() and calculator.equal(body, swapped)
    return False


def same_relation(gold: Relation, answer: Relation, calculator: Calculator) -> bool:
    """Whether each comparison in one is a comparison in the other, rearranged or scaled."""
    ours, theirs = _against_zero(gold), _against_zero(answer)
    if not ours or len(ours) != len(theirs):
        return False
    return any(
        all(_proportional(*first, *second, calculator) for first, second in zip(ours, order, strict=True))
        for order in (theirs, theirs[::-1])
    )


def _against_zero(relation: Relation) -> list[tuple[Expr, str]]:
    """Each comparison as an expression that is = ≠ < or ≤ zero. An equation is cleared of its denominator."""
    comparisons: list[tuple[Expr, str]] = []
    for (left, right), sign in zip(pairwise(map(_amount, relation.items)), relation.signs, strict=True):
        if not (isinstance(left, Expr) and isinstance(right, Expr)):
            return []
        if sign == "=":  # y = 6/x is xy = 6
            comparisons.append((op("mul", minus(left, right), *_denominators(left), *_denominators(right)), sign))
            continue
        flipped = {">": "<", "≥": "≤"}.get(sign)
        comparisons.append((minus(right, left), flipped) if flipped else (minus(left, right), sign))
    return comparisons


def _denominators(side: Expr) -> list[Expr]:
    """What the side as a whole is divided by."""
    if not isinstance(side, Op):
        return []
    if side.name == "inv":
        return [side.args[0]]
    return [found for part in side.args for found in _denominators(part)] if side.name in ("mul", "neg") else []


def _proportional(gold: Expr, sign: str, answer: Expr, other_sign: str, calculator: Calculator) -> bool:
    """g is a constant multiple of a if g(x) a(x') = g(x') a(x) for all x and x'."""
    if sign != other_sign or not variables(gold) or calculator.equal(ZERO, gold) or calculator.equal(ZERO, answer):
        return False
    primed = {name: f"{name}′" for name in variables(gold) | variables(answer)}
    if not calculator.equal(op("mul", gold, renamed(answer, primed)), op("mul", renamed(gold, primed), answer)):
        return False
    if sign not in "<≤":
        return True
    for point in points((gold, answer)):
        try:
            if direction := calculator.sign(gold, ZERO, point):
                return direction == calculator.sign(answer, ZERO, point)
        except Undefined:
            continue
    return False


def _is_name(value: Value) -> bool:
    """`x`, `AB`, `m + n`, `cos 2a`, `(x, y)` or a word. `2k` is still to be solved, and `x + y` is part of a curve."""
    if isinstance(value, Sym | Words):
        return True
    if isinstance(value, Bracketed):
        return all(isinstance(item, Sym) for item in value.items)
    names = variables(value)
    is_ratio = isinstance(value, Op) and value.name in ("sin", "cos", "tan")
    if not names or (not is_ratio and any(isinstance(part, Num) for part in walk(value))):
        return False
    return len(names) == 1 or not names & _COORDINATES


def _is_constant(value: Value) -> bool:
    return isinstance(_amount(value), Expr) and not variables(value)


def _amount(value: Value) -> Value:
    return value.amount if isinstance(value, Quantity) else value


def _rounds_to(exact: Value, decimal: Value, calculator: Calculator) -> bool:
    exact, decimal = _amount(exact), _amount(decimal)
    if not (isinstance(exact, Op | Sym) and isinstance(decimal, Num)) or variables(exact):
        return False
    if calculator.equal(exact, decimal):
        return False
    places = next((n for n in range(_MAX_PLACES) if (decimal.value * 10**n).denominator == 1), 0)
    try:
        error = op("abs", minus(exact, decimal))
        return places > 0 and calculator.sign(Num(Fraction(1, 2 * 10**places)), error, {}) >= 0
    except Undefined:
        return False
