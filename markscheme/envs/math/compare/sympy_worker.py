"""Runs only in the workers: math-verify and SymPy, for notation that our grammar doesn't know.

SymPy works such notation out, as it does `\\sum_{k=1}^{3} k` to 6, and our own rules then judge the result. So a
completion can't reach a more forgiving marker by adding a rare command to its answer.
"""

from fractions import Fraction
from typing import Any

import sympy
from latex2sympy2_extended import latex2sympy2 as latex  # type: ignore[import-untyped]
from math_verify import verify

from markscheme.core.score import Score
from markscheme.envs.math.compare.judge import judge
from markscheme.envs.math.parse.parser import MAX_LENGTH, parse

_KEEP_CASE = latex.ConversionConfig(lowercase_symbols=False)


def _exact(numeral: str) -> Any:
    return sympy.Rational(*Fraction(numeral.replace(",", "")).as_integer_ratio())


# math-verify's parser hands each numeral to `sympify` and makes a float of a decimal, and no setting stops it.
# These two names are private to it, so its version is pinned.
latex._Latex2Sympy.parse_number, latex.convert_number = staticmethod(_exact), _exact


def first_equal(golds: tuple[str, ...], answer: str, tolerance: float | None) -> str | None:
    """The first of the golds that the answer equals."""
    return next((gold for gold in golds if _equal(gold, answer, tolerance)), None)


def _equal(gold: str, answer: str, tolerance: float | None) -> bool:
    try:
        plain = [_in_our_notation(text) for text in (gold, answer)]
        if max(map(len, plain)) <= MAX_LENGTH and isinstance(
            score := judge((plain[0],), plain[1], False, tolerance), Score
        ):
            return bool(score.correct)
        wanted, given = _worked_out(gold), _worked_out(answer)
        if isinstance(wanted, sympy.Expr) or isinstance(given, sympy.Expr):
            return bool(sympy.expand(wanted - given, func=True) == 0)
        return bool(verify(wanted, given, timeout_seconds=None))
    except MemoryError:
        raise
    except Exception:  # the parser raises plain `Exception` for text that it can't read
        return False


def _in_our_notation(text: str) -> str:
    if not parse(text).unknown:
        return text
    return str(sympy.latex(_worked_out(text), ln_notation=True, inv_trig_style="full"))


def _worked_out(text: str) -> Any:
    return latex.latex2sympy(text.strip("$ "), conversion_config=_KEEP_CASE).doit()


_worked_out(r"\sum_{k=1}^{2} \frac{k}{2}")  # the parser builds its tables on first use, which is no answer's fault
