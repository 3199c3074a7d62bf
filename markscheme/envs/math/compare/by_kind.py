"""Step three: whether two typed values are the same answer."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction
from typing import TypeGuard

from markscheme.envs.math.compare.equations import assignment, same_function, same_relation
from markscheme.envs.math.compare.expressions import Calculator, pair_off
from markscheme.envs.math.compare.intervals import has_extent, is_region, same_region
from markscheme.envs.math.parse.units import PERCENT, is_abbreviation, same_unit
from markscheme.envs.math.parse.values import (
    Based,
    Bracketed,
    Clock,
    Compound,
    Expr,
    Listing,
    Matrix,
    Num,
    Op,
    Option,
    Quantity,
    Ratio,
    Relation,
    Sym,
    Value,
    Words,
    op,
    renamed,
    variables,
    walk,
)


class Comparison:
    """Compares by kind. Each method takes the gold first, and raises `OverLimit` when the effort is spent."""

    def __init__(self, calculator: Calculator) -> None:
        self.calculator = calculator

    def same(self, gold: Value, answer: Value) -> bool:
        if isinstance(gold, Expr) and isinstance(answer, Expr):
            return self.calculator.equal(gold, answer) or self.same_angles(gold, answer)
        self.calculator.effort.spend(10)
        if gold == answer:
            return True
        kinds = {type(gold), type(answer)}
        if Option in kinds:
            return self.options(gold, answer)
        if (has_extent(gold) or has_extent(answer)) and is_region(gold) and is_region(answer):
            if same_region(gold, answer, self.calculator):
                return True
            if kinds not in ({Relation}, {Bracketed}):  # `a < b` need not be about a, nor `[3, 1]` an interval
                return False
        if Listing in kinds:
            return self.listings(gold, answer)
        if Relation in kinds:
            return self.relations(gold, answer)
        if Quantity in kinds:
            return self.quantities(gold, answer)
        if kinds & {Bracketed, Matrix}:
            return self.arrays(gold, answer)
        if isinstance(gold, Compound) and isinstance(answer, Compound):
            return self.in_order(gold.items, answer.items)
        if kinds & {Clock, Ratio}:
            return self.ratios(gold, answer)
        if kinds == {Based, Num}:  # 40_9 is not 40
            bases = {value.base for value in (gold, answer) if isinstance(value, Based)}
            return bases == {10} and _spelling(gold) == _spelling(answer)
        return Words in kinds and _spelling(gold) == _spelling(answer)

    def in_order(self, golds: Sequence[Value], answers: Sequence[Value]) -> bool:
        return len(golds) == len(answers) and all(map(self.same, golds, answers))

    def same_angles(self, gold: Expr, answer: Expr) -> bool:
        """In a family of angles such as 2kπ, the whole number may be called k or n."""
        if not (isinstance(gold, Op) and isinstance(answer, Op)) or Sym("π") not in walk(gold):
            return False
        swapped = renamed(answer, {"k": "n", "n": "k"})
        return variables(gold) in ({"k"}, {"n"}) and swapped != answer and self.calculator.equal(gold, swapped)

    def options(self, gold: Value, answer: Value) -> bool:
        letters = [value.letter if isinstance(value, Option) else _spelling(value).upper() for value in (gold, answer)]
        if all(len(letter) == 1 and letter.isalpha() for letter in letters):
            return letters[0] == letters[1]
        wanted, given = (value.content if isinstance(value, Option) else value for value in (gold, answer))
        return wanted is not None and given is not None and self.same(wanted, given)

    def listings(self, gold: Value, answer: Value) -> bool:
        gold, answer = _unnamed_set(gold), _unnamed_set(answer)
        if _system(gold) or _system(answer):
            return self.systems(gold, answer)
        match gold, answer:
            case Bracketed() | Matrix(), Listing([_, _, _, *_] as items, ","):  # a pair may be an interval
                return not any(map(assignment, items)) and self.in_order(_coordinates(gold), items)
            case Listing([_, _, _, *_] as items, ","), Bracketed():
                return self.in_order(items, answer.items)
            case Listing(), Listing() if gold.joiner != answer.joiner and has_extent(gold):
                return False  # between conditions, "and" is not "or"
        wanted, given = _members(gold), _members(answer)
        if len(wanted) == len(given):
            return pair_off(wanted, given, self.same)
        # A set has no repeats to count, and nor has one answer written twice, as in "1/2 or 0.5".
        if min(len(wanted), len(given)) == 1 or _is_set(gold) or _is_set(answer):
            return all(any(self.same(one, other) for other in given) for one in wanted) and all(
                any(self.same(one, other) for one in wanted) for other in given
            )
        return False

    def systems(self, gold: Value, answer: Value) -> bool:
        """Values with names are compared by name, and with values that have none, in the order of the names."""
        ours, theirs = _system(gold), _system(answer)
        if ours and theirs:
            return ours.keys() == theirs.keys() and all(self.same(ours[name], theirs[name]) for name in ours)
        wanted, given = (_coordinates(v.items[0] if _is_set(v) and len(v.items) == 1 else v) for v in (gold, answer))
        return not any(map(assignment, (*wanted, *given))) and self.in_order(wanted, given)

    def relations(self, gold: Value, answer: Value) -> bool:
        wanted, given = assignment(gold), assignment(answer)
        if not isinstance(answer, Relation):
            return wanted is not None and self.same(wanted[1], answer)
        if not isinstance(gold, Relation):
            return self.same(gold, given[1]) if given else self.identity(gold, answer)
        if wanted and given:
            if self.same(wanted[0], given[0]) or isinstance(wanted[0], Words) or isinstance(given[0], Words):
                return self.same(wanted[1], given[1])
            if same_function(wanted, given, self.calculator):
                return True
        if len(variables(gold)) == 1 and is_region(gold):  # restating the problem does not solve it
            return False
        return same_relation(gold, answer, self.calculator)

    def identity(self, gold: Value, answer: Relation) -> bool:
        """`x^2 - 1 = (x - 1)(x + 1)` gives one expression twice."""
        return set(answer.signs) == {"="} and all(self.same(gold, side) for side in answer.items)

    def quantities(self, gold: Value, answer: Value) -> bool:
        if isinstance(gold, Quantity) and isinstance(answer, Quantity):
            return same_unit(gold.unit, answer.unit) and self.same(gold.amount, answer.amount)
        if isinstance(gold, Quantity):
            return any(self.same(reading, answer) for reading in _without_unit(gold, answer))
        assert isinstance(answer, Quantity)
        readings = _without_unit(answer, gold)
        if answer.unit == PERCENT and _is_share(gold):
            del readings[0]
        return any(self.same(gold, reading) for reading in readings)

    def arrays(self, gold: Value, answer: Value) -> bool:
        match gold, answer:
            case Matrix(), Matrix():
                return gold.columns == answer.columns and self.in_order(gold.items, answer.items)
            case Bracketed((_, _), brackets), Bracketed((_, _), others) if brackets != others:
                return {brackets, others} == {"()", "⟨⟩"} and self.in_order(gold.items, answer.items)
            case Bracketed(), Bracketed():
                return self.in_order(gold.items, answer.items)
        wanted, given = _coordinates(gold), _coordinates(answer)
        return bool(wanted) and self.in_order(wanted, given)

    def ratios(self, gold: Value, answer: Value) -> bool:
        if isinstance(gold, Clock) and isinstance(answer, Clock):
            return bool(_times(gold, answer) & _times(answer, gold))
        wanted, given = _terms(gold), _terms(answer)
        if not wanted or len(wanted) != len(given) or all(self.same(Num(Fraction(0)), term) for term in given):
            return False
        return all(
            self.same(op("mul", wanted[first], given[second]), op("mul", wanted[second], given[first]))
            for first in range(len(wanted))
            for second in range(first)
        )


def _is_set(value: Value) -> TypeGuard[Listing]:
    return isinstance(value, Listing) and value.joiner == "{}"


def _unnamed_set(value: Value) -> Value:
    """`x ∈ {1, 2}` is the set."""
    named = assignment(value)
    return named[1] if named and isinstance(named[1], Listing) else value


def _system(value: Value) -> dict[Value, Value] | None:
    """Each name's value in `x = 1, y = 2` or `(x, y) = (1, 2)`. `x_1` and `x_2` are two roots, in no order."""
    pairs = [assignment(item) for item in (value.items if isinstance(value, Listing) else (value,))]
    match pairs:
        case [(Bracketed(names), Bracketed(items))] if len(names) == len(items):
            return dict(zip(names, items, strict=True))
    system = dict(pair for pair in pairs if pair)
    return system if len(system) == len(pairs) > 1 and set(system) != {Sym("x_1"), Sym("x_2")} else None


