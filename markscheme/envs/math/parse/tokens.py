"""Cuts normalised text into tokens, and tells words from products of variables."""

import re
from enum import Enum, auto
from typing import NamedTuple

from markscheme.envs.math.parse.notation import WORD_MARK
from markscheme.envs.math.parse.numerals import NUMBER_WORDS, NUMERAL
from markscheme.envs.math.parse.units import UNIT_WORDS


class Kind(Enum):
    NUMBER = auto()
    MIXED = auto()
    BASED = auto()
    CLOCK = auto()
    LETTER = auto()
    WORD = auto()
    FUNCTION = auto()
    COMMAND = auto()
    SIGN = auto()
    END = auto()


class Token(NamedTuple):
    kind: Kind
    text: str


_TRIGONOMETRIC = ("sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh")
_PLAIN = ("exp", "ln", "log", "lg", "abs", "floor", "ceil", "min", "max", "gcd", "lcm", "cbrt")
FUNCTIONS = {name: name for name in (*_TRIGONOMETRIC, *_PLAIN)} | {"cosec": "csc", "tg": "tan", "ctg": "cot"}
FUNCTIONS |= {f"{arc}{name}": f"a{name}" for name in _TRIGONOMETRIC for arc in ("a", "arc")}
_NAMED = {name: Token(Kind.SIGN, name) for name in ("or", "and", "mod")} | {
    "sqrt": Token(Kind.SIGN, "√"),
    "plus": Token(Kind.SIGN, "+"),
    **dict.fromkeys(("minus", "negative"), Token(Kind.SIGN, "-")),
    **dict.fromkeys(("infinity", "inf", "oo"), Token(Kind.LETTER, "∞")),
    "pi": Token(Kind.LETTER, "π"),
    "theta": Token(Kind.LETTER, "θ"),
}
MATH_WORDS = frozenset([*FUNCTIONS, *_NAMED])
_SHORT_WORDS = frozenset(["no", "not", "is", "of", "to", "if", "up", "for", "all", "any", "the"])

_TOKEN = re.compile(
    rf"""(?P<space>\ *)(?:
      (?P<CLOCK>(?<![:\d])\d\d?(?:(?:\ ?:\ ?[0-5]\d){{0,2}}[\ {WORD_MARK}]*(?i:[ap]\.?\ ?{WORD_MARK}?m\b\.?)
                               |(?::[0-5]\d){{1,2}}(?![\d:.^√π\\])))
    | (?P<BASED>(?:[0-9][0-9A-Z]*(?:\.[0-9]+)?(?<![A-Z])\ ?_(?:\d\d?|\{{\ ?\(?\d\d?\)?\ ?\}})
                  |{WORD_MARK}?[0-9A-F]{{2,}}\ ?_\{{?1[1-6]\}}?)(?![\^\d]))
    | (?P<MIXED>[0-9]+\ (?:and\ )?[0-9]+/[0-9]+(?![\d.^]))
    | (?P<NUMBER>{NUMERAL})
    | (?P<marked>{WORD_MARK}?)(?P<letters>[a-zA-Z]+)
    | \\(?P<command>[a-zA-Z]+)
    | (?P<other>(?u:[^\W\d_a-zA-Z]){{2,}}(?<![α-ωΑ-Ωℝℤℕℚℂ])|\S)
    )""",
    re.VERBOSE | re.ASCII,
)
_COMMA_GROUPS = re.compile(r"(?<![\d.^_])(?<!\d,)[1-9]\d{0,2}(?:(?:,\d{3})+|(?:,\d\d)+,\d{3})(?!\d|,\d)|[(\[⦃⟨)\]⦄⟩]")
_SPACE_GROUPS = re.compile(r"(?<![\d.^_/])[1-9]\d{0,2}(?: \d{3})+(?![\d/])")
_GLUED_FUNCTION = re.compile(r"([a-z]?)(sqrt|sin|cos|tan|log|ln)([xyzθ]?)|([a-z]?)(pi)([ir]?)")
_AFTER_UNIT = re.compile(r"\.? *(?:\^\{?-?\d\}?)? *(?:$|[,;)\]⦄=≈]|/ *\ue000?[a-z]|\ue000?[a-z]{2}|(?<= )\d)")
_WORD_SHAPE = re.compile(r"(?=.*[aeiouyAEIOU])[A-Z]?[a-z]+")


