"""The program's process: it runs cells in one namespace, as a notebook does. It is not trusted."""

import ast
import contextlib
import importlib
import itertools
import linecache
import marshal
import os
import random
import sys
import traceback
import types
from typing import Any

from markscheme.sandbox.guest.protocol import CHANNEL, read_framed
from markscheme.sandbox.guest.semaphores import use_anonymous_semaphores

RAN = b"+"
RAISED = b"!"
_OFTEN_IMPORTED = "collections decimal fractions functools itertools json math re statistics"


def warm_up() -> None:
    """Do once, in the supervisor, what would otherwise be done for each rollout."""
    for name in _OFTEN_IMPORTED.split():
        importlib.import_module(name)
    use_anonymous_semaphores()


def main() -> int:
    """Answer each cell on the channel with `RAN` or `RAISED`, once its output is written."""
    inbox = os.fdopen(CHANNEL, "rb")
    # One stream, so that errors stand where they happened.
    # It is written line by line, so that what was printed before a time limit is kept.
    os.dup2(1, 2)
    output = open(1, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
    sys.stdout = sys.stderr = output
    sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115
    sys.argv = [""]
    sys.path.insert(0, "")  # so that a cell can import a file that an earlier one wrote
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    random.seed(0)  # so that a run repeats, and cells that run again give the same variables
    process = os.getpid()

    for number in itertools.count(1):
        outcome = _run(marshal.loads(read_framed(inbox)), f"<cell {number}>", vars(module))
        with contextlib.suppress(Exception):  # the cell closed it
            output.flush()
        if os.getpid() != process:  # the cell forked, and both sides returned
            break
        os.write(CHANNEL, outcome)
    return 0


def _run(code: str, name: str, namespace: dict[str, Any]) -> bytes:
    linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
    try:
        statements = ast.parse(code, name).body
        ends_in_value = bool(statements) and isinstance(statements[-1], ast.Expr)
        last = [statements.pop()] if ends_in_value else []
        exec(compile(ast.Module(statements, []), name, "exec"), namespace)
        if last:
            exec(compile(ast.Interactive(last), name, "single"), namespace)  # prints its value
    except SystemExit as request:
        if request.code not in (None, 0):
            _say(f"SystemExit: {request.code}\n")
            return RAISED
    except BaseException as error:
        _show(error)
        return RAISED
    return RAN


def _show(error: BaseException) -> None:
    """The traceback with only the model's own lines, which are all that it can mend."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename.startswith("<cell ")]
    lines = ["Traceback (most recent call last):\n", *traceback.format_list(own)] if own else []
    lines += traceback.format_exception_only(type(error), error)
    _say("".join(lines))


def _say(text: str) -> None:
    """After what the cell printed, even if it has closed or replaced the stream."""
    with contextlib.suppress(Exception):
        sys.stdout.flush()
    os.write(1, text.encode(errors="backslashreplace"))
