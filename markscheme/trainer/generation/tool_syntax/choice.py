"""Which syntax a model calls its tools in."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from markscheme.adapters.decoding import Decoder
from markscheme.core.errors import UsageError
from markscheme.core.signatures import Tool
from markscheme.trainer.generation.tool_syntax.base import Schema, ToolSyntax
from markscheme.trainer.generation.tool_syntax.fenced import FencedSyntax
from markscheme.trainer.generation.tool_syntax.template import TemplateSyntax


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
