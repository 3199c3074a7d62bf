"""A run's tools, and one rollout's use of them."""

import copy
import inspect
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from markscheme.core.awaiting import awaited
from markscheme.core.errors import RunError, UsageError
from markscheme.core.messages import Call, Fault
from markscheme.core.row import Row
from markscheme.core.signatures import MalformedCall, Tool, arguments_for, functions_of, has_state
from markscheme.core.text import clip
from markscheme.tools.python import Python
from markscheme.tools.results import FailedResult

MOST_CALLS_A_TURN = 16
_LONGEST_RESULT = 100_000  # characters


def checked_tools(tools: Any) -> tuple[Any, ...]:
    if callable(tools) or not isinstance(tools, Sequence) or isinstance(tools, str):
        raise UsageError(f"tools is a list, as in tools=[Python()], not {tools!r:.80}")
    for tool in tools:
        if isinstance(tool, type):
            name = tool.__name__
            raise UsageError(f"{name} is a class; pass an instance, as in tools=[{name}()]")
        if has_state(getattr(tool, "__self__", None)):
            raise UsageError(
                f"all rollouts would share the state of {tool.__qualname__}; pass its object"
            )
        if has_state(tool) and not inspect.getfullargspec(tool.reset).varkw:
            raise UsageError(f"{type(tool).__name__}.reset must take the row's columns, as **row")
    functions_of(tools)
    return tuple(tools)


@contextmanager
def started(tools: Sequence[Any]) -> Iterator[None]:
    """Enter the tools that are context managers, so that a missing sandbox shows before a run."""
    with ExitStack() as stack:
        for tool in tools:
            if isinstance(tool, AbstractContextManager):
                stack.enter_context(tool)
        yield


class Toolbox:
    """One rollout's tools. Each that has a state is copied, and reset with the rollout's row."""

    def __init__(self, tools: Sequence[Any], row: Row) -> None:
        self._given = tools
        self._row = row
        self._own: list[Any] = []
        self._functions: dict[str, Tool] = {}

    def answer(self, calls: Sequence[Call]) -> list[dict[str, Any]]:
        """A tool's message for each call. They run in order, since one may need another's work."""
        messages = []
        for number, call in enumerate(calls, 1):
            text, fault = self._result(call, number)
            text = clip(text, _LONGEST_RESULT, keep="both").encode(errors="replace").decode()
            message = {"role": "tool", "name": call.name, "content": text}
            messages.append(message | {"fault": fault} if fault else message)
        return messages

    def close(self) -> None:
        for tool in self._own:
            if isinstance(tool, Python):  # it holds a process
                tool.reset()

    def _result(self, call: Call, number: int) -> tuple[str, Fault | None]:
        if number > MOST_CALLS_A_TURN:
            return f"Error: a turn may make at most {MOST_CALLS_A_TURN} calls.", "call"
        try:
            functions = self._ready()
            arguments = arguments_for(call, functions)
        except MalformedCall as error:
            return f"Error: {error}.", "call"
        except Exception as error:  # a tool can't be copied or reset
            return f"{type(error).__name__}: {error}", "host"
        try:
            result = awaited(functions[call.name](**arguments))
            return str(result), "tool" if isinstance(result, FailedResult) else None
        except RunError as error:
            return str(error), "host"
        except BaseException as error:  # in a thread of its own, so never Ctrl-C
            return f"{type(error).__name__}: {error}", "tool"

    def _ready(self) -> dict[str, Tool]:
        """Made at the first call, since many rollouts make none."""
        if not self._functions:
            own = [copy.deepcopy(tool) if has_state(tool) else tool for tool in self._given]
            for tool in filter(has_state, own):
                awaited(tool.reset(**self._row))
            self._own = own
            self._functions = functions_of(own)
        return self._functions
