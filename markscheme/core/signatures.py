"""The functions that a list of tools offers, and whether a model's call fits one."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, get_args, get_type_hints

from markscheme.core.errors import UsageError
from markscheme.core.messages import Call
from markscheme.core.text import clip

Tool = Callable[..., Any]


class MalformedCall(Exception):
    """Its words are for the model, which can then try again."""


def functions_of(tools: Sequence[Any]) -> dict[str, Tool]:
    """What the model may call, by name. An object with a state offers its public methods."""
    functions: dict[str, Tool] = {}
    for tool in tools:
        for function in _methods(tool) if has_state(tool) else [tool]:
            name = getattr(function, "__name__", "")
            if not callable(function) or not name.isidentifier():
                raise UsageError(f"a tool is a typed function with a docstring, not {tool!r:.80}")
            if name in functions:
                raise UsageError(f"two tools are named '{name}'")
            functions[name] = function
    return functions


def has_state(tool: object) -> bool:
    return callable(getattr(tool, "reset", None))


def _methods(tool: object) -> list[Tool]:
    """As TRL finds an environment's."""
    members = inspect.getmembers(type(tool), inspect.isfunction)
    offered = [name for name, _ in members if name not in ("reset", "get_reward")]
    return [getattr(tool, name) for name in offered if not name.startswith("_")]


def arguments_for(call: Call, tools: Mapping[str, Tool] | None) -> dict[str, Any]:
    """The call's arguments, as the types that its tool declares. Without tools, any will do."""
    arguments = call.arguments
    if not call.name:
        raise MalformedCall("the call could not be read")
    if tools is not None and call.name not in tools:
        known = ", ".join(tools)
        raise MalformedCall(f"there is no tool '{clip(call.name, 60)}'; the tools are: {known}")
    if arguments is None:
        raise MalformedCall("the arguments are not a JSON object")
    if tools is None:
        return arguments
    tool = tools[call.name]
    signature = inspect.signature(tool)
    hints = get_type_hints(tool)
    # Parquet gives every call the arguments of every other, as nulls.
    arguments = {
        name: value
        for name, value in arguments.items()
        if value is not None or type(None) in get_args(hints.get(name))
    }
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise MalformedCall(f"{call.name}: {clip(str(error), 200)}") from None
    return {name: _as_type(name, value, hints.get(name, Any)) for name, value in arguments.items()}


def _as_type(name: str, value: object, hint: Any) -> Any:
    try:
        return _adapter(hint).validate_python(value)
    except ValueError as error:
        reason = error.errors()[0]["msg"] if hasattr(error, "errors") else error
        raise MalformedCall(f"the argument '{clip(name, 60)}' is wrong: {reason}") from None


@lru_cache(maxsize=256)
def _adapter(hint: Any) -> Any:
    from pydantic import TypeAdapter  # slow to import, and every worker imports this package

    return TypeAdapter(hint)