def _members(value: Value) -> Sequence[Value]:
    if isinstance(value, Words) and re.fullmatch("a?b?c?d?e?f?", value.text):  # several choice letters
        return [Sym(letter) for letter in value.text.upper()]
    if not isinstance(value, Listing):
        return (value,)
    roots = {named[0] for item in value.items if (named := assignment(item))} == {Sym("x_1"), Sym("x_2")}
    return [named[1] if roots and (named := assignment(item)) else item for item in value.items]


def _coordinates(value: Value) -> Sequence[Value]:
    """The entries in order, if the value can stand for a tuple. A matrix is a tuple of its rows."""
    if system := _system(value):
        ordered = all(name in (Sym("x"), Sym("y"), Sym("z")) for name in system)
        return [system[name] for name in (sorted(system, key=str) if ordered else system)]
    match value:
        case Matrix(items, columns) if 1 < columns < len(items):
            return [Bracketed(items[start : start + columns], "[]") for start in range(0, len(items), columns)]
        case Matrix(items) | Listing(items, ",") | Bracketed(items, "()" | "⟨⟩"):
            return items
        case Bracketed(items, "[]") if len(items) > 2 or isinstance(items[0], Bracketed):
            return items
    return ()


def _without_unit(quantity: Quantity, other: Value) -> list[Value]:
    """What a quantity may mean beside a value that has no unit. The first is its amount."""
    readings = [quantity.amount]
    if not isinstance(quantity.amount, Expr):
        return readings
    if quantity.unit == PERCENT:
        readings.append(op("percent", quantity.amount))
    names = sorted(variables(other))
    if any(is_abbreviation("".join(order), quantity.unit) for order in (names, names[::-1])):
        readings.append(op("mul", quantity.amount, *map(Sym, names)))
    return readings


