"""A rollout of verl's agent loop as a sample. verl gives rewards only its token ids."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

from markscheme.adapters.decoding import Decoder
from markscheme.core.messages import Message
from markscheme.core.sample import Sample

Run = tuple[bool, Sequence[int]]
"""A stretch of ids, and whether the model wrote it."""
# Hermes's syntax, which is verl's default
_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)
_RESULT = re.compile(r"<tool_response>(.*?)(?:</tool_response>|\Z)", re.DOTALL)
_BARE_TOOL_TURN = "\nuser\n<tool_response>"
_BARE_OWN_TURN = "</tool_response>\nassistant\n"


def runs_by_mask(ids: Sequence[int], mask: Sequence[int]) -> list[Run]:
    pairs = groupby(zip(mask, ids, strict=True), lambda pair: bool(pair[0]))
    return [(by_model, [token for _, token in run]) for by_model, run in pairs]


def runs_by_template(ids: Sequence[int], prompt: Sequence[int], decoder: Decoder) -> list[Run]:
    """A model stops at an end token, so what follows is not its own until its next turn opens."""
    # Finding the header renders the chat template, which a single turn doesn't need.
    is_one_turn = decoder.end_ids.isdisjoint(ids[:-1])
    header = [] if is_one_turn else _header(prompt, decoder.tokenizer)
    if not header:
        return [(True, ids)]
    runs: list[Run] = []
    start = 0
    by_model = True
    for end, token in enumerate(ids, 1):
        if by_model:
            is_last = token in decoder.end_ids
        else:
            is_last = token == header[-1] and _ends_in_turn(ids[start:end], header, decoder)
        if is_last or end == len(ids):
            runs.append((by_model, ids[start:end]))
            start, by_model = end, not by_model
    return runs


def _ends_in_turn(ids: Sequence[int], header: list[int], decoder: Decoder) -> bool:
    """Whether a tool's turn has ended, and the model's has opened."""
    before = ids[: -len(header)]
    return list(ids[-len(header) :]) == header and not decoder.end_ids.isdisjoint(before[-2:])


def _header(prompt: Sequence[int], tokenizer: Any) -> list[int]:
    """The ids with which this prompt opens the model's turn, if the chat template has any."""
    if tokenizer.chat_template is None:
        return []
    question = [{"role": "user", "content": "?"}]
    closed, opened = (
        tokenizer.apply_chat_template(question, tokenize=False, add_generation_prompt=opens)
        for opens in (False, True)
    )
    usual = tokenizer.encode(opened.removeprefix(closed), add_special_tokens=False)
    starts = [place for place, token in enumerate(prompt) if [token] == usual[:1]]
    return list(prompt[starts[-1] :]) if starts else []


def conversation(runs: Sequence[Run], whole: Sample, decoder: Decoder) -> Sample:
    """`whole` is the sample that all the ids would make as one turn."""
    messages: list[Message] = []
    for by_model, ids in runs:
        text = decoder.read(ids).text
        if by_model:
            messages.append(_own_turn(text))
        else:
            results = _RESULT.findall(text) or [text]
            messages += [{"role": "tool", "content": result.strip()} for result in results]
    return Sample.from_messages(
        messages,
        row=whole.row,
        prompt=whole.prompt,
        tokens=sum(len(ids) for by_model, ids in runs if by_model),
        truncated=whole.truncated,
    )


def turns_in_text(text: str) -> list[Message]:
    """The turns of a conversation that has lost its special tokens, if it holds a tool's result."""
    first, *later = text.split(_BARE_TOOL_TURN)
    messages = [_own_turn(first)] if later else []
    for part in later:
        # A result may spell the end of its turn, but the real end comes after that.
        shown, opened, reply = part.rpartition(_BARE_OWN_TURN)
        results = _RESULT.findall(f"<tool_response>{shown if opened else part}")
        messages += [{"role": "tool", "content": result.strip()} for result in results]
        messages += [_own_turn(reply)] if opened else []
    return messages


def _own_turn(text: str) -> Message:
    calls = list(_calls(text))
    if not calls:
        return {"role": "assistant", "content": text}
    return {"role": "assistant", "content": _CALL.sub("", text).strip(), "tool_calls": calls}


def _calls(text: str) -> Iterator[dict[str, Any]]:
    for written in _CALL.findall(text):
        function = {"name": "", "arguments": written}
        with suppress(ValueError, RecursionError):
            function = json.loads(written)
        yield {"type": "function", "function": function}
