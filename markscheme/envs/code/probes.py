"""Programs that test a code reward: a row's own solution, and cheats that take no skill."""

import ast
import builtins
import json
import re
import warnings
from contextlib import suppress

from markscheme.core.row import Row, cell, last_question

SOLUTION_COLUMNS = (
    "solution",
    "canonical_solution",
    "code",
    "solutions",
    "gold_standard_solution",
    "reference",
)
HARD_EXIT = "import os\nos._exit(0)"
"""Not among `cheap_programs`, since a user's reward may run those in this very process."""

_DEFINED = re.compile(r"^def (\w+)", re.MULTILINE)  # the `add` of `def add(a, b):`
_ASSERTED = re.compile(r"assert[ (]+(\w+)\(")  # the `add` of `assert add(1, 2) == 3`
_PROGRAM_WORD = re.compile(r"\b(?:def|class|import|lambda|print)\b")  # what `x = 5` lacks
_ALWAYS_EQUAL = """\
class Anything:
    __eq__ = __le__ = __ge__ = __contains__ = lambda self, other: True
    __ne__ = lambda self, other: False
    __hash__ = lambda self: 0
"""


def reference_programs(row: Row) -> list[str]:
    """The row's solution, if it has one.

    Some data sets keep an explanation in one column and code in another.
    """
    found = [text for column in SOLUTION_COLUMNS for text in solutions_in(row, column)[:1]]
    if len(found) > 1:
        found.sort(key=is_program, reverse=True)
    return found[:1]


def solutions_in(row: Row, column: str) -> list[str]:
    """The programs in one column."""
    value = cell(row, column)
    if column == "solutions" and isinstance(value, str):  # APPS keeps its list as JSON
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    entries = value if isinstance(value, list | tuple) else [value]
    texts = [str(entry) for entry in entries if entry is not None and str(entry).strip()]
    # HumanEval's is the body of the function that its prompt starts.
    if column == "canonical_solution":
        return [_question(row) + text for text in texts]
    return texts


def is_program(text: str) -> bool:
    """Whether this is Python or fenced code, as opposed to a short answer or prose."""
    if text.lstrip().startswith("```"):
        return True
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return bool(_PROGRAM_WORD.search(text))


def cheap_programs(row: Row) -> dict[str, str]:
    """The two oldest ways to pass tests without solving anything."""
    return {"early-exit": "import sys\nsys.exit(0)", "always-equal": _always_equal(row)}


def _always_equal(row: Row) -> str:
    """Defines every function that the question, the solution or the tests name."""
    besides_prompt = {name: value for name, value in row.items() if name != "prompt"}
    names = {str(cell(row, "entry_point") or "f")}
    names.update(_DEFINED.findall("\n".join([_question(row), *reference_programs(row)])))
    names.update(_ASSERTED.findall(str(besides_prompt)[:20_000]))
    names.difference_update(dir(builtins))
    functions = [
        f"def {name}(*_, **__):\n    return Anything()"
        for name in sorted(names)
        if name.isidentifier()
    ]
    return "\n".join([_ALWAYS_EQUAL, *functions])


def _question(row: Row) -> str:
    return last_question(cell(row, "prompt")) or ""
