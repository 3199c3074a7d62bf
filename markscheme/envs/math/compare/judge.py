"""Parses one committed answer, compares it with the golds, and words the verdict."""

import re
from dataclasses import dataclass
from functools import lru_cache

from markscheme.core.score import Score
from markscheme.envs.math.compare.by_kind import Comparison
from markscheme.envs.math.compare.equations import assignment, settle
from markscheme.envs.math.compare.expressions import Calculator
from markscheme.envs.math.compare.worked_out import is_finished
from markscheme.envs.math.parse.parser import Parsed, constant_parts, parse
from markscheme.envs.math.parse.values import ZERO, Expr, Listing, Option, OverLimit, Quantity, Value, Words

_SHOWN = 80
_EXPONENT = re.compile(r"(?<=\d)e(?=[-+])")
_NEGATION = re.compile(r"(?:^| )(?:not|never|≠)(?: |$)")
_CHOICE = re.compile(r"(?:^| )(?:or|maybe|perhaps|possibly|either) ")


@dataclass(frozen=True, slots=True)
class Referral:
    """An answer that the grammar can't decide on, and the golds that it may yet equal."""

    golds: tuple[str, ...]
    answer: str


def shown(text: str) -> str:
    """A text cut to fit in a reason."""
    return " ".join(text.split()) if len(text) <= _SHOWN else " ".join(text[:_SHOWN].split()) + "…"


@lru_cache(maxsize=4096)
def judge(golds: tuple[str, ...], answer: str, finished: bool, tolerance: float | None) -> Score | Referral:
    """The verdict on an answer, which is right if it equals any of the golds."""
    if answer in golds:
        return Score.verdict(True, f"equals the gold {shown(answer)}", answer)
    given, calculator = parse(answer), Calculator(tolerance)
    undecided, fault = [], ""
    for gold in map(parse, golds):
        try:
            equal, done = _compare(gold, given, calculator, finished)
            if not equal and given.unknown:
                _check_size(answer, calculator)
        except OverLimit as limit:
            fault = f"can't be compared with the gold {shown(gold.text)}: {limit}"
            continue
        if equal and done:
            return Score.verdict(True, f"equals the gold {shown(gold.text)}", answer)
        if equal:
            fault = f"has the value of the gold {shown(gold.text)}, but is not worked out"
        elif _needs_algebra(gold, given) and not (finished and given.unknown and not gold.unknown):
            undecided.append(gold.text)
    if undecided:
        return Referral(tuple(undecided), answer)
    if fault:
        return Score.verdict(False, fault, answer)
    return _mismatch([parse(gold) for gold in golds], given)


def _compare(gold: Parsed, answer: Parsed, calculator: Calculator, finished: bool) -> tuple[bool, bool]:
    """Whether they are equal and, if that is asked, whether the answer is worked out."""
    if gold.spelling == answer.spelling:
        return True, True
    gold, answer = _beside(gold, answer), _beside(answer, gold)
    if gold.value is None or answer.value is None:
        return False, True
    comparison = Comparison(calculator)
    matches = [
        (wanted, given)
        for wanted in _readings(gold.value, calculator)
        for given in _readings(answer.value, calculator)
        if comparison.same(wanted, given)
    ]
    return bool(matches), not finished or any(
        is_finished(_unnamed(wanted), _unnamed(given)) for wanted, given in matches
    )


def _beside(side: Parsed, other: Parsed) -> Parsed:
    """Read an ambiguous text again: `120,240` is a list beside a list, and `2e+1` is not 20 beside Euler's number."""
    if "," in side.text and isinstance(other.value, Listing) and not isinstance(side.value, Listing):
        return parse(side.text, thousands=False)
    if "e" in other.spelling.split():
        return parse(_EXPONENT.sub(" e", side.text))
    return side


def _readings(value: Value, calculator: Calculator) -> list[Value]:
    if (exact := settle(value, calculator)) == value:
        return [value]
    return list(dict.fromkeys([exact, settle(value, calculator, rounded=True)]))


def _unnamed(value: Value) -> Value:
    return named[1] if (named := assignment(value)) else value


def _check_size(answer: str, calculator: Calculator) -> None:
    """Raise `OverLimit` for a tower inside unknown notation, which would cost a worker its life."""
    for part in constant_parts(answer):
        calculator.equal(ZERO, part)


def _needs_algebra(gold: Parsed, answer: Parsed) -> bool:
    """One side is in unknown notation, and the other is mathematics too."""
    sides = (gold, answer)
    if not any(side.unknown for side in sides):
        return False
    return all(side.unknown or not isinstance(side.value, Words | Option | Quantity | None) for side in sides)


def _mismatch(golds: list[Parsed], answer: Parsed) -> Score:
    """Say why an answer is wrong. A hedge or a negation commits to nothing, so nothing is extracted from it."""
    values = [_unnamed(gold.value) if gold.value else None for gold in golds]
    numeric = all(isinstance(value, Expr | Quantity | Option) for value in values)
    if numeric or all(isinstance(value, Words) for value in values):
        several = isinstance(answer.value, Listing) and len(answer.value.items) > 1
        if (several and numeric) or _CHOICE.search(answer.spelling):
            return Score.verdict(False, f"gives several answers where one is wanted: {shown(answer.text)}")
        negated = _NEGATION.sub("", answer.spelling)
        if negated != answer.spelling and (numeric or any(negated == gold.spelling for gold in golds)):
            return Score.verdict(False, f"only says what the answer is not: {shown(answer.text)}")
    wanted = " or ".join(shown(gold.text) for gold in golds)
    if answer.value is None:
        return Score.verdict(False, f"can't be read ({answer.problem}); the gold is {wanted}", answer.text)
    return Score.verdict(False, f"differs from the gold {wanted}{_hint(values[0], answer.value)}", answer.text)


def _hint(gold: Value | None, answer: Value) -> str:
    match gold, answer:
        case Quantity(amount), Quantity(other) if amount == other:
            return " in its unit"
        case Listing(items), _ if len(items) != (count := len(answer.items) if isinstance(answer, Listing) else 1):
            return f", which has {len(items)} values and not {count}"
    return ""
