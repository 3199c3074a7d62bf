"""The released ways to hold a whole table in one JSON object. Any other object is one row."""

from typing import Any

from markscheme.core.row import fold
from markscheme.data.chat import as_messages
from markscheme.data.columns import USUAL_NAMES


def rows_inside(document: Any) -> list[Any]:
    """The table's rows, or none if this is not a table."""
    if not isinstance(document, dict):
        return []
    names, values = set(map(fold, document)), list(document.values())
    if names & {"completions", "tests"} or any(map(as_messages, values)):
        return []  # these lists belong to one row
    lists = [value for value in values if isinstance(value, list)]
    objects = [value for value in values if isinstance(value, dict)]

    # {"version": 2, "data": [row, row]}
    arrays = [items for items in lists if items and isinstance(items[0], dict)]
    if len(arrays) == 1 and not names & USUAL_NAMES:
        return arrays[0]
    # {"prompt": [p, q], "answer": [a, b]}
    if len(lists) == len(values) > 1 and len(set(map(len, lists))) == 1:
        return [dict(zip(document, cells, strict=True)) for cells in zip(*lists, strict=True)]
    if len(objects) < len(values) or len(set(map(frozenset, objects))) != 1:
        return []
    # {"prompt": {"0": p, "1": q}, "answer": {"0": a, "1": b}}, as pandas writes by default
    if all(map(str.isdigit, objects[0])):
        return [{name: cells[index] for name, cells in document.items()} for index in objects[0]]
    # {"first": row, "second": row}
    return objects
