"""The few columns that are not text, read as people and programs write them. A blank is `None`."""

import json
import re
from collections.abc import Hashable
from decimal import Decimal
from typing import Any

_TRUTHS = dict.fromkeys(("true", "yes", "1", "1.0"), True) | dict.fromkeys(
    ("false", "no", "0", "0.0"), False
)
_BLANKS = ("nan", "na", "n/a", "null", "none")  # as pandas, R and people write a missing value
# `1.200` is left out: it is 1200 in some countries.
_COUNT = re.compile(r"(\d{1,12}|\d{1,3}([,\s]\d{3}){1,3})(\.00?)?|\d(\.\d+)?e\+?0?\d")


def _text(value: object) -> str:
    text = str(value).strip().lower()
    return "" if text in _BLANKS else text


def as_truth(value: object, column: str) -> bool | None:
    if not (text := _text(value)):
        return None
    if text not in _TRUTHS:
        raise ValueError(f"'{column}' is true or false, 1 or 0, or yes or no, not {value!r:.80}")
    return _TRUTHS[text]


def as_count(value: object) -> int | None:
    """A number of tokens, from a count or from the tokens themselves."""
    if isinstance(value, list | tuple):
        return len(value)
    if not (text := _text(value)):
        return None
    if not _COUNT.fullmatch(text) or (count := Decimal(re.sub(r"[,\s]", "", text))) % 1:
        raise ValueError(f"'tokens' is a whole number such as 1200, not {value!r:.80}")
    return int(count)


def as_group(value: Any) -> Hashable | None:
    if isinstance(value, str):
        return value.strip() or None
    return value if isinstance(value, Hashable) else json.dumps(value, default=str)
