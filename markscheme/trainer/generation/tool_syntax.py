"""How a model is told of its tools, how it calls them, and how it is shown their results."""

import copy
import json
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from os.path import commonprefix
from typing import Any

from markscheme.adapters.decoding import Decoder
from markscheme.adapters.turns import PROBE, between_turns, probe_call
from markscheme.core.errors import UsageError
from markscheme.core.messages import Call, Message, calls, content, words
from markscheme.envs.signatures import Tool

Schema = dict[str, Any]
UNREADABLE = Call("", "")
_OUTPUT = "```output"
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
        self._tokenizer = decoder.tokenizer
        self._options = options
        tags = [token for token in self._tokenizer.get_added_vocab() if token.strip()[1:]]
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
        ids: list[int] = self._tokenizer.encode(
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


class TemplateSyntax(ToolSyntax):
    """The chat template's own, which transformers parses by a response template."""

    phrase = "the chat template's own syntax"
    response_template: Any

    def prompt(self, messages: Sequence[Message]) -> tuple[list[Message], dict[str, Any]]:
        return list(map(_for_template, messages)), {"tools": self.schemas}

    def read(self, text: str, ids: Sequence[int], before: Sequence[int]) -> tuple[str, list[Call]]:
        try:
            parsed = self._tokenizer.parse_response(
                list(ids), self.response_template, prefix=list(before), tools=self.schemas
            )
            made = calls({**parsed, "role": "assistant"})
        except Exception:  # each kind of broken call raises something else
            return text, [UNREADABLE]
        return (words(parsed), made) if made else (text, [])

    def _after(self, turn: Sequence[int], results: list[dict[str, Any]]) -> str:
        # A template may write the name, so it gets none that the model made up.
        known = [schema["function"]["name"] for schema in self.schemas]
        for result in results:
            result["name"] = result["name"] if result["name"] in known else "unknown"
            result["tool_call_id"] = "call00001"
        return self._between(turn, probe_call(results[0]["name"]), results)

    def works(self) -> bool:
        """Whether the template shows the tools, and a call that it writes is read back."""
        name = self.schemas[0]["function"]["name"]
        options = {**(self._options or {}), "tools": self.schemas, "tokenize": False}
        question = [{"role": "user", "content": "?"}]
        render = self._tokenizer.apply_chat_template
        prompt = render(question, add_generation_prompt=True, **options)
        whole = render([*question, probe_call(name)], **options)
        shared = commonprefix([prompt, whole])
        # The prompt may open reasoning that the rendered call doesn't have.
        shared = shared.removesuffix("<") if shared != prompt else shared
        before, ids = (
            self._tokenizer.encode(text, add_special_tokens=False)
            for text in (shared, whole[len(shared) :])
        )
        _, made = self.read("", ids, before)
        shown = self._after(ids, [{"role": "tool", "name": name, "content": "result7c1f"}])
        is_read = [(call.name, call.arguments) for call in made] == [(name, {"text": PROBE})]
        return name in prompt and is_read and "result7c1f" in shown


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


def _for_template(message: Message) -> Message:
    """Templates want a call's arguments as a mapping."""
    functions = [{"name": call.name, "arguments": call.arguments} for call in calls(message)]
    if not functions:
        return message
    entries = [
        {"id": f"call{number:05}", "type": "function", "function": function}
        for number, function in enumerate(functions, 1)
    ]
    return {**message, "content": content(message), "tool_calls": entries}


def choose_syntax(
    functions: Mapping[str, Tool], decoder: Decoder, options: Mapping[str, Any] | None
) -> ToolSyntax:
    """The chat template's own where it has one that can be read back, and otherwise fences."""
    schemas = [_schema(name, function) for name, function in functions.items()]
    if options is not None:
        syntax = TemplateSyntax(schemas, decoder, options)
        for response_template in _response_templates(decoder.tokenizer):
            syntax.response_template = response_template
            with suppress(Exception):  # a template may refuse tools in any way it likes
                if syntax.works():
                    return syntax
    return FencedSyntax(schemas, decoder, options)


def _response_templates(tokenizer: Any) -> Iterator[Any]:
    """The tokenizer's own, the one that TRL has for it, and then all of TRL's.

    TRL knows a chat template only by its exact text, which most fine-tuned models have changed.
    """
    from trl import chat_template_utils

    if getattr(tokenizer, "response_template", None):
        yield tokenizer.response_template
    with suppress(ValueError):
        yield chat_template_utils.add_response_schema(copy.copy(tokenizer)).response_template
    for known in vars(chat_template_utils).values():
        if isinstance(known, dict) and "tool_calls" in known.get("fields", ()):
            yield known


def _schema(name: str, function: Tool) -> Schema:
    from transformers.utils import (
        DocstringParsingException,
        TypeHintParsingException,
        get_json_schema,
    )

    try:
        schema: Schema = get_json_schema(function)
    except (DocstringParsingException, TypeHintParsingException) as error:
        raise UsageError(
            f"the tool '{name}' needs type hints, and a docstring with an Args section: {error}"
        ) from None
    return schema