def tokenise(text: str, *, thousands: bool = True) -> list[Token]:
    """The tokens of normalised text. With `thousands`, `1,200` is one number."""
    if thousands and "," in text:
        text = _join_thousands(text)
    if " " in text:
        text = _SPACE_GROUPS.sub(lambda match: match[0].replace(" ", ""), text)
    tokens: list[Token] = []
    algebraic = False  # whether the value being read holds a variable
    for match in _TOKEN.finditer(text):
        group = str(match.lastgroup)
        found = match[group]
        if group == "letters":
            tokens += _letters(match, tokens[-1] if tokens and not algebraic else None)
        elif group == "command":
            name = FUNCTIONS.get(found)
            tokens.append(Token(Kind.FUNCTION, name) if name else _NAMED.get(found, Token(Kind.COMMAND, found)))
        elif group == "other":
            tokens.append(Token(_kind_of_character(found), found))
        else:
            tokens.append(Token(Kind[group], found.replace(WORD_MARK, "")))
        kind, last = tokens[-1]
        algebraic = (algebraic or (kind is Kind.LETTER and last != "π")) and last not in ("=", "≈", ",", "or", "and")
    return tokens


def is_word(letters: str) -> bool:
    """Whether a run of letters reads as a word. Products such as `abc` and `xyz` run in alphabetical order."""
    if letters.lower() in _SHORT_WORDS:
        return True
    if len(letters) < 3 or not _WORD_SHAPE.fullmatch(letters):
        return False
    return len(letters) > 4 or letters[0].isupper() or list(letters) != sorted(set(letters))


def _letters(match: re.Match[str], amount: Token | None) -> list[Token]:
    """Read a run of letters. `amount` is the token before it, unless a variable is near."""
    letters, marked = match["letters"], bool(match["marked"])
    lower = letters.lower()
    if lower in UNIT_WORDS and amount and _is_unit(match, amount):
        return [Token(Kind.WORD, lower)]
    if lower in FUNCTIONS:
        return [Token(Kind.FUNCTION, FUNCTIONS[lower])]
    if lower in _NAMED:
        return [_NAMED[lower]]
    if len(letters) > 2 and (glued := _GLUED_FUNCTION.fullmatch(letters)) and not marked:
        parts = filter(None, glued.groups())
        return [_NAMED.get(part) or Token(Kind.FUNCTION if part in FUNCTIONS else Kind.LETTER, part) for part in parts]
    known = len(letters) > 3 and (lower in UNIT_WORDS or lower in NUMBER_WORDS)
    glued_to_digits = len(letters) <= 4 and not match["space"] and match.string[: match.start()][-1:].isdigit()
    if len(letters) > 1 and (marked or known or (is_word(letters) and not glued_to_digits)):
        return [Token(Kind.WORD, lower)]
    return [Token(Kind.LETTER, letter) for letter in letters]


def _is_unit(match: re.Match[str], amount: Token) -> bool:
    """Whether letters that spell a unit are one here: `5 m` and `5cm` have units, and `5m` and `5cm + 1` don't."""
    if amount.kind is Kind.WORD or amount.text in ("/", "*"):
        return bool(match["marked"]) or match.string[: match.start()].rstrip(" /*")[-1:].isalpha()
    if (amount.kind is Kind.SIGN and amount.text not in "})]") or amount.kind in (Kind.FUNCTION, Kind.COMMAND):
        return False
    if match["marked"]:
        return match["letters"] != "k"  # more often a thousand than a kelvin
    if len(match["letters"]) == 1 and not (match["space"] and amount.kind is Kind.NUMBER and match[0][-1] in "mgshL"):
        return False
    return bool(_AFTER_UNIT.match(match.string, match.end()))


def _kind_of_character(text: str) -> Kind:
    if text in ("∞", "…") or (len(text) == 1 and "Α" <= text <= "ω"):
        return Kind.LETTER
    return Kind.WORD if text.isalpha() and text not in "ℝℤℕℚℂ" else Kind.SIGN


def _join_thousands(text: str) -> str:
    """Inside brackets a comma separates, as in `(12,345)`, unless what follows it starts with a zero."""
    depth = 0

    def join(match: re.Match[str]) -> str:
        nonlocal depth
        depth += (match[0] in "([⦃⟨") - (match[0] in ")]⦄⟩")
        return match[0].replace(",", "") if depth <= 0 or ",0" in match[0] else match[0]

    return _COMMA_GROUPS.sub(join, text)
