"""What a tool's result means, kept where neither a model nor its program can write it.

TRL turns every result and every exception into the text of a message. A `FailedResult` is still
itself afterwards. An exception is not, so ours carry a mark that only this process knows.
"""

import secrets
from collections import deque
from typing import Self

from markscheme.sandbox import SandboxError

_marks: deque[str] = deque(maxlen=1 << 14)


class FailedResult(str):
    """Tells the model that its program raised, or hit a limit."""

    __slots__ = ()

    def __str__(self) -> Self:
        return self


def marked(error: Exception) -> SandboxError:
    """Our own failure, in words that `is_our_failure` will know."""
    mark = f"[failure {secrets.token_hex(8)}]"
    _marks.append(mark)
    return SandboxError(f"{error} {mark}")


def is_our_failure(text: str) -> bool:
    _, opening, rest = text.rpartition("[failure ")
    return bool(opening) and f"{opening}{rest[:17]}" in _marks
