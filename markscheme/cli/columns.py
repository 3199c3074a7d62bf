"""The `--column` flag, which every command that reads a file shares."""

from collections.abc import Iterable

from markscheme.core.errors import UsageError


def parse_columns(flags: Iterable[str] | None) -> dict[str, str]:
    """From flags such as `answer=reward_model.ground_truth`, our names with the file's columns."""
    columns: dict[str, str] = {}
    for flag in flags or ():
        name, _, column = (part.strip() for part in flag.partition("="))
        if not name or not column:
            raise UsageError(
                f"--column takes NAME=COLUMN, as in answer=reward_model.ground_truth, not '{flag}'"
            )
        if columns.setdefault(name, column) != column:
            raise UsageError(
                f"--column gives '{name}' twice, as '{columns[name]}' and as '{column}'"
            )
    return columns
