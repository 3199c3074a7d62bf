"""The few columns that are not text, read as people and programs write them. A blank is `None`."""

import json
import re
from collections.abc import Hashable
from decimal import Decimal
from typing import Any

_TRUE = ("true", "yes", "1", "1.0")
_FALSE = ("false", "no", "0", "0.0")
_BLANKS = ("nan", "na", "n/a", "null", "none")  # as pandas, R and people write a missing value
_SEPARATOR = re.compile(r"[,\s]")  # of 1,200 or 1 200
# 1200, 1,200.0 or 1.2e+03. Not 1.200, which is 1200 in some countries.
_COUNT = re.compile(r"(\d{1,12}|\d{1,3}([,\s]\d{3}){1,3})(\.00?)?|\d(\.\d+)?e\+?0?\d")


def _text(value: object) -> str:
    text = str(value).strip().lower()
    return "" if text in _BLANKS else text


def as_truth(value: object, column: str) -> bool | None:
    text = _text(value)
    if not text:
        return None
    if text not in _TRUE + _FALSE:
        raise ValueError(f"'{column}' is true or false, 1 or 0, or yes or no, not {value!r:.80}")
    return text in _TRUE


def as_count(value: object) -> int | None:
    """A number of tokens, from a count or from the tokens themselves."""
    if isinstance(value, list | tuple):
        return len(value)
    text = _text(value)
    if not text:
        return None
    count = Decimal(_SEPARATOR.sub("", text)) if _COUNT.fullmatch(text) else None
    if count is None or count % 1:
        raise ValueError(f"'tokens' is a whole number such as 1200, not {value!r:.80}")
    return int(count)


def as_group(value: Any) -> Hashable | None:
    if isinstance(value, str):
        return value.strip() or None
    return value if isinstance(value, Hashable) else json.dumps(value, default=str)
