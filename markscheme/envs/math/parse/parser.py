"""Runs the steps of parsing on one text, and keeps what was made of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from markscheme.envs.math.limits import OverLimit
from markscheme.envs.math.parse.grammar import Grammar
from markscheme.envs.math.parse.notation import normalise
from markscheme.envs.math.parse.rewrites import WORD_MARK
from markscheme.envs.math.parse.tokens import Kind, Token, tokenise
from markscheme.envs.math.parse.values import (
    Expr,
    Num,
    Op,
    Option,
    UnknownNotation,
    Unreadable,
    Value,
    Words,
    variables,
)

_LONGEST_PART = 40  # tokens
# -12.5
_DECIMAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
# A choice letter, and perhaps the option's content
_OPTION = re.compile(
    r"(?:(?i:option|choice) +\(?(?P<named>[A-J])\b\)?[.:]?"  # Option C
    r"|\( ?(?P<bracketed>[A-Ja-e]) ?\)[.:]?"  # (C)
    r"|(?P<plain>[A-J]) ?(?:\)|[.:] ))"  # C) or C.
    r"(?: +(?P<apart>.+)|(?P<touching>[^ +*/^-].*))?"  # (C) -12 or (C)12, but not (C)-12
)
# What is no option's content: "or (D)", "is wrong", "+ 1"
_NOT_CONTENT = re.compile(
    r"\b[A-J]\b|\([a-e]\)|^(?:or|and|is (?:not|wrong|incorrect))\b|^[,;+*/^=<>]"
)
# IV, DNE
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
    """Read a text of at most `MAX_LENGTH` characters. With `thousands`, `1,200` is not a list."""
    if _DECIMAL.fullmatch(text):  # most answers
        number = Fraction(text) if "." in text else Fraction(int(text))
        return Parsed(text, text, Num(number))
    normal = normalise(text)
    tokens = tokenise(normal, thousands=thousands)
    spelling = " ".join(token.text for token in tokens)
    try:
        value = _option(normal) or _capitals(normal) or Grammar(tokens).answer()
    except UnknownNotation as problem:
        has_words = any(map(_is_wording, tokens))
        return Parsed(text, spelling, None, str(problem), unknown=not has_words)
    except (Unreadable, OverLimit) as problem:
        return Parsed(text, spelling, None, str(problem))
    return Parsed(text, spelling, value)


def constant_parts(text: str) -> Iterator[Expr]:
    """Each power or factorial of plain numbers in a text, even if the rest can't be read."""
    tokens = tokenise(normalise(text))
    for start, token in enumerate(tokens):
        if token.kind is not Kind.NUMBER and token.text != "(":
            continue
        if tokens[start - 1].text == "_":  # the limits in \int_2^9 are no power
            continue
        try:
            part = Grammar(tokens[start : start + _LONGEST_PART]).power()
        except Unreadable:
            continue
        if isinstance(part, Op) and not variables(part):
            yield part


def _option(normal: str) -> Option | None:
    """`(C)`, `C)` or `Option C`, perhaps followed by its content but not by another letter."""
    match = _OPTION.fullmatch(normal.replace(WORD_MARK, "").strip())
    if not match:
        return None
    letter = match["named"] or match["bracketed"] or match["plain"]
    content = match["apart"] or match["touching"]
    if not content:
        return Option(letter.upper(), None)
    if letter.islower() or _NOT_CONTENT.search(content):  # (a)(b) is a product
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
