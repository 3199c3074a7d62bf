"""Progress and warnings, on stderr."""

import sys

from markscheme.core.text import printable


def say(message: str) -> None:
    """Tell the user about progress or trouble, on stderr."""
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr, flush=True)
