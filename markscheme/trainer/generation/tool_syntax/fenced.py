"""Calls and results as fenced blocks, which any model can write."""

import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from markscheme.adapters.decoding import Decoder
from markscheme.adapters.turns import PROBE
from markscheme.core.messages import UNREADABLE, Call, Message, calls, content, words
from markscheme.trainer.generation.tool_syntax.base import Schema, ToolSyntax

_OUTPUT = "```output"


class FencedSyntax(ToolSyntax):
    """A call is a block of code labelled with the tool's name. Its result is an `output` block.

    The block holds a tool's one text argument as it is, and any others as a JSON object.
    """

    stop = (_OUTPUT,)  # the model has begun to make up the result
    phrase = "fenced blocks"

    def __init__(
        self, schemas: list[Schema], decoder: Decoder, options: Mapping[str, Any] | None
    ) -> None:
        super().__init__(schemas, decoder, options)
        functions = [schema["function"] for schema in schemas]
        self._text_argument = {tool["name"]: _only_text_argument(tool) for tool in functions}
        names = "|".join(self._text_argument)
        # "```python\nprint(1)\n```", or the same left open
        self._block = re.compile(
            rf"```(?P<name>{names})[ \t\r]*\n(?P<body>(?s:.*?))(?:(?P<closed>```)(?=\s|\Z)|\Z)"
        )

    def prompt(self, messages: Sequence[Message]) -> tuple[list[Message], dict[str, Any]]:
        first, *rest = as_fenced(messages, self._text_argument)
        parts = [content(first), self._instruction()]
        if first["role"] != "system":  # some templates refuse a system prompt
            parts.reverse()
        return [{**first, "content": "\n\n".join(parts)}, *rest], {}

    def read(self, text: str, ids: Sequence[int], before: Sequence[int]) -> tuple[str, list[Call]]:
        # A block in reasoning that the model has already closed was only a draft.
        draft, closer, rest = text.removesuffix(_OUTPUT).rpartition("</think>")
        made = [self._call(block) for block in self._block.finditer(rest)]
        if not made:
            return text, [UNREADABLE] if text.endswith(_OUTPUT) else []
        return (draft + closer + self._block.sub("", rest)).strip(), made

    def _call(self, block: re.Match[str]) -> Call:
        if not block["closed"]:
            return Call("", block[0])
        body = textwrap.dedent(block["body"]).strip("\r\n")  # it may stand in a list
        argument = self._text_argument[block["name"]]
        written = json.dumps({argument: body}, ensure_ascii=False) if argument else body.strip()
        return Call(block["name"], written)

    def _after(self, turn: Sequence[int], results: list[dict[str, Any]]) -> str:
        blocks = "\n".join(map(_output_block, results))
        if self._options is not None:
            like = {"role": "assistant", "content": PROBE}
            return self._between(turn, like, [{"role": "user", "content": blocks}])
        written = self._decoder.text(turn[-8:])
        if written.rstrip().endswith(_OUTPUT):  # the model has opened the block for us
            return blocks.removeprefix(written[written.rindex(_OUTPUT) :]) + "\n"
        return f"\n{blocks}\n"

    def _own_markers(self) -> list[str]:
        return ["```"]

    def _instruction(self) -> str:
        lines = ["To use a tool, write its block and stop. Its result follows in an output block."]
        for schema in self.schemas:
            tool = schema["function"]
            arguments = tool["parameters"]["properties"]
            argument = self._text_argument[tool["name"]]
            if argument:
                body = f"<{arguments[argument].get('description', argument)}>"
            else:
                body = f"<a JSON object with these keys: {json.dumps(arguments)}>"
            lines.append(f"{tool['description']}\n```{tool['name']}\n{body}\n```")
        return "\n".join(lines)


def as_fenced(
    messages: Sequence[Message], text_argument: Mapping[str, str | None] | None = None
) -> list[Message]:
    """The messages with their calls and results written out, for a template that has neither."""
    plain: list[Message] = []
    for message in messages:
        if message["role"] == "tool":
            block = _output_block(message)
            if plain and content(plain[-1]).startswith(_OUTPUT):  # roles have to alternate
                block = f"{content(plain.pop())}\n{block}"
            message = {"role": "user", "content": block}
        elif made := calls(message):
            blocks = [_call_block(call, text_argument) for call in made]
            message = {"role": "assistant", "content": "\n".join([words(message), *blocks]).strip()}
        plain.append(message)
    return plain


def _call_block(call: Call, text_argument: Mapping[str, str | None] | None) -> str:
    values = list((call.arguments or {}).values())
    is_text = len(values) == 1 and (text_argument is None or text_argument.get(call.name))
    return f"```{call.name}\n{values[0] if is_text else call.written}\n```"


def _output_block(result: Message) -> str:
    return f"{_OUTPUT}\n{content(result)}\n```"


def _only_text_argument(tool: Schema) -> str | None:
    arguments = tool["parameters"]["properties"]
    is_text = len(arguments) == 1 and next(iter(arguments.values())).get("type") == "string"
    return next(iter(arguments)) if is_text else None
