"""The typed values that answers are parsed into."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction


class Unreadable(Exception):
    """The text is not one mathematical answer."""


class UnknownNotation(Unreadable):
    """The text may be good mathematics, but our grammar doesn't know it."""


class OverLimit(Exception):
    """The text is too long or too deep to read, or its value too large to work out."""


@dataclass(frozen=True, slots=True)
class Num:
    value: Fraction


@dataclass(frozen=True, slots=True)
class Sym:
    """A variable, one of `CONSTANTS`, or a function's name with its arguments, as in `f(x)`."""

    name: str


@dataclass(frozen=True, slots=True)
class Op:
    """An operation or function. `a - b` is `add(a, neg(b))`, and `a / b` is `mul(a, inv(b))`."""

    name: str
    args: tuple["Expr", ...]


Expr = Num | Sym | Op
Unit = frozenset[tuple[str, int]]
"""Each word of a unit with its power."""


@dataclass(frozen=True, slots=True)
class Quantity:
    amount: "Value"
    unit: Unit


@dataclass(frozen=True, slots=True)
class Compound:
    """A measure in several units, as in 2 hours 30 minutes."""

    items: tuple["Value", ...]


@dataclass(frozen=True, slots=True)
class Based:
    """A numeral in a stated base."""

    digits: str
    base: int


@dataclass(frozen=True, slots=True)
class Ratio:
    items: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Clock:
    """A time of day, or a ratio that looks like one."""

    parts: tuple[int, ...]
    meridiem: str


@dataclass(frozen=True, slots=True)
class Words:
    text: str


@dataclass(frozen=True, slots=True)
class Option:
    """A choice letter, with the option's content if that follows it."""

    letter: str
    content: "Value | None"


@dataclass(frozen=True, slots=True)
class Bracketed:
    """A tuple or an interval. Only the value that it is compared with can tell which."""

    items: tuple["Value", ...]
    brackets: str


@dataclass(frozen=True, slots=True)
class Listing:
    """Several values, joined by "," or "or", or the members of a set, "{}"."""

    items: tuple["Value", ...]
    joiner: str


@dataclass(frozen=True, slots=True)
class Matrix:
    """The entries, row after row."""

    items: tuple[Expr, ...]
    columns: int


@dataclass(frozen=True, slots=True)
class Relation:
    """Values with one of = ≈ ≠ < ≤ > ≥ ∈ ∉ between each and the next."""

    items: tuple["Value", ...]
    signs: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class SetOp:
    """The union, intersection or difference of sets."""

    items: tuple["Value", ...]
    sign: str


Container = Compound | Ratio | Bracketed | Listing | Matrix | Relation | SetOp
Value = Expr | Container | Quantity | Based | Clock | Words | Option

CONSTANTS = frozenset("πei∞")
ZERO = Num(Fraction(0))
INFINITY = Sym("∞")
MINUS_INFINITY = Op("neg", (INFINITY,))
REALS = Bracketed((MINUS_INFINITY, INFINITY), "()")


def op(name: str, *args: Expr) -> Op:
    return Op(name, args)


def negative(value: Expr) -> Expr:
    return Num(-value.value) if isinstance(value, Num) and value.value >= 0 else op("neg", value)


def minus(left: Expr, right: Expr) -> Op:
    return op("add", left, negative(right))


def over(top: Expr, bottom: Expr) -> Op:
    return op("mul", top, op("inv", bottom))


def walk(value: Value) -> Iterator[Value]:
    """The value and every value inside it."""
    pending = [value]
    while pending:
        yield (value := pending.pop())
        if isinstance(value, Op):
            pending += value.args
        elif isinstance(value, Container):
            pending += value.items
        elif isinstance(value, Quantity):
            pending.append(value.amount)
        elif isinstance(value, Option) and value.content:
            pending.append(value.content)


def variables(value: Value) -> set[str]:
    return {part.name for part in walk(value) if isinstance(part, Sym)} - CONSTANTS


def renamed(value: Expr, names: Mapping[str, str]) -> Expr:
    if isinstance(value, Op):
        return Op(value.name, tuple(renamed(arg, names) for arg in value.args))
    return Sym(names.get(value.name, value.name)) if isinstance(value, Sym) else value
