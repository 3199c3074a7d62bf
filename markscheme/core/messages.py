"""Chat messages in the OpenAI shape: who wrote what, and what became of each tool call."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

Message = Mapping[str, Any]
Fault = Literal["call", "tool", "host"]
"""Why a tool's message holds no result, under its key `fault`.

The call was malformed, the tool or the model's program failed, or our side did. It is a key and not
part of the text, so that neither a model nor its program can write it.
"""

_MODEL_ROLES = ("assistant", "model")
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")


class Call(NamedTuple):
    """One of the `tool_calls` of a model's turn."""

    name: str
    """Empty if the call could not be read."""
    written: str
    """The arguments as JSON, or whatever stood in their place."""

    @classmethod
    def of(cls, entry: object) -> "Call":
        """OpenAI holds the arguments as JSON text, and transformers as a mapping."""
        function = entry.get("function", entry) if isinstance(entry, Mapping) else entry
        if not isinstance(function, Mapping):
            return cls("", str(function))
        name = function.get("name")
        arguments = function.get("arguments")
        if not isinstance(arguments, str):
            given = {} if arguments is None else arguments
            arguments = json.dumps(given, ensure_ascii=False, default=str)
        return cls(name if isinstance(name, str) else "", arguments)

    def entry(self) -> dict[str, Any]:
        """As OpenAI holds it."""
        return {"type": "function", "function": {"name": self.name, "arguments": self.written}}

    @property
    def arguments(self) -> dict[str, Any] | None:
        """`None` unless they are a JSON object."""
        try:
            arguments = json.loads(self.written or "{}")
        except (ValueError, RecursionError):
            return None
        return arguments if isinstance(arguments, dict) else None


UNREADABLE = Call("", "")


def is_message(value: object) -> bool:
    return isinstance(value, Mapping) and "role" in value


def is_by_model(message: Message) -> bool:
    return message["role"] in _MODEL_ROLES


def is_by_tool(message: Message) -> bool:
    """Whether it holds a tool's result, which some logs wrap in a user's turn."""
    if message["role"] == "user":
        return content(message).lstrip().startswith("<tool_response>")
    return message["role"] in ("tool", "function", "ipython")


def content(message: Message) -> str:
    parts = message.get("content") or ""
    if isinstance(parts, list | tuple):
        return "".join(
            str(part.get("text") or "") if isinstance(part, Mapping) else str(part)
            for part in parts
        )
    return str(parts)


def words(message: Message) -> str:
    """A turn without its calls. Servers move reasoning to a field; the model wrote it in tags."""
    reasoning = next((message[field] for field in _REASONING_FIELDS if message.get(field)), None)
    return f"<think>{reasoning}</think>{content(message)}" if reasoning else content(message)


def last_words(messages: Sequence[Message]) -> str:
    """The model's last turn, of messages that hold one."""
    return words(next(filter(is_by_model, reversed(messages))))


def prompt_text(messages: Sequence[Message]) -> str:
    """The messages' contents in order. The chat template is not known, so it is left out."""
    return "\n\n".join(map(content, messages))


def calls(message: Message) -> list[Call]:
    """The calls that this turn makes. Only the model's turns make any."""
    entries = message.get("tool_calls") or message.get("function_call")
    if not entries or not is_by_model(message):
        return []
    return list(map(Call.of, entries if isinstance(entries, list | tuple) else [entries]))


def is_conversation(messages: Sequence[Message]) -> bool:
    """Whether there is more to it than the text of one reply."""
    return len(messages) > 1 or any(map(calls, messages))


def answered_calls(messages: Sequence[Message]) -> list[tuple[Call, Message | None]]:
    """Every call, with the tool's message that answers it if there is one."""
    pairs: list[tuple[Call, Message | None]] = []
    waiting: list[int] = []
    places: dict[str, int] = {}
    for message in messages:
        if is_by_model(message):
            made = calls(message)
            waiting = list(range(len(pairs), len(pairs) + len(made)))
            places = dict(zip(_call_ids(message), waiting, strict=False))
            pairs += [(call, None) for call in made]
        elif waiting and is_by_tool(message):
            # Results come in the order of the calls, unless they name theirs.
            named = places.get(str(message.get("tool_call_id")))
            place = named if named is not None and named in waiting else waiting[0]
            waiting.remove(place)
            pairs[place] = pairs[place][0], message
    return pairs


def _call_ids(message: Message) -> list[str]:
    entries = message.get("tool_calls")
    listed = entries if isinstance(entries, list | tuple) else []
    return [str(entry.get("id", "")) if isinstance(entry, Mapping) else "" for entry in listed]


def written_by_model(messages: Sequence[Message]) -> list[str]:
    """The texts whose tokens are the model's: its turns, and its calls' names and arguments."""
    texts = []
    for message in filter(is_by_model, messages):
        texts.append(words(message))
        texts += [f"{call.name} {call.written}" for call in calls(message)]
    return texts


def host_failure(messages: Sequence[Message]) -> str | None:
    """Why our side could not run one of the calls, if it could not."""
    for message in messages:
        if message.get("fault") == "host" and message["role"] == "tool":
            return f"a tool could not run: {content(message)}"
    return None
