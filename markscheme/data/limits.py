"""What every reader of text refuses."""

import re

from markscheme.core.errors import UsageError

MAX_ROW = 64 << 20
"""The most characters in one row of a text file."""

# Files are decoded with `surrogateescape`, which keeps a bad byte until we know its line.
_BAD_BYTE = re.compile("[\udc80-\udcff]")


def check_size(characters: int, name: str, line: int) -> None:
    if characters > MAX_ROW:
        raise UsageError(
            f"{name}, line {line}: the row is longer than the limit of {MAX_ROW:,} characters"
        )


def check_text(text: str, name: str, line: int) -> None:
    """Refuse a row, starting on this line, that is too long or is not UTF-8."""
    check_size(len(text), name, line)
    if not text.isascii() and (bad := _BAD_BYTE.search(text)):
        line += text.count("\n", 0, bad.start())
        raise UsageError(f"{name}, line {line}: this is not UTF-8 text; save the file as UTF-8")
