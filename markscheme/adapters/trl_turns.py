"""A rollout of TRL's tool loop as a sample.

TRL gives rewards the messages, and the ids of the model's turns and the tools' in one list.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from markscheme.adapters.decoding import Decoder
from markscheme.adapters.turns import between_turns, own_turns, probe_call, with_true_words
from markscheme.core.messages import (
    UNREADABLE,
    Fault,
    Message,
    answered_calls,
    calls,
    content,
    is_by_model,
)
from markscheme.core.sample import Sample
from markscheme.core.signatures import MalformedCall, Tool, arguments_for
from markscheme.tools.results import FailedResult, is_our_failure

_RAISED = "{'error': "  # how TRL words an exception
_CALL = "<tool_call>"


def with_faults(messages: Sequence[Message], tools: Sequence[Tool]) -> list[Message]:
    """The messages, with each failed call marked. Call it in the process that ran the tools."""
    by_name = {tool.__name__: tool for tool in tools}
    faults: dict[int, Fault] = {}
    for call, result in answered_calls(messages):
        if result is None:
            continue
        text = content(result)
        if isinstance(result.get("content"), FailedResult):
            faults[id(result)] = "tool"
        elif text.startswith(_RAISED):
            faults[id(result)] = "host" if is_our_failure(text) else "tool"
            try:
                arguments_for(call, by_name or None)
            except MalformedCall:
                faults[id(result)] = "call"
    return [
        {**message, "fault": faults[id(message)]} if id(message) in faults else message
        for message in messages
    ]


@dataclass(frozen=True)
class ToolRollouts:
    decoder: Decoder
    trainer: Any
    """`None` for `AsyncGRPOTrainer`, which leaves the tools' ids out."""
    template_options: Mapping[str, Any]

    def sample(self, ids: Sequence[int], messages: Sequence[Message], **about: Any) -> Sample:
        whole = self.decoder.read(ids)
        turns = own_turns(ids, messages, self.decoder, self._ids_of_results)
        if turns is None:  # TRL's own reading of the turns is then all that is known
            return Sample.from_messages(
                messages, tokens=len(ids), truncated=whole.truncated, **about
            )
        texts = [self.decoder.read(turn).text for turn in turns]
        *earlier, last = with_true_words(messages, texts)
        truncated = whole.truncated or self._had_no_room(messages)
        if not truncated and not calls(last) and _CALL in content(last).rpartition("</think>")[2]:
            last = {**last, "tool_calls": [UNREADABLE.entry()]}  # TRL took it for a final answer
        tokens = sum(map(len, turns))
        return Sample.from_messages([*earlier, last], tokens=tokens, truncated=truncated, **about)

    def _had_no_room(self, messages: Sequence[Message]) -> bool:
        """TRL stops at a result that fills the budget, and takes back one that is over it."""
        if not is_by_model(messages[-1]):
            return True
        most_rounds = getattr(self.trainer, "max_tool_calling_iterations", 0)
        return bool(calls(messages[-1])) and sum(map(is_by_model, messages)) <= most_rounds

    def _ids_of_results(self, results: list[Message]) -> list[int]:
        if hasattr(self.trainer, "_get_tool_suffix_ids"):
            return list(self.trainer._get_tool_suffix_ids(results))
        turn = probe_call(results[0].get("name") or "tool")
        _, text = between_turns(self.decoder, turn, results, self.template_options)
        return list(self.decoder.tokenizer.encode(text, add_special_tokens=False))
