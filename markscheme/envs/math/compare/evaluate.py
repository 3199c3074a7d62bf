"""The value of an expression at one point: exact while it can be, otherwise in high precision."""

import math
import operator
import threading
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

from markscheme.envs.math.parse.values import Expr, Num, OverLimit, Sym

Number = Any
"""A `Fraction`, or one of mpmath's real or complex numbers."""

_MAX_EXACT_BITS = 1 << 18
_MAX_SPREAD = 4096
_MAX_FACTORIAL = 20_000
_EFFORT = 400_000  # in units of roughly a microsecond
_TOO_LARGE = "it is too large to work out"
_ARITHMETIC: dict[str, Callable[[Number, Number], Number]] = {"add": operator.add, "mul": operator.mul}
_EXPONENTIAL = ("exp", "sinh", "cosh", "tanh")


class Undefined(Exception):
    """The expression has no value at this point."""


class Effort:
    """A budget for one comparison. It counts work and not time, so that every machine gives the same verdict."""

    def __init__(self) -> None:
        self.left = _EFFORT

    def spend(self, amount: int) -> None:
        self.left -= amount
        if self.left < 0:
            raise OverLimit(_TOO_LARGE)


class _Contexts(threading.local):
    """mpmath keeps the precision in a context, so each thread needs its own."""

    @cached_property
    def mp(self) -> Any:
        import mpmath  # most answers are rational, and never need it

        return mpmath.MPContext()


_CONTEXTS = _Contexts()


