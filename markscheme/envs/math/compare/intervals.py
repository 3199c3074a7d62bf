"""Regions of the real line, however they are written: intervals, sets and solved inequalities.

Each side is first rewritten as set operations on intervals. The ends of all the intervals then cut
the line into numbered cells, and two regions are the same if they cover the same cells:

    ends             1         3
    cells      -1    0    1    2    3
    1 < x ≤ 3             ■    ■
"""

from collections.abc import Callable
from functools import cmp_to_key, partial
from itertools import pairwise

from markscheme.envs.math.compare.evaluate import Point, Undefined
from markscheme.envs.math.compare.expressions import Calculator
from markscheme.envs.math.compare.points import points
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
    amount_of,
    variables,
    walk,
)

_INFINITIES = (INFINITY, MINUS_INFINITY)
_MIRRORED = {"<": ">", "≤": "≥", ">": "<", "≥": "≤", "=": "=", "≠": "≠"}
_COMBINE: dict[str, Callable[..., set[int]]] = {
    "∪": set.union,
    "∩": set.intersection,
    "∖": set.difference,
    # A comma means "and", unless that leaves nothing: `x < 1, x > 2` can only mean "or".
    ",": lambda *parts: set.intersection(*parts) or set.union(*parts),
}


class _NotARegion(Exception):
    pass


def same_region(gold: Value, answer: Value, calculator: Calculator) -> bool:
    """Whether both are regions of the real line, and the same one, which is not empty."""
    subjects: set[Value] = set()
    covers_something = False
    try:
        wanted = _region(gold, subjects)
        given = _region(answer, subjects)
        if len(subjects) > 1:  # x < 1 is not y < 1
            return False
        ends = list(dict.fromkeys([*_ends(wanted), *_ends(given)]))
        for point in points(ends):  # ends such as 2a change their order with a
            cell_of = _number_ends(ends, point, calculator)
            cells = _cells(wanted, cell_of)
            if cells != _cells(given, cell_of):
                return False
            covers_something |= bool(cells)
    except (_NotARegion, Undefined):
        return False
    return covers_something


def has_extent(value: Value) -> bool:
    """Whether it surely holds an interval or an inequality. `(1, 2)` may be a point."""
    return any(map(_is_extended, walk(value)))


def _is_extended(part: Value) -> bool:
    if isinstance(part, Relation):
        return not set(part.signs) <= {"=", "∈"}
    if isinstance(part, Bracketed):
        return part.brackets != "()" or any(end in _INFINITIES for end in part.items)
    return isinstance(part, SetOp)


def is_region(value: Value) -> bool:
    """Whether it can be read as a region, of one variable at most."""
    subjects: set[Value] = set()
    try:
        _region(value, subjects)
    except _NotARegion:
        return False
    return len(subjects) <= 1


def _region(value: Value, subjects: set[Value]) -> Value:
    """The value as set operations on intervals. The variables that it bounds join `subjects`."""
    match value:
        case Bracketed((low, high), "()" | "(]" | "[)" | "[]" as brackets):
            return _interval(low, high, brackets)
        case Quantity(Bracketed() | SetOp() as amount):
            return _region(amount, subjects)
        case SetOp(items, sign):
            return SetOp(tuple(_region(item, subjects) for item in items), sign)
        case Listing(items, "{}"):
            return SetOp(tuple(map(_only, items)), "∪")
        case Listing() as listing:
            return _conditions(listing, subjects)
        case Relation((Sym() as subject, members), ("∈" | "∉" as sign,)):
            subjects.add(subject)
            region = _region(members, subjects)
            return region if sign == "∈" else _all_but(region)
        case Relation(items, signs) if len(signs) <= 2 and set(signs) <= _MIRRORED.keys():
            return _solved(items, signs, subjects)
        case Sym("R"):
            return REALS
    raise _NotARegion


