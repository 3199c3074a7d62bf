"""What the question settles, so that a gold or an answer may leave it unsaid."""

import re

from markscheme.core.sample import Sample
from markscheme.envs.math.parse.numerals import spelled
from markscheme.envs.math.parse.parser import parse
from markscheme.envs.math.parse.values import Based, Num
from markscheme.envs.math.vocabulary import FACTORS, SPELLED

_BASE_NAMES = {"binary": "2", "ternary": "3", "octal": "8", "hexadecimal": "16"}
# "base $9$", "base nine", the _9 of 13_9, or "binary"
_BASE = re.compile(
    rf"(?i)(?:\bbase[-\s$\\(]{{1,4}}|(?<=\d)_\{{?)(?P<number>\d+|{SPELLED})"
    rf"|{'|'.join(_BASE_NAMES)}"
)
# "how many dozen", "in millions"
_ASKED_FACTOR = re.compile(
    rf"(?i)\b(?:how many|number of|in(?= \w+s\b)) (?P<factor>{'|'.join(FACTORS)})"
)


def implied_gold(gold: str, answer: str, sample: Sample) -> str | None:
    """Another form of the gold that this sample makes right, if there is one."""
    value = parse(gold).value if "_" in gold else None
    if isinstance(value, Based):
        return _without_base(value, answer, sample)
    if sample.prompt and not answer.isdigit():
        return _with_factor(gold, answer, sample.prompt)
    return None


def _without_base(gold: Based, answer: str, sample: Sample) -> str | None:
    """`40_9` is `40` once the prompt or the completion names the base."""
    if not gold.digits.isdigit() and answer != gold.digits:
        return None  # as a gold, 1A7 would be read as a product, which 7A equals
    text = f"{sample.prompt or ''} {sample.completion}"
    is_named = any(_base(match) == str(gold.base) for match in _BASE.finditer(text))
    return gold.digits if is_named else None


def _base(match: re.Match[str]) -> str | None:
    number = match["number"]
    if not number:
        return _BASE_NAMES.get(match[0].lower())
    return number if number.isdigit() else spelled(number)


def _with_factor(gold: str, answer: str, prompt: str) -> str | None:
    """7 is `7 dozen` if the prompt asks for dozens."""
    asked = _ASKED_FACTOR.search(prompt)
    if not asked:
        return None
    word = asked["factor"].lower()
    if word in answer.lower() and isinstance(parse(gold).value, Num):
        return f"{gold} {word}"
    return None