def _is_share(gold: Value) -> bool:
    """A bare gold below 1 is a share of the whole: 0.35 is 35%, and not 0.35%."""
    match gold:
        case Num(value):
            return 0 < abs(value) < 1
        case Op("mul", (Num(top), Op("inv", (Num(bottom),)))):
            return abs(top) < abs(bottom)
    return False


def _times(clock: Clock, other: Clock) -> set[tuple[int, ...]]:
    """The times that a clock may mean. Its a.m. or p.m. may be left unsaid by the other."""
    hour, minute, second = (*clock.parts, 0, 0)[:3]
    hours = {hour % 12 + 12 * (clock.meridiem == "p")} if clock.meridiem else set()
    if not (clock.meridiem and other.meridiem):
        hours.add(hour)
    return {(hour, minute, second) for hour in hours}


def _terms(value: Value) -> Sequence[Expr]:
    """The terms of a ratio. What looks like a time is a ratio only if it is in lowest terms."""
    match value:
        case Ratio(items):
            return items
        case Clock(parts, "") if math.gcd(*parts) == 1:
            return [Num(Fraction(part)) for part in parts]
        case Num() | Sym() | Op():
            return value, Num(Fraction(1))
    return ()


def _spelling(value: Value) -> str:
    """The letters or digits of a value that is nothing else. Otherwise a text that equals no other."""
    match value:
        case Words(text):
            return text.replace(" ", "")
        case Sym(text) | Based(text):
            return text.lower()
        case Num(number):
            return str(number)
        case Op("mul", factors) if all(isinstance(factor, Sym) for factor in factors):
            return "".join(map(_spelling, factors))
    return repr(value)
