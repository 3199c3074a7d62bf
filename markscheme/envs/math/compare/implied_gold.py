"""What the question settles, so that a gold or an answer may leave it unsaid."""

import re

from markscheme.core.sample import Sample
from markscheme.envs.math.parse.numerals import FACTORS, SPELLED, spelled
from markscheme.envs.math.parse.parser import parse
from markscheme.envs.math.parse.values import Based, Num

_BASE_NAMES = {"binary": "2", "ternary": "3", "octal": "8", "hexadecimal": "16"}
_BASE = re.compile(rf"(?i)(?:\bbase[-\s$\\(]{{1,4}}|(?<=\d)_\{{?)(\d+|{SPELLED})|{'|'.join(_BASE_NAMES)}")
_ASKED_FACTOR = re.compile(rf"(?i)\b(?:how many|number of|in(?= \w+s\b)) ({'|'.join(FACTORS)})")


def implied_gold(gold: str, answer: str, sample: Sample) -> str | None:
    """Another form of the gold: `40_9` is `40` once the base is named, and 7 is `7 dozen` if dozens are asked for."""
    if "_" in gold and isinstance(value := parse(gold).value, Based):
        plain = value.digits.isdigit() or answer == value.digits  # as a gold, 1A7 would be a product
        return value.digits if plain and _names_base(f"{sample.prompt or ''} {sample.completion}", value.base) else None
    if sample.prompt and not answer.isdigit() and (asked := _ASKED_FACTOR.search(sample.prompt)):
        word = asked[1].lower()
        return f"{gold} {word}" if word in answer.lower() and isinstance(parse(gold).value, Num) else None
    return None


def _names_base(text: str, base: int) -> bool:
    names = (match[1] or _BASE_NAMES.get(match[0].lower(), "") for match in _BASE.finditer(text))
    return any((name if name.isdigit() else spelled(name)) == str(base) for name in names)
