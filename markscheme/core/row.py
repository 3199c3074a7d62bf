"""A data row as rewards see it: a column is found under a loose spelling, or by a dotted path."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

Row = Mapping[str, Any]
_ABSENT: Any = object()


@lru_cache(maxsize=4096)
def fold(name: object) -> str:
    """One spelling for `Ground Truth`, ` ground truth ` and `ground_truth`."""
    return "_".join(str(name).replace("\ufeff", "").lower().split())


def cell(row: Row, column: str, default: Any = None) -> Any:
    """The value of a column such as `answer`, `Ground Truth` or `outputs.0.text`."""
    value = row.get(column, _ABSENT)
    if value is _ABSENT:
        value = _search(row, column)
    return default if value is _ABSENT else value


def has_column(row: Row, column: str) -> bool:
    return cell(row, column, _ABSENT) is not _ABSENT


class LooseRow(dict[str, Any]):
    """A row whose `[]`, `get` and `in` find a column as `cell` does, for users' rewards."""

    def __missing__(self, name: str) -> Any:
        value = _search(self, name)
        if value is _ABSENT:
            raise KeyError(name)
        return value

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or _search(self, name) is not _ABSENT

    def get(self, name: str, default: Any = None, /) -> Any:
        try:
            return self[name]
        except KeyError:
            return default


def reward_row(columns: Row, prompt: Any = None) -> LooseRow:
    """The row to hand to a reward, wherever it is scored.

    `prompt` fills that column if the data has none.
    """
    row = LooseRow(columns)
    if prompt and dict.get(row, "prompt") is None:
        row["prompt"] = prompt
    return row


def last_question(prompt: Any) -> Any:
    """A prompt's text or, of chat messages, the user's last. `None` if the user has no turn."""
    if not isinstance(prompt, Sequence) or isinstance(prompt, str):
        return prompt
    turns = [turn for turn in prompt if isinstance(turn, Mapping) and turn.get("role") == "user"]
    return turns[-1].get("content") if turns else None


def _search(row: Row, column: object) -> Any:
    """The value of a column that the row doesn't have as spelled."""
    folded = fold(column)
    for name in row:
        if fold(name) == folded:
            return row[name]
    head, dot, rest = str(column).partition(".")
    outer = cell(row, head, _ABSENT) if dot else _ABSENT
    if outer is None or outer is _ABSENT:
        return outer
    return cell(_as_mapping(outer), rest, _ABSENT)


def _as_mapping(value: Any) -> Row:
    """What a dot reaches into: an object, a list by its indexes, or either written as JSON."""
    # A table's cell, and many a data set's column, holds its structure as text.
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    if isinstance(value, list | tuple) and value:
        return {str(index): item for index, item in enumerate(value)} | {"-1": value[-1]}
    return value if isinstance(value, Mapping) else {}
