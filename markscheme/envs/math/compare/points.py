"""Chooses the values of the variables at which two expressions are compared.

They are seeded by each variable's name, so that every machine gives the same verdict.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache

from markscheme.envs.math.compare.evaluate import Point, plain_value
from markscheme.envs.math.parse.values import Expr, Num, Op, variables, walk

_REAL_SIZES = (1, 4, 9, 2, 1, 6, 40, 300)
_WHOLE_NUMBERS = (*range(1, 25), 37, 60, 101, 128)
_FAR_SIZES = (10**6, -(10**6), 10**18, -(10**18))
_DENOMINATOR = 1009  # a prime, so that no value is a round number by accident

_COUNTING = frozenset(["factorial", "factorial2", "binom", "gcd", "lcm", "mod", "alternating"])
_ROUNDING = frozenset(["floor", "ceil"])
_PIECEWISE = frozenset(["abs", "min", "max", "mod", "root", *_ROUNDING])
_REAL_NAMES = frozenset("xyztθαβ")


def features_of(expressions: Iterable[Expr]) -> set[str]:
    """The operations used. "log" has no base, and "alternating" is a power such as (-1)^n."""
    return {
        _feature(part)
        for expression in expressions
        for part in walk(expression)
        if isinstance(part, Op)
    }


def _feature(operation: Op) -> str:
    if operation.name == "log" and len(operation.args) > 1:
        return "log with a base"
    if operation.name == "pow":
        base, exponent = operation.args
        if isinstance(base, Num) and base.value < 0 and variables(exponent):
            return "alternating"
        power = plain_value(exponent)
        if power and power.denominator > 1:
            return "root"
    return operation.name


def points(expressions: Sequence[Expr], features: set[str] | None = None) -> Iterator[Point]:
    """The points to try. With no variables there is one, which is empty."""
    names = {name for expression in expressions for name in variables(expression)}
    if not names:
        yield {}
        return
    if features is None:
        features = features_of(expressions)
    whole = _whole_names(names, features)
    # Expressions that count or round often agree by chance, so they get more points.
    count = len(_WHOLE_NUMBERS) if features & (_COUNTING | _ROUNDING) else len(_REAL_SIZES)
    for index in range(count):
        yield {name: _values(name, name in whole)[index] for name in names}
    if features & _PIECEWISE:  # |x - 1000| is 1000 - x at all the points so far
        for size in _FAR_SIZES:
            yield {name: _far_value(name, name in whole, size) for name in names}


def _whole_names(names: set[str], features: set[str]) -> set[str]:
    """The variables that stand for whole numbers, as the n of n! and of ⌊n/2⌋ does."""
    if features & _COUNTING:
        return names
    if features & _ROUNDING:
        return names - _REAL_NAMES
    return set()


def _far_value(name: str, whole: bool, size: int) -> Fraction:
    value = size * _values(name, False)[0]
    return Fraction(abs(int(value))) if whole else value


@lru_cache(maxsize=512)
def _values(name: str, whole: bool) -> list[Fraction]:
    """A variable's value at each point."""
    generator = random.Random(name.encode(errors="replace"))
    if whole:
        shuffled = generator.sample(_WHOLE_NUMBERS, len(_WHOLE_NUMBERS))
        return [Fraction(number) for number in shuffled]
    # All variables are positive at the first four points, so that roots and logarithms have
    # values there. All are negative at the fifth, and each has its own signs at the next two.
    signs = [1, 1, 1, 1, -1, *generator.choice([(1, -1), (-1, 1)]), 1]
    values: list[Fraction] = []
    while len(values) < len(_WHOLE_NUMBERS):
        for sign, size in zip(signs, _REAL_SIZES, strict=True):
            share = Fraction(generator.randrange(200, _DENOMINATOR), _DENOMINATOR)
            values.append(sign * size * share)
    return values