def _conditions(listing: Listing, subjects: set[Value]) -> Value:
    """A list of conditions, which add up unless they narrow each other, as `x > 0, x ≠ 1` do."""
    regions = tuple(
        _only(item) if isinstance(item, Expr) else _region(item, subjects) for item in listing.items
    )
    if listing.joiner == "or":
        return SetOp(regions, "∪")
    signs = ["".join(item.signs) if isinstance(item, Relation) else "" for item in listing.items]
    if signs[0] == "≠" and not any(signs[1:]):  # x ≠ 1, 2
        return SetOp(regions, "∖")
    narrowing = "≠" in signs or all(sign in ("<", "≤", ">", "≥") for sign in signs)
    return SetOp(regions, "," if narrowing else "∪")


def _solved(sides: tuple[Value, ...], signs: tuple[str, ...], subjects: set[Value]) -> Value:
    """`x < 3`, `3 > x` or `1 < x ≤ 3`. An inequality that is still to be solved is no region."""
    comes_first = len(sides) == 2 and isinstance(sides[0], Sym) and variables(sides[0])
    place = 0 if comes_first else 1
    subject = sides[place]
    if not isinstance(subject, Sym):
        raise _NotARegion
    if sum(subject.name in variables(side) for side in sides) > 1:  # x < 2x - 1
        raise _NotARegion
    subjects.add(subject)
    bounds = []
    if place > 0:  # on its left
        bounds.append(_bounded(_MIRRORED[signs[0]], sides[0]))
    if place < len(signs):  # on its right
        bounds.append(_bounded(signs[place], sides[place + 1]))
    return SetOp(tuple(bounds), "∩")


def _bounded(sign: str, bound: Value) -> Value:
    """The region of `x sign bound`."""
    if sign in "<≤":
        return _interval(MINUS_INFINITY, bound, "()" if sign == "<" else "(]")
    if sign in ">≥":
        return _interval(bound, INFINITY, "()" if sign == ">" else "[)")
    return _only(bound) if sign == "=" else _all_but(_only(bound))


def _only(number: Value) -> Bracketed:
    return _interval(number, number, "[]")


def _all_but(region: Value) -> SetOp:
    return SetOp((REALS, region), "∖")


def _interval(low: Value, high: Value, brackets: str) -> Bracketed:
    ends = (amount_of(low), amount_of(high))
    if not all(isinstance(end, Expr) for end in ends):
        raise _NotARegion
    return Bracketed(ends, brackets)


def _ends(region: Value) -> list[Expr]:
    """The finite ends of all the intervals in a region."""
    if isinstance(region, SetOp):
        return [end for item in region.items for end in _ends(item)]
    assert isinstance(region, Bracketed)
    return [end for end in region.items if isinstance(end, Expr) and end not in _INFINITIES]


def _number_ends(ends: list[Expr], point: Point, calculator: Calculator) -> dict[Value, int]:
    """Number the ends 0, 2, 4… from the left, so that the gaps between take the odd numbers."""
    compare = partial(calculator.sign, point=point)
    in_order = sorted(ends, key=cmp_to_key(compare))
    cell = -2
    cell_of: dict[Value, int] = {MINUS_INFINITY: cell}
    for previous, end in pairwise([MINUS_INFINITY, *in_order]):
        if previous is MINUS_INFINITY or compare(previous, end):  # 1/2 and 0.5 share a cell
            cell += 2
        cell_of[end] = cell
    cell_of[INFINITY] = cell + 2
    return cell_of


def _cells(region: Value, cell_of: dict[Value, int]) -> set[int]:
    """The ends and gaps that the region covers."""
    if isinstance(region, SetOp):
        parts = [_cells(item, cell_of) for item in region.items]
        return _COMBINE[region.sign](*parts) if parts else set()
    assert isinstance(region, Bracketed)
    low, high = (cell_of[end] for end in region.items)
    if low > high and not variables(region):  # (3, 1) is a point
        raise _NotARegion
    first = low if region.brackets[0] == "[" else low + 1
    last = high if region.brackets[1] == "]" else high - 1
    return set(range(first, last + 1)) - {cell_of[MINUS_INFINITY], cell_of[INFINITY]}