class Evaluation:
    """Evaluates with enough digits for numbers whose sizes lie within 2 ** ±`spread`.

    `seen` is the spread that was met. If it is wider, a small term may have been lost: evaluate again with that.
    """

    def __init__(self, point: Mapping[str, Fraction], spread: int, log_base: Expr, effort: Effort) -> None:
        self.point, self.log_base, self.effort = point, log_base, effort
        self.seen = spread
        self.precision = 128 + 4 * spread
        self.noise = -96 - 2 * spread  # the binary exponent below which a difference is only rounding
        self.left_the_reals = False

    @cached_property
    def mp(self) -> Any:
        _CONTEXTS.mp.prec = self.precision
        return _CONTEXTS.mp

    def value(self, expression: Expr) -> Number:
        if isinstance(expression, Num):
            return expression.value
        if isinstance(expression, Sym):
            return self.symbol(expression.name)
        arguments = [self.value(argument) for argument in expression.args]
        try:
            if step := _ARITHMETIC.get(expression.name):
                return reduce(lambda left, right: self.checked(step(*self.alike(left, right))), arguments)
            return self.checked(self.apply(expression.name, *arguments))
        except (ZeroDivisionError, ValueError):
            raise Undefined from None

    def difference(self, left: Number, right: Number) -> Number:
        """`left - right`, and exactly 0 if that is only rounding."""
        gap = operator.sub(*self.alike(left, right))
        return gap if isinstance(gap, Fraction) or self.mp.mag(gap) > self.noise else Fraction(0)

    def symbol(self, name: str) -> Number:
        if name in self.point:
            return self.point[name]
        if name == "∞":
            raise Undefined
        return +{"π": self.mp.pi, "e": self.mp.e, "i": self.mp.j}[name]

    def alike(self, left: Number, right: Number) -> tuple[Number, Number]:
        if isinstance(left, Fraction) and isinstance(right, Fraction):
            self.effort.spend(_bits(left) * _bits(right) >> 18)
            return left, right
        return self.inexact(left), self.inexact(right)

    def inexact(self, number: Number) -> Number:
        if not isinstance(number, Fraction):
            return number
        self.note(_bits(number))
        return self.mp.mpf(number.numerator) / number.denominator

    def note(self, spread: int) -> None:
        if spread > _MAX_SPREAD:
            raise OverLimit(_TOO_LARGE)
        self.seen = max(self.seen, spread)

    def checked(self, number: Number) -> Number:
        if isinstance(number, Fraction):
            self.effort.spend(4 + (_bits(number) >> 8))
            if _bits(number) > _MAX_EXACT_BITS:
                raise OverLimit(_TOO_LARGE)
            return number
        self.effort.spend(15 + (self.precision**2 >> 19))
        if not self.mp.isfinite(number):
            raise Undefined
        if number:
            self.note(abs(self.mp.mag(number)))
        return number

    def real(self, number: Number) -> Number:
        if self.difference(Fraction(0) if isinstance(number, Fraction) else number.imag, Fraction(0)):
            raise Undefined
        return number.real

    def floor(self, number: Number) -> Fraction:
        if isinstance(number, Fraction):
            return Fraction(math.floor(number))
        nearest = Fraction(int(self.mp.nint(number := self.real(number))))
        return nearest - 1 if self.difference(number, nearest) < 0 else nearest

    def integer(self, number: Number) -> int:
        if self.difference(number, whole := self.floor(number)):
            raise Undefined
        return int(whole)

    def apply(self, name: str, first: Number, *rest: Number) -> Number:
        match name:
            case "neg":
                return -first
            case "inv":
                return 1 / first
            case "abs":
                return abs(first)
            case "percent":
                return first / 100
            case "degree":
                return self.inexact(first) * self.mp.pi / 180
            case "pow":
                return self.power(first, rest[0])
            case "root" | "cbrt":
                return self.power(first, 1 / rest[0] if rest else Fraction(1, 3))
            case "floor":
                return self.floor(first)
            case "ceil":
                return -self.floor(-first)
            case "min" | "max":
                return reduce(lambda *pair: self.ordered(*pair)[name == "max"], rest, first)
            case "factorial" | "factorial2" | "binom" | "gcd" | "lcm" | "mod":
                return Fraction(self.count(name, *map(self.integer, (first, *rest))))
            case "log" | "lg":
                base = rest[0] if rest else Fraction(10) if name == "lg" else self.value(self.log_base)
                return self.function("ln", first) / self.function("ln", base)
        return self.function(name, first)

    def ordered(self, left: Number, right: Number) -> tuple[Number, Number]:
        return (left, right) if self.real(self.difference(left, right)) < 0 else (right, left)

    def count(self, name: str, first: int, *rest: int) -> int:
        if name in ("gcd", "lcm", "mod"):
            self.effort.spend(sum(number.bit_length() for number in (first, *rest)) ** 2 >> 18)
            return first % rest[0] if name == "mod" else (math.gcd if name == "gcd" else math.lcm)(first, *rest)
        if first < 0:
            raise Undefined
        factors = max(min(rest[0], first - rest[0]), 0) if rest else first
        if factors > _MAX_FACTORIAL or factors * first.bit_length() > 2 * _MAX_EXACT_BITS:
            raise OverLimit(_TOO_LARGE)
        self.effort.spend((factors * first.bit_length()) ** 2 >> 19)
        if name == "binom":
            return math.comb(first, rest[0])
        return math.factorial(first) if name == "factorial" else math.prod(range(first, 0, -2))

    def power(self, base: Number, exponent: Number) -> Number:
        rational = isinstance(exponent, Fraction)
        if rational and exponent.denominator == 1 and isinstance(base, Fraction):
            bits = (_bits(base) - 1) * abs(exponent.numerator)
            if bits > _MAX_EXACT_BITS:
                raise OverLimit(_TOO_LARGE)
            self.effort.spend(bits >> 5)
            return base**exponent.numerator
        base = self.inexact(base)
        if rational and exponent.denominator % 2 and not base.imag and base.real < 0:  # odd roots stay real
            return self.power(-base, exponent) * (-1 if exponent.numerator % 2 else 1)
        if abs(exponent := self.inexact(exponent)) > 4 * _MAX_SPREAD:
            raise OverLimit(_TOO_LARGE)
        return self.function("power", base, exponent)

    def function(self, name: str, *arguments: Number) -> Number:
        numbers = [self.inexact(argument) for argument in arguments]
        if name != "power" and abs(numbers[0] if name in _EXPONENTIAL else numbers[0].imag) > _MAX_SPREAD:
            raise OverLimit(_TOO_LARGE)
        self.effort.spend(80 + (self.precision**2 >> 11))
        result = getattr(self.mp, name)(*numbers)
        self.left_the_reals |= bool(result.imag) and not any(number.imag for number in numbers)
        return result


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())
