"""From what a host keeps of a problem, often one label, to the row that a suite reads."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from markscheme.core.description import Description
from markscheme.core.markers import END_TOKENS
from markscheme.core.messages import prompt_text
from markscheme.core.outline import leaves
from markscheme.core.row import LooseRow, Row, reward_row
from markscheme.core.suite import Suite
from markscheme.data.chat import as_messages
from markscheme.envs.code.rows.layouts import SHARES
from markscheme.envs.code.rows.packed import is_packed
from markscheme.presets.preset import Preset

_TESTS = re.compile(r"""\bassert|["'](?:inputs?|stdin|args)\\*["']\s*:""")  # assert …, or "input":
_START_OF_TESTS = re.compile(r"\s*(?:[\[{]|assert\b)")  # [{"input": …, and no program


class _GoldColumn(NamedTuple):
    name: str
    all_names: tuple[str, ...]
    holds_tests: bool


def build_row(preset: Preset, columns: Row, label: Any = None, prompt: Any = None) -> LooseRow:
    """The columns, with the label wherever the suite looks for a gold.

    Raises:
        ValueError: The preset's `prepare` can't read the row.
    """
    inner = LooseRow(_columns_in(label))
    row = LooseRow({**columns, **inner})
    wanted = _gold_columns(preset.suite)
    names = ["answer", *(column.name for column in wanted)]
    names_its_gold = any(inner.get(name) is not None for name in names)
    is_blank = isinstance(label, str) and not label.strip()
    gold = None if names_its_gold or is_blank else label

    # Only one kind of column is filled before routing, since `when` may go by which a row has.
    for_tests = [column for column in wanted if column.holds_tests]
    if gold is not None and for_tests and (_TESTS.search(str(gold)) or is_packed(str(gold))):
        _fill(row, gold, for_tests)
    elif gold is not None:
        _fill(row, gold, [column for column in wanted if not column.holds_tests])
        row["answer"] = gold  # verl's own data sets keep the worked solution under this name
    try:
        with suppress(KeyError):  # the row is prepared already
            row.update(preset.prepare(row) if preset.prepare else {})
    except (ValueError, TypeError, AttributeError, LookupError) as error:
        raise ValueError(f"the preset can't prepare the row: {error}") from error
    row = reward_row(row, _asked(row) or prompt)
    if gold is not None:
        _fill(row, gold, _gold_columns(preset.suite, row))
    return row


def question(row: Row) -> str:
    """Stands in for a prompt that the host withholds.

    It ends as a turn does, so that a tag which it mentions isn't taken to be open.
    """
    asked = _asked(row)
    return asked and asked + END_TOKENS[0]


def _asked(row: Row) -> str:
    for column in ("prompt", "question", "problem"):
        asked = row.get(column)
        if messages := as_messages(asked):
            asked = prompt_text(messages)
        if isinstance(asked, str) and asked:
            return asked
    return ""


def _columns_in(label: Any) -> Row:
    if isinstance(label, str) and label.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):  # a set, such as {1, 2}
            label = json.loads(label)
    return label if isinstance(label, Mapping) else {}


def _gold_columns(suite: Suite, row: Row | None = None) -> list[_GoldColumn]:
    """Where each term looks for its gold. With a row, only the terms that it is routed to."""
    found = []
    for _, term in leaves(suite, row):
        env = Description(term.env)
        columns = env.columns
        # Of several columns, only the environment can say which one a label stands for.
        name = env.column or (columns[0][0] if len(columns) == 1 else None)
        if name and (term.verifier or env.costly):
            names = next((names for names in columns if name in names), (name,))
            found.append(_GoldColumn(name, names, env.judges_code))
    return found


def _fill(row: LooseRow, gold: Any, columns: Iterable[_GoldColumn]) -> None:
    for column in columns:
        # If the row has its tests under another name, the label may be a solution.
        held = {name for name in column.all_names if row.get(name) is not None}
        # A share of them, such as the public ones, must not stand in for a label that has them all.
        if not held or (column.holds_tests and held <= set(SHARES) and _is_only_tests(str(gold))):
            row[column.name] = gold


def _is_only_tests(label: str) -> bool:
    return bool(_START_OF_TESTS.match(label)) or is_packed(label)
