"""Whether a model's call fits a tool's signature."""

import inspect
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, get_type_hints

from markscheme.core.messages import Call
from markscheme.core.text import clip

Tool = Callable[..., Any]


class MalformedCall(Exception):
    """Its words are for the model, which can then try again."""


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
    try:
        inspect.signature(tool).bind(**arguments)
    except TypeError as error:
        raise MalformedCall(f"{call.name}: {clip(str(error), 200)}") from None
    hints = get_type_hints(tool)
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
