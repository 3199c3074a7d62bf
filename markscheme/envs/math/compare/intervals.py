"""Parts of the real line, however they are written: intervals, unions, sets and solved inequalities."""

from collections.abc import Callable, Iterable
from functools import cmp_to_key, partial

from markscheme.envs.math.compare.evaluate import Undefined
from markscheme.envs.math.compare.expressions import Calculator, Point, points
from markscheme.envs.math.parse.values import (
    INFINITY,
    MINUS_INFINITY,
    REALS,
    Bracketed,
    Expr,
    Listing,
    Quantity,
    Relation,
    SetOp,
    Sym,
    Value,
    variables,
    walk,
)

_MIRRORED = {"<": ">", "≤": "≥", ">": "<", "≥": "≤", "=": "=", "≠": "≠"}
_COMBINE: dict[str, Callable[..., set[int]]] = {
    "∪": set.union,
    "∩": set.intersection,
    "∖": set.difference,
    ",": lambda *parts: set.intersection(*parts) or set.union(*parts),  # `x < 1, x > 2` can only mean "or"
}


class _NotARegion(Exception):
    pass


def same_region(gold: Value, answer: Value, calculator: Calculator) -> bool:
    """Whether both are parts of the real line, and the same part."""
    subjects: set[Value] = set()
    try:
        regions = [_region(value, subjects) for value in (gold, answer)]
        ends = list(dict.fromkeys(end for region in regions for end in _ends(region)))
        if len(subjects) > 1:
            return False
        covered = False
        for point in points(ends):
            ranks = _ranks(ends, point, calculator)
            wanted, given = (_cells(region, ranks) for region in regions)
            if wanted != given:
                return False
            covered |= bool(wanted)
    except (_NotARegion, Undefined):
        return False
    return covered


def has_extent(value: Value) -> bool:
    """Whether it surely holds an interval or an inequality. `(1, 2)` may be a point."""
    return any(
        isinstance(part, SetOp)
        or (isinstance(part, Relation) and not set(part.signs) <= {"=", "∈"})
        or (isinstance(part, Bracketed) and (part.brackets != "()" or {INFINITY, MINUS_INFINITY} & set(part.items)))
        for part in walk(value)
    )


def is_region(value: Value) -> bool:
    try:
        _region(value, subjects := set[Value]())
    except _NotARegion:
        return False
    return len(subjects) <= 1


def _region(value: Value, subjects: set[Value]) -> Value:
    """The value as set operations on intervals. What its inequalities are about is added to `subjects`."""
    match value:
        case Bracketed((low, high), "()" | "(]" | "[)" | "[]" as brackets):
            return _interval(low, high, brackets)
        case Quantity(Bracketed() | SetOp() as amount):
            return _region(amount, subjects)
        case SetOp(items, sign):
            return SetOp(tuple(_region(item, subjects) for item in items), sign)
        case Listing(items, "{}"):
            return SetOp(tuple(_interval(item, item, "[]") for item in items), "∪")
        case Listing(items, joiner):
            return _conditions(items, joiner, subjects)
        case Relation((Sym() as subject, members), ("∈" | "∉" as sign,)):
            subjects.add(subject)
            region = _region(members, subjects)
            return region if sign == "∈" else SetOp((REALS, region), "∖")
        case Relation(items, signs) if len(signs) <= 2 and set(signs) <= _MIRRORED.keys():
            return _solved(items, signs, subjects)
        case Sym("R"):
            return REALS
    raise _NotARegion


def _conditions(items: tuple[Value, ...], joiner: str, subjects: set[Value]) -> Value:
    """After a comma or "and", `x ≠ 1` cuts a point out, and so does `x < 5` after `x > 0`. The rest add up."""
    regions = [_region(item, subjects) if not isinstance(item, Expr) else _interval(item, item, "[]") for item in items]
    if joiner == "or":
        return SetOp(tuple(regions), "∪")
    signs = ["".join(item.signs) if isinstance(item, Relation) else "" for item in items]
    if signs[0] == "≠" and not any(signs[1:]):  # x ≠ 1, 2
        return SetOp(tuple(regions), "∖")
    narrowing = "≠" in signs or all(sign in ("<", "≤", ">", "≥") for sign in signs)
    return SetOp(tuple(regions), "," if narrowing else "∪")


def _solved(sides: tuple[Value, ...], signs: tuple[str, ...], subjects: set[Value]) -> Value:
    """`x < 3`, `3 > x` or `1 < x ≤ 3`. An inequality that is still to be solved is no region."""
    place = 0 if len(sides) == 2 and isinstance(sides[0], Sym) and variables(sides[0]) else 1
    subject = sides[place]
    if not isinstance(subject, Sym) or sum(subject.name in variables(side) for side in sides) > 1:
        raise _NotARegion
    subjects.add(subject)
    bounds = [(_MIRRORED[signs[0]], sides[0])] if place else []
    bounds += [(signs[place], sides[place + 1])] if place < len(signs) else []
    return SetOp(tuple(_bounded(sign, bound) for sign, bound in bounds), "∩")


def _bounded(sign: str, bound: Value) -> Value:
    if sign in "<≤":
        return _interval(MINUS_INFINITY, bound, "()" if sign == "<" else "(]")
    if sign in ">≥":
        return _interval(bound, INFINITY, "()" if sign == ">" else "[)")
    point = _interval(bound, bound, "[]")
    return point if sign == "=" else SetOp((REALS, point), "∖")


def _interval(low: Value, high: Value, brackets: str) -> Bracketed:
    ends = tuple(end.amount if isinstance(end, Quantity) else end for end in (low, high))
    if not all(isinstance(end, Expr) for end in ends):
        raise _NotARegion
    return Bracketed(ends, brackets)


def _ends(region: Value) -> Iterable[Expr]:
    if isinstance(region, SetOp):
        return [end for item in region.items for end in _ends(item)]
    items = region.items if isinstance(region, Bracketed) else ()
    return [end for end in items if isinstance(end, Expr) and end not in (INFINITY, MINUS_INFINITY)]


def _ranks(ends: list[Expr], point: Point, calculator: Calculator) -> dict[Value, int]:
    """Number the ends 0, 2, 4… from left to right, so that the gaps between them take the odd numbers."""
    sign = partial(calculator.sign, point=point)
    order = sorted(ends, key=cmp_to_key(sign))
    ranks: dict[Value, int] = {MINUS_INFINITY: -2}
    rank = -2
    for index, end in enumerate(order):
        rank += 2 if not index or sign(order[index - 1], end) else 0
        ranks[end] = rank
    ranks[INFINITY] = rank + 2
    return ranks


def _cells(region: Value, ranks: dict[Value, int]) -> set[int]:
    """The ends and gaps that the region covers."""
    if isinstance(region, SetOp):
        return _COMBINE[region.sign](*(_cells(item, ranks) for item in region.items)) if region.items else set()
    assert isinstance(region, Bracketed)
    low, high = (ranks[end] for end in region.items)
    if low > high and not variables(region):
        raise _NotARegion
    cells = set(range(low + (region.brackets[0] == "("), high + (region.brackets[1] == "]")))
    return cells - {ranks[MINUS_INFINITY], ranks[INFINITY]}
