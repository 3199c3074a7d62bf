"""Prompts and completions that a file holds as chat messages."""

from collections.abc import Sequence
from typing import Any

from markscheme.core.messages import Message, is_by_model, is_by_tool, is_message

Parts = tuple[list[Message], list[Message]]
"""The messages of the prompt, and the turns after it."""


def as_messages(value: Any) -> list[Message] | None:
    """The value as a conversation, if it is one or is a single message."""
    if is_message(value):
        return [value]
    is_list = isinstance(value, list | tuple) and value and all(map(is_message, value))
    return list(value) if is_list else None


def split_at_first_reply(messages: Sequence[Message]) -> Parts:
    start = next((place for place, message in enumerate(messages) if is_by_model(message)), None)
    if start is None:
        raise ValueError("the messages end with no reply from the assistant")
    return list(messages[:start]), list(messages[start:])


def split_at_last_question(messages: Sequence[Message]) -> Parts:
    """For a completion. If it brings its own prompt, that runs up to the user's last message."""
    start = 0
    if not is_by_model(messages[0]):
        for place, message in enumerate(messages):
            if message["role"] == "user" and not is_by_tool(message):
                start = place
    earlier, turns = split_at_first_reply(messages[start:])
    return [*messages[:start], *earlier], turns
