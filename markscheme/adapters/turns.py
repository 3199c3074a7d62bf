"""Telling a model's turns from its tools' in the token ids of a conversation."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Any

from markscheme.adapters.decoding import Decoder
from markscheme.core.messages import Message, calls, is_by_model, words

PROBE = "probe7c1f"
"""Stands for the model's words in a conversation that is rendered only to see the template's."""


def probe_call(name: str) -> dict[str, Any]:
    """A model's turn that calls this tool."""
    function = {"name": name, "arguments": {"text": PROBE}}
    call = {"id": "call00001", "type": "function", "function": function}
    return {"role": "assistant", "content": "", "tool_calls": [call]}


def between_turns(
    decoder: Decoder, turn: Message, replies: Sequence[Message], options: Mapping[str, Any]
) -> tuple[str, str]:
    """What the chat template writes to end a turn like `turn`, and from there to the next one.

    Templates rewrite earlier turns, so a real conversation is never rendered again.

    Raises:
        ValueError: The template ends the turn with no token at which the model stops.
    """
    tokenizer = decoder.tokenizer
    conversation = [{"role": "user", "content": "?"}, turn, *replies]
    text = tokenizer.apply_chat_template(
        conversation, tokenize=False, add_generation_prompt=True, **options
    )
    rest = text.partition(PROBE)[2]
    ends = [end for end in tokenizer.convert_ids_to_tokens(list(decoder.end_ids)) if end]
    found = [(rest.index(end), end) for end in ends if end in rest]
    if not found:
        raise ValueError("the chat template ends a turn with no end token")
    place, end = min(found)
    return end, rest[place + len(end) :]


def own_turns(
    ids: Sequence[int],
    messages: Sequence[Message],
    decoder: Decoder,
    ids_of_results: Callable[[list[Message]], list[int]],
) -> list[Sequence[int]] | None:
    """The ids of each of the model's turns, or `None` if the ids are not these messages.

    A tool's result may hold anything, end tokens too, so it is skipped by its known length.
    """
    turns = []
    start = 0
    for by_model, run in groupby(messages, is_by_model):
        if by_model:
            continue
        results = ids_of_results(list(run))
        ends = range(start + 1, len(ids) - len(results) + 1)
        end = next((end for end in ends if _stands_at(results, ids, end)), None)
        if end is None or not decoder.end_ids.isdisjoint(ids[start : end - 1]):
            return None
        turns.append(ids[start:end])
        start = end + len(results)
    return [*turns, ids[start:]] if is_by_model(messages[-1]) else turns


def _stands_at(part: list[int], ids: Sequence[int], place: int) -> bool:
    return ids[place] == part[0] and list(ids[place : place + len(part)]) == part


def with_true_words(messages: Sequence[Message], texts: Sequence[str]) -> list[Message]:
    """The messages, with each of the model's plain turns as it was written, tags and all."""
    remaining = iter(texts)
    true: list[Message] = []
    for message in messages:
        text = next(remaining, words(message)) if is_by_model(message) else None
        is_plain = text is not None and not calls(message)
        true.append({"role": "assistant", "content": text} if is_plain else message)
    return true
