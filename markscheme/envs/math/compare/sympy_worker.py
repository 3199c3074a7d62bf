r"""Runs only in the workers: math-verify and SymPy, for notation that our grammar doesn't know.

SymPy works such notation out, as it does `\sum_{k=1}^{3} k` to 6, and our own rules then judge the
result. So a completion can't reach a more forgiving marker by adding a rare command to its answer.
"""

from fractions import Fraction
from typing import Any

import sympy
from latex2sympy2_extended import latex2sympy2 as latex  # type: ignore[import-untyped]
from math_verify import verify

from markscheme.core.score import Score
from markscheme.envs.math.compare.judge import judge
from markscheme.envs.math.limits import MAX_LENGTH
from markscheme.envs.math.parse.parser import parse

_KEEP_CASE = latex.ConversionConfig(lowercase_symbols=False)


def _exact(numeral: str) -> Any:
    number = Fraction(numeral.replace(",", ""))
    return sympy.Rational(number.numerator, number.denominator)


# math-verify's parser hands each numeral to `sympify` and makes a float of a decimal, and no
# setting stops it. These two names are private to it, so its version is pinned.
latex._Latex2Sympy.parse_number = staticmethod(_exact)
latex.convert_number = _exact


def first_equal(golds: tuple[str, ...], answer: str, tolerance: float | None) -> str | None:
    """The first of the golds that the answer equals."""
    for gold in golds:
        try:
            if _equal(gold, answer, tolerance):
                return gold
        except MemoryError:
            raise
        except Exception:  # the parser raises plain `Exception` for text that it can't read
            continue
    return None


def _equal(gold: str, answer: str, tolerance: float | None) -> bool:
    plain_gold = _in_our_notation(gold)
    plain_answer = _in_our_notation(answer)
    if max(len(plain_gold), len(plain_answer)) <= MAX_LENGTH:
        outcome = judge((plain_gold,), plain_answer, finished=False, tolerance=tolerance)
        if isinstance(outcome, Score):
            return bool(outcome.correct)

    # Even worked out, it is beyond our grammar.
    wanted = _worked_out(gold)
    given = _worked_out(answer)
    if isinstance(wanted, sympy.Expr) or isinstance(given, sympy.Expr):
        return bool(sympy.expand(wanted - given, func=True) == 0)
    return bool(verify(wanted, given, timeout_seconds=None))


def _in_our_notation(text: str) -> str:
    if not parse(text).unknown:
        return text
    return str(sympy.latex(_worked_out(text), ln_notation=True, inv_trig_style="full"))


def _worked_out(text: str) -> Any:
    return latex.latex2sympy(text.strip("$ "), conversion_config=_KEEP_CASE).doit()


# The parser builds its tables on first use. That must not count against an answer's time.
_worked_out(r"\sum_{k=1}^{2} \frac{k}{2}")
