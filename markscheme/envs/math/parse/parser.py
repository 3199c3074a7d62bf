"""Step two: from the text of one answer to a typed value. No text is ever evaluated as code."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from markscheme.envs.math.parse.grammar import Grammar
from markscheme.envs.math.parse.notation import WORD_MARK, normalise
from markscheme.envs.math.parse.tokens import Kind, Token, tokenise
from markscheme.envs.math.parse.values import (
    Expr,
    Num,
    Op,
    Option,
    OverLimit,
    UnknownNotation,
    Unreadable,
    Value,
    Words,
    variables,
)

MAX_LENGTH = 2000
_LONGEST_PART = 40  # tokens
_DECIMAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_OPTION = re.compile(
    r"(?:(?i:option|choice) +\(?([A-J])\b\)?[.:]?|\( ?([A-Ja-e]) ?\)[.:]?|([A-J]) ?(?:\)|[.:] ))"
    r"(?: +(.+)|([^ +*/^-].*))?"
)
_ANOTHER_OPTION = re.compile(r"\b[A-J]\b|\([a-e]\)|^(?:or|and|is (?:not|wrong|incorrect))\b|^[,;+*/^=<>]")
_CAPITALS = re.compile(r"[A-Z]{2,}")


@dataclass(frozen=True, slots=True)
class Parsed:
    """What was made of one answer."""

    text: str
    spelling: str
    """The same for texts that differ only in fonts, spaces and the names of symbols."""
    value: Value | None
    """`None` if the grammar could not read it."""
    problem: str = ""
    """Why not."""
    unknown: bool = False
    """Whether it is mathematics in a notation that the grammar doesn't know, and free of words."""


@lru_cache(maxsize=1024)
def parse(text: str, *, thousands: bool = True) -> Parsed:
    """Read a text of at most `MAX_LENGTH` characters. With `thousands`, `1,200` is a number and not a list."""
    if _DECIMAL.fullmatch(text):
        return Parsed(text, text, Num(Fraction(text if "." in text else int(text))))
    normal = normalise(text)
    tokens = tokenise(normal, thousands=thousands)
    spelling = " ".join(token.text for token in tokens)
    try:
        return Parsed(text, spelling, _option(normal) or _capitals(normal) or Grammar(tokens).answer())
    except UnknownNotation as problem:
        return Parsed(text, spelling, None, str(problem), unknown=not any(map(_is_wording, tokens)))
    except (Unreadable, OverLimit) as problem:
        return Parsed(text, spelling, None, str(problem))


def constant_parts(text: str) -> Iterator[Expr]:
    """Each power or factorial of plain numbers in a text, even if the grammar can't read the rest."""
    tokens = tokenise(normalise(text))
    for start, token in enumerate(tokens):
        if (token.kind is Kind.NUMBER or token.text == "(") and tokens[start - 1].text != "_":  # not a sum's limits
            with suppress(Unreadable):
                if isinstance(part := Grammar(tokens[start : start + _LONGEST_PART]).power(), Op) and not variables(
                    part
                ):
                    yield part


def _option(normal: str) -> Option | None:
    """`(C)`, `C)` or `Option C`, perhaps followed by the option's content but not by another letter."""
    if not (match := _OPTION.fullmatch(normal.replace(WORD_MARK, "").strip())):
        return None
    letter, content = match[1] or match[2] or match[3], match[4] or match[5]
    if not content:
        return Option(letter.upper(), None)
    if letter.islower() or _ANOTHER_OPTION.search(content):
        return None
    try:
        return Option(letter, Grammar(tokenise(content)).answer())
    except Unreadable:
        return Option(letter, None)


def _capitals(normal: str) -> Words | None:
    """`IV` and `DNE` are words, in which the order of the letters matters."""
    return Words(normal.lower()) if _CAPITALS.fullmatch(normal) else None


def _is_wording(token: Token) -> bool:
    return token.kind is Kind.WORD or token.text in ("or", "and")
