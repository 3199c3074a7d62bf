"""A file's columns under the names that a suite reads."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from markscheme.core.errors import UsageError
from markscheme.core.row import LooseRow, Row, fold
from markscheme.core.text import clip

USUAL_NAMES = frozenset(
    {
        "prompt",
        "question",
        "problem",
        "completion",
        "completions",
        "answer",
        "tests",
        "tokens",
        "truncated",
        "group",
    }
)


def is_missing(value: object) -> bool:
    """Whether this is null, or the NaN that pandas writes for a blank."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def tidy(row: Row) -> LooseRow:
    """The row with the usual columns in their usual spelling, and `None` for missing values."""
    tidied = LooseRow()
    for name, value in row.items():
        folded = fold(name)
        respelled = folded != name and folded in USUAL_NAMES and folded not in list(row)
        tidied[folded if respelled else name] = None if is_missing(value) else value
    return tidied


def find(row: Row, column: str) -> Any:
    """The value of a column, loosely spelled or dotted, or KeyError."""
    return LooseRow(row)[column]


def with_columns(place: str, row: Row, columns: Mapping[str, str] | None) -> LooseRow:
    """The tidied row, with each of `columns` copied from the file's column.

    A completion is moved instead.
    """
    mapped = tidy(row)
    for name, column in (columns or {}).items():
        try:
            value = find(row, column)
        except KeyError:
            raise missing_column(place, column, [row]) from None
        # A gold may be scored against itself.
        if name == "completion" and fold(column) not in USUAL_NAMES:
            mapped = LooseRow(
                {key: kept for key, kept in mapped.items() if fold(key) != fold(column)}
            )
        mapped |= tidy({name: value})
    return mapped


def missing_column(place: str, column: str, rows: Iterable[Row], advice: str = "") -> UsageError:
    """The error that names a missing column and those that are there, nested ones too."""
    names: dict[str, None] = {}
    for row in rows:
        for name, value in row.items():
            nested = [f"{name}.{inner}" for inner in value] if isinstance(value, Mapping) else []
            names |= dict.fromkeys(nested or [str(name)])
    listed = ", ".join(clip(name, 60) for name in list(names)[:40]) + (
        ", …" if len(names) > 40 else ""
    )
    return UsageError(
        f"{place}: no column '{column}'; the columns are: "
        f"{listed or 'none'}{advice and '. '}{advice}"
    )
