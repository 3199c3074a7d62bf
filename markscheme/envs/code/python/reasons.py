"""Values and exceptions as a reason shows them."""

import re
import traceback

from markscheme.core.text import clip
from markscheme.envs.code.python.syntax import FILENAME

_ADDRESS = re.compile(r" at 0x[0-9a-f]+")  # in `<Node object at 0x7f3a2c>`


def one_line(text: str, width: int = 120) -> str:
    """One line of at most this width, the same from run to run."""
    line = _ADDRESS.sub("", text[: 4 * width]).replace("\n", " ")
    return clip(line, width - 1)  # the mark takes a place


def show(value: object) -> str:
    """Its `repr`, which may be the program's to write."""
    try:
        return one_line(repr(value))
    except Exception:
        return f"<{type(value).__name__}>"


def describe(error: BaseException) -> str:
    """Its type and message, and the program's line if it passed through the program."""
    try:
        message = one_line(str(error), 200)
    except Exception:
        message = ""
    description = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
    if message:
        description += f": {message}"
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == FILENAME]
    if lines:
        description += f" (line {lines[-1]})"
    return description


def describe_syntax_error(error: BaseException) -> str:
    """Why a program doesn't compile. The parser says nothing when it runs out of room."""
    description = one_line(getattr(error, "msg", None) or str(error) or "too deeply nested")
    if isinstance(error, SyntaxError) and error.lineno:
        description += f" (line {error.lineno})"
    return description
