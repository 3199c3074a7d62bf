"""Prompts and completions that a file holds as chat messages."""

from collections.abc import Mapping, Sequence
from typing import Any

Message = Mapping[str, Any]
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")


def is_message(value: object) -> bool:
    return isinstance(value, Mapping) and "role" in value


def as_messages(value: Any) -> Sequence[Message] | None:
    """The value as a conversation, if it is one or is a single message."""
    if is_message(value):
        return [value]
    return (
        value if isinstance(value, list | tuple) and value and all(map(is_message, value)) else None
    )


def prompt_text(messages: Sequence[Message]) -> str:
    """The messages' contents in order. The chat template is not known, so it is left out."""
    return "\n\n".join(map(_content, messages))


def split_turn(messages: Sequence[Message]) -> tuple[Sequence[Message], str]:
    """The messages up to the user's last, and what the assistant wrote after it.

    Tools' replies are not its words.
    """
    start = max(
        (index for index, message in enumerate(messages, 1) if message["role"] == "user"), default=0
    )
    written = [message for message in messages[start:] if message["role"] in ("assistant", "model")]
    if not written:
        raise ValueError("the completion's messages end with no reply from the assistant")
    return messages[:start], "\n".join(map(_with_reasoning, written))


def _with_reasoning(message: Message) -> str:
    """Servers move the reasoning to a field of its own; the model wrote it in tags."""
    reasoning = next((message[field] for field in _REASONING_FIELDS if message.get(field)), None)
    return f"<think>{reasoning}</think>{_content(message)}" if reasoning else _content(message)


def _content(message: Message) -> str:
    content = message.get("content") or ""
    if isinstance(content, list | tuple):
        return "".join(
            str(part.get("text") or "") if isinstance(part, Mapping) else str(part)
            for part in content
        )
    return str(content)
