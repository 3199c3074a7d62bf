"""Flags that override a configuration file."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from markscheme.config import TrainConfig, layered
from markscheme.core.errors import UsageError

Repeated = Annotated[list[str] | None, Parameter(negative="", json_list=False)]


def read_settings(
    file: Path | None, flags: Mapping[str, Any], assignments: Sequence[str]
) -> TrainConfig:
    """The file, then `--set key=value`, then named flags. A dotted key reaches into a table."""
    given = dict(map(_parse, assignments)) | {
        key: value for key, value in flags.items() if value is not None
    }
    table: dict[str, Any] = {}
    for dotted, value in given.items():
        *names, key = dotted.split(".")
        inner = table
        for name in names:
            inner = inner.setdefault(name, {})
            if not isinstance(inner, dict):
                raise UsageError(f"--set {dotted}: {name} is not a table")
        inner[key] = value
    return layered(TrainConfig.from_file(file) if file else None, table)


def _parse(assignment: str) -> tuple[str, Any]:
    key, equals, text = assignment.partition("=")
    if not equals:
        raise UsageError(f"--set takes key=value, as in sampling.top_p=0.95, not {assignment!r}")
    text = {"True": "true", "False": "false"}.get(text, text)  # as text, both would pass for true
    try:
        return key.strip(), tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), text  # a string needs no quotes
