"""The program's process. Nothing here is trusted: the program can change all of it."""

import atexit
import builtins
import contextlib
import gc
import importlib
import io
import json
import marshal
import os
import random
import sys
import types
from typing import Any, BinaryIO

from markscheme.envs.code.python.job import Task
from markscheme.envs.code.python.loading import COMMON, new_module, run_in
from markscheme.envs.code.python.proxy.endpoint import Endpoint
from markscheme.envs.code.python.proxy.stand_ins import StandInClass
from markscheme.envs.code.python.reasons import describe
from markscheme.envs.code.python.syntax import FILENAME, MODULE
from markscheme.envs.code.python.together import process
from markscheme.sandbox.guest.protocol import CHANNEL, framed, read_framed
from markscheme.sandbox.guest.semaphores import use_anonymous_semaphores
from markscheme.sandbox.guest.syscalls import libc

_OUR_FRAMES = 30


def warm_up() -> None:
    """Do once, in the supervisor, what would otherwise be done for each program."""
    for name in COMMON.split():
        importlib.import_module(name)
    sys.setrecursionlimit(sys.getrecursionlimit() + _OUR_FRAMES)
    use_anonymous_semaphores()


def main() -> int:
    """Read the task from the channel, carry it out, and return the exit status."""
    inbox = os.fdopen(CHANNEL, "rb")
    task = Task(**marshal.loads(read_framed(inbox)))
    random.seed(1)
    sys.argv = [FILENAME]
    for descriptor, name, mode in ((0, "stdin", "r"), (1, "stdout", "w"), (2, "stderr", "w")):
        stream = open(descriptor, mode, encoding="utf-8", closefd=False)  # noqa: SIM115
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)
    if task.as_script:
        return _run_script(task.code)
    if task.plan:
        return process.serve(inbox, task)
    return _ProgramEndpoint(inbox, task).serve()


def _run_script(code: types.CodeType) -> int:
    """Run it as `python solution.py` would, up to its last flush."""
    namespace = vars(new_module("__main__"))
    status = 0
    last_words = None
    try:
        exec(code, namespace)
    except SystemExit as request:
        status = _exit_status(request)
    except BaseException as error:
        status = 1
        last_words = {"exception": describe(error), "out_of_memory": isinstance(error, MemoryError)}

    threading = sys.modules.get("threading")
    if threading:
        threading._shutdown()
    atexit._run_exitfuncs()
    _flush(*(value for value in namespace.values() if issubclass(type(value), io.IOBase)))
    del sys.modules["__main__"], namespace
    gc.collect()  # some programs print from `__del__`
    _flush()
    libc.fflush(None)

    if last_words:
        os.write(CHANNEL, f"\n{json.dumps(last_words)}".encode())
    return status


def _exit_status(request: SystemExit) -> int:
    if isinstance(request.code, int):
        return request.code & 0xFF
    return 0 if request.code is None else 1


def _flush(*others: Any) -> None:
    streams: list[Any] = [sys.stdout, *others, sys.__stdout__, sys.stderr]
    for stream in streams:
        with contextlib.suppress(Exception):  # closed, or replaced by something else
            stream.flush()


class _ProgramEndpoint(Endpoint):
    """Imports the program, so that its `__main__` block doesn't run, and serves its names."""

    def __init__(self, inbox: BinaryIO, task: Task) -> None:
        super().__init__(leads=False)
        self._inbox = inbox
        self._outbox = os.fdopen(CHANNEL, "wb")
        self._task = task
        self._pid = os.getpid()
        self._namespace = vars(new_module(task.module or MODULE))

    def send(self, message: bytes) -> None:
        if os.getpid() != self._pid:
            os._exit(0)  # the program forked, and both sides returned
        _flush()
        self._outbox.write(framed(message))
        self._outbox.flush()

    def receive(self) -> bytes:
        return read_framed(self._inbox)

    def perform(self, operation: str, target: Any, *arguments: Any) -> Any:
        if operation == "load":
            return self._load(dict(target))
        if operation == "name":
            return self._namespace[target]
        return super().perform(operation, target, *arguments)

    def adopt(self, kind: StandInClass) -> None:
        # Given one of the tests' nodes, a program may make more without defining their class.
        if kind.__module__ == "__main__":
            vars(builtins).setdefault(kind.__name__, kind)

    def _load(self, given: dict[str, Any]) -> tuple[str, ...]:
        """Run the program among the classes that the tests give it, and return all its names."""
        run_in(self._namespace, self._task, given)
        return tuple(self._namespace)
