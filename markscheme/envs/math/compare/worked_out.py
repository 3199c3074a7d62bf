"""Whether an answer is worked out, or only restates the calculation."""

import math
from fractions import Fraction

from markscheme.envs.math.parse.values import Container, Expr, Num, Op, Option, Quantity, Ratio, Sym, Value, walk


def is_finished(gold: Value, answer: Value) -> bool:
    """If the gold holds only plain numbers, so must the answer. It may never leave more to do than the gold."""
    if all(map(_is_atom, _expressions(gold))) and not all(map(_is_atom, _expressions(answer))):
        return False
    return _steps_left(answer) <= _steps_left(gold)


def _expressions(value: Value) -> list[Expr]:
    """The outermost expressions in a value."""
    if isinstance(value, Expr):
        return [value]
    if isinstance(value, Container):
        return [expression for item in value.items for expression in _expressions(item)]
    inner = value.amount if isinstance(value, Quantity) else value.content if isinstance(value, Option) else None
    return _expressions(inner) if inner else []


def _is_atom(expression: Expr) -> bool:
    """A letter, a number, a fraction of whole numbers or a number in scientific notation."""
    match expression:
        case Op("neg", (inner,)):
            return isinstance(inner, Op | Sym) and _is_atom(inner)
        case Op("mul", (Num(top), Op("inv", (Num(bottom),)))):
            return top.denominator == bottom.denominator == 1
        case Op("mul", (Num(mantissa), Op("pow", (Num(base), Num(exponent))))):
            return base == 10 and 1 <= abs(mantissa) < 10 and exponent.denominator == 1
    return isinstance(expression, Num | Sym)


def _steps_left(value: Value) -> int:
    """The operations that could be done on numbers alone, cancelling included."""
    scientific = sum(isinstance(part, Op) and part.name == "mul" and _is_scientific(part) for part in walk(value))
    return sum(map(_is_step, walk(value))) - scientific


def _is_scientific(product: Op) -> bool:
    return _is_atom(product) and isinstance(product.args[1], Op) and product.args[1].name == "pow"


def _is_step(value: Value) -> bool:
    match value:
        case Ratio(items):
            return _cancels([item.value for item in items if isinstance(item, Num)])
        case Op("mul", (Num(top), Op("inv", (Num(bottom),)))):
            return abs(bottom) == 1 or _cancels([top, bottom])
        case Op("add" | "mul", arguments):
            return sum(map(_is_number, arguments)) > 1
        case Op("pow", (base, Num(exponent))):
            return _is_number(base) and exponent.denominator == 1
        case Op("root", (Num(number), Num(degree))):
            return degree == 2 and number >= 0 and math.isqrt(int(number)) ** 2 == number
        case Op("factorial" | "factorial2" | "binom" | "gcd" | "lcm" | "mod" | "abs" | "min" | "max", arguments):
            return all(map(_is_number, arguments))
    return False


def _is_number(expression: Expr) -> bool:
    return _is_atom(expression) and not any(isinstance(part, Sym) for part in walk(expression))


def _cancels(numbers: list[Fraction]) -> bool:
    return len(numbers) > 1 and math.gcd(*(number.numerator for number in numbers)) != 1
