"""What the tool loop asks of a syntax."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from markscheme.adapters.decoding import Decoder
from markscheme.adapters.turns import between_turns
from markscheme.core.messages import Call, Message, content

Schema = dict[str, Any]
_INVISIBLE = "\u200b"


class ToolSyntax(ABC):
    """One way to write calls and results.

    Args:
        options: The chat template's, or `None` if prompts are plain text.
    """

    stop: tuple[str, ...] = ()
    """Strings that end a turn, besides the model's end tokens."""
    phrase: str

    def __init__(
        self, schemas: list[Schema], decoder: Decoder, options: Mapping[str, Any] | None
    ) -> None:
        self.schemas = schemas
        self._decoder = decoder
        self.tokenizer = decoder.tokenizer
        self._options = options
        tags = [token for token in self.tokenizer.get_added_vocab() if token.strip()[1:]]
        self._markers = re.compile("|".join(map(re.escape, [*tags, *self._own_markers()])))

    @abstractmethod
    def prompt(self, messages: Sequence[Message]) -> tuple[list[Message], dict[str, Any]]:
        """The messages to render so that the model knows its tools, and the template's options."""

    @abstractmethod
    def read(self, text: str, ids: Sequence[int], before: Sequence[int]) -> tuple[str, list[Call]]:
        """A finished turn's words and its calls. `before` holds the ids that led up to it."""

    def results(self, messages: Sequence[Message], turn: Sequence[int]) -> list[int]:
        """The ids that follow this turn: the tools' messages, and the start of the next turn."""
        shown = [{**message, "content": self._defused(content(message))} for message in messages]
        ids: list[int] = self.tokenizer.encode(
            self._after(turn, shown), add_special_tokens=False, verbose=False
        )
        return ids

    @abstractmethod
    def _after(self, turn: Sequence[int], results: list[dict[str, Any]]) -> str: ...

    def _own_markers(self) -> list[str]:
        return ["<tool_response>", "</tool_response>"]

    def _defused(self, text: str) -> str:
        """A program's output stays text, even where it spells the token that ends a turn."""
        return self._markers.sub(
            lambda found: _INVISIBLE.join([found[0][0], found[0][1:], ""]), text
        )

    def _between(self, turn: Sequence[int], like: Message, replies: Sequence[Message]) -> str:
        end, rest = between_turns(self._decoder, like, replies, self._options or {})
        return rest if turn[-1] in self._decoder.end_ids else end + rest
