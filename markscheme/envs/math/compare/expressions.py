"""Whether two expressions are equal: exactly if both are rational, otherwise by evaluation at seeded points."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import TypeVar

from markscheme.envs.math.compare.evaluate import Effort, Evaluation, Number, Undefined
from markscheme.envs.math.parse.values import Expr, Num, Op, OverLimit, Sym, variables, walk

Point = Mapping[str, Fraction]
Item = TypeVar("Item")

_USUAL_SPREAD = 32
_ENOUGH_POINTS = 3
_REAL_SIZES = (1, 4, 9, 2, 1, 6, 40, 300)
_WHOLE_NUMBERS = (*range(1, 25), 37, 60, 101, 128)
_FAR_SIZES = (10**6, -(10**6), 10**18, -(10**18))
_TEN = Num(Fraction(10))
_COUNTING = frozenset(["factorial", "factorial2", "binom", "gcd", "lcm", "mod", "alternating"])
_ROUNDING = frozenset(["floor", "ceil"])
_PIECEWISE = frozenset(["abs", "min", "max", "mod", "root", *_ROUNDING])
_REAL_NAMES = frozenset("xyztθαβ")


class Calculator:
    """Compares expressions within one budget of effort. `tolerance` is a share of the gold's size."""

    def __init__(self, tolerance: float | None = None) -> None:
        self.tolerance = Fraction(str(tolerance)) if tolerance else None
        self.effort = Effort()

    def equal(self, gold: Expr, answer: Expr) -> bool:
        self.effort.spend(5)
        if gold == answer:
            return True
        if not self.tolerance and None not in (plain := (_plain(gold), _plain(answer))):
            return plain[0] == plain[1]
        features = _features((gold, answer))
        bases = (_TEN, Sym("e")) if "log" in features else (_TEN,)
        try:
            return any(self._equal_everywhere(gold, answer, features, base) for base in bases)
        except OverLimit:
            if self._same_shape(gold, answer):
                return True
            raise

    def sign(self, left: Expr, right: Expr, point: Point) -> int:
        """The sign of `left - right`. Raises `Undefined` unless that is real."""
        evaluation, gap = self._gap(left, right, point, _TEN)
        gap = evaluation.real(gap)
        return int(gap > 0) - int(gap < 0)

    def _equal_everywhere(self, gold: Expr, answer: Expr, features: set[str], log_base: Expr) -> bool:
        """Equal at every point where both have a value, and there are enough of those."""
        agreed, tried, too_large = 0, 0, None
        for point in points((gold, answer), features):
            tried += 1
            try:
                evaluation, gap = self._gap(gold, answer, point, log_base)
            except Undefined:
                continue
            except OverLimit as error:
                too_large = error
                continue
            # ln(xy) is ln(x) + ln(y) where both are real. Whoever writes |x| cares about the other points too.
            if gap and not (point and evaluation.left_the_reals and "abs" not in features):
                return False
            agreed += not gap
        if agreed < min(tried, _ENOUGH_POINTS) and too_large:
            raise too_large
        return agreed >= min(tried, _ENOUGH_POINTS)

    def _gap(self, gold: Expr, answer: Expr, point: Point, log_base: Expr) -> tuple[Evaluation, Number]:
        spread = _USUAL_SPREAD
        for _ in range(2):
            evaluation = Evaluation(point, spread, log_base, self.effort)
            wanted = evaluation.value(gold)
            gap = evaluation.difference(wanted, evaluation.value(answer))
            if evaluation.seen == spread:
                break
            spread = evaluation.seen
        if self.tolerance and gap:
            size = abs(evaluation.difference(wanted, Fraction(0))) or Fraction(1)
            if evaluation.difference(abs(gap) / self.tolerance.numerator, size / self.tolerance.denominator) <= 0:
                gap = Fraction(0)
        return evaluation, gap

    def _same_shape(self, gold: Expr, answer: Expr) -> bool:
        """For values too large to work out: the same operation on equal parts."""
        if not (isinstance(gold, Op) and isinstance(answer, Op) and gold.name == answer.name):
            return False
        if gold.name in ("add", "mul"):
            return pair_off(gold.args, answer.args, self._surely_equal)
        return len(gold.args) == len(answer.args) and all(map(self._surely_equal, gold.args, answer.args))

    def _surely_equal(self, gold: Expr, answer: Expr) -> bool:
        try:
            return self.equal(gold, answer)
        except OverLimit:
            return gold == answer


def _plain(expression: Expr) -> Fraction | None:
    """The value of a numeral or of a fraction of numerals, which most answers are."""
    match expression:
        case Num(value):
            return value
        case Op("mul", (Num(top), Op("inv", (Num(bottom),)))) if bottom:
            return top / bottom
    return None


def pair_off(golds: Sequence[Item], answers: Sequence[Item], same: Callable[[Item, Item], bool]) -> bool:
    """Whether each gold has an answer of its own, in any order, with none left over."""
    if len(golds) != len(answers):
        return False
    left = list(answers)
    for gold in golds:
        partner = gold if gold in left else next((answer for answer in left if same(gold, answer)), None)
        if partner is None:
            return False
        left.remove(partner)
    return True


def points(expressions: Sequence[Expr], features: set[str] | None = None) -> Iterator[Point]:
    """Values for the variables. They are whole numbers where the expressions count things, as `n!` does."""
    names = {name for expression in expressions for name in variables(expression)}
    features = _features(expressions) if features is None else features
    whole = names if features & _COUNTING else names - _REAL_NAMES if features & _ROUNDING else set()
    count = len(_WHOLE_NUMBERS) if features & (_COUNTING | _ROUNDING) else len(_REAL_SIZES)
    for index in range(count if names else 1):
        yield {name: _values(name, name in whole)[index] for name in names}
    if names and features & _PIECEWISE:  # |x - 1000| is 1000 - x at all the points so far
        for size in _FAR_SIZES:
            yield {name: _far_value(name, name in whole, size) for name in names}


def _far_value(name: str, whole: bool, size: int) -> Fraction:
    value = size * _values(name, False)[0]
    return Fraction(abs(int(value))) if whole else value


@lru_cache(maxsize=512)
def _values(name: str, whole: bool) -> list[Fraction]:
    """A variable's value at each point. All are positive at the first four and negative at the fifth."""
    generator = random.Random(name.encode(errors="replace"))
    if whole:
        return [Fraction(number) for number in generator.sample(_WHOLE_NUMBERS, len(_WHOLE_NUMBERS))]
    signs = [1, 1, 1, 1, -1, *generator.choice([(1, -1), (-1, 1)]), 1]
    return [
        Fraction(sign * size * generator.randrange(200, 1009), 1009)
        for _ in range(0, len(_WHOLE_NUMBERS), len(_REAL_SIZES))
        for sign, size in zip(signs, _REAL_SIZES, strict=True)
    ]


def _features(expressions: Iterable[Expr]) -> set[str]:
    """The operations used. "log" has no base, and "alternating" is a power such as (-1)^n."""
    features = set()
    for part in (part for expression in expressions for part in walk(expression)):
        match part:
            case Op("pow", (Num(base), exponent)) if base < 0 and variables(exponent):
                features.add("alternating")
            case Op("pow", (_, exponent)) if (power := _plain(exponent)) and power.denominator > 1:
                features.add("root")
            case Op(name, arguments) if name != "log" or len(arguments) == 1:
                features.add(name)
    return features
