"""Whether an answer is worked out, or only restates the calculation."""

import math
from collections.abc import Sequence
from fractions import Fraction

from markscheme.envs.math.parse.values import (
    Container,
    Expr,
    Num,
    Op,
    Option,
    Quantity,
    Ratio,
    Sym,
    Value,
    as_quotient,
    walk,
)

# On numbers alone, these always give a number.
_CALCULABLE = ("factorial", "factorial2", "binom", "gcd", "lcm", "mod", "abs", "min", "max")


def is_worked_out(gold: Value, answer: Value) -> bool:
    """Whether the answer leaves no more to do than the gold, and is as plain if that is plain."""
    if _is_plain(gold) and not _is_plain(answer):
        return False
    return _steps_left(answer) <= _steps_left(gold)


def _is_plain(value: Value) -> bool:
    """Whether each expression in the value is an atom."""
    if isinstance(value, Expr):
        return _is_atom(value)
    if isinstance(value, Container):
        return all(map(_is_plain, value.items))
    if isinstance(value, Quantity):
        return _is_plain(value.amount)
    if isinstance(value, Option) and value.content:
        return _is_plain(value.content)
    return True


def _is_atom(expression: Expr) -> bool:
    """A letter, a number, a fraction of whole numbers or a number in scientific notation."""
    if isinstance(expression, Num | Sym):
        return True
    if expression.name == "neg":
        inner = expression.args[0]
        return not isinstance(inner, Num) and _is_atom(inner)  # -5 is a `Num`, so this is --5
    fraction = as_quotient(expression)
    return fraction.has_whole_terms if fraction else _is_scientific(expression)


def _is_scientific(value: Value) -> bool:
    match value:
        case Op("mul", (Num(mantissa), Op("pow", (Num(base), Num(exponent))))):
            return base == 10 and 1 <= abs(mantissa) < 10 and exponent.denominator == 1
    return False


def _steps_left(value: Value) -> int:
    """The operations that could be done on numbers alone, cancelling included."""
    parts = list(walk(value))
    # The power of ten in 1.2 × 10^3 looks like a step, but is meant to stay.
    return sum(map(_is_step, parts)) - sum(map(_is_scientific, parts))


def _is_step(value: Value) -> bool:
    fraction = as_quotient(value)
    if fraction:
        return abs(fraction.bottom) == 1 or _cancels(fraction)
    match value:
        case Ratio(items):
            return _cancels([item.value for item in items if isinstance(item, Num)])
        case Op("add" | "mul", arguments):
            return sum(map(_is_number, arguments)) > 1
        case Op("pow", (base, Num(exponent))):
            return _is_number(base) and exponent.denominator == 1
        case Op("root", (Num(number), Num(degree))):
            return degree == 2 and number >= 0 and math.isqrt(int(number)) ** 2 == number
        case Op(name, arguments) if name in _CALCULABLE:
            return all(map(_is_number, arguments))
    return False


def _is_number(expression: Expr) -> bool:
    return _is_atom(expression) and not any(isinstance(part, Sym) for part in walk(expression))


def _cancels(numbers: Sequence[Fraction]) -> bool:
    return len(numbers) > 1 and math.gcd(*(number.numerator for number in numbers)) != 1
