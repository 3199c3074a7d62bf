"""Rollouts in which the model calls tools: it writes a turn, reads their results, and goes on.

A rollout is one list of token ids that only grows. The model's ids are never decoded and tokenised
again, since that can give other ids than those that were drawn, and the loss would be wrong.
"""

import random
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from markscheme.adapters.decoding import Decoder
from markscheme.config import Sampling
from markscheme.core.messages import Call, Message, host_failure
from markscheme.core.row import Row
from markscheme.core.sample import Sample
from markscheme.tools.toolbox import Toolbox
from markscheme.trainer.generation.engine import Completion, Engine, NextTurns, Request
from markscheme.trainer.generation.tool_syntax.base import ToolSyntax

_MOST_CALLS_AT_ONCE = 256


@dataclass
class Dialogue:
    """One rollout so far."""

    first: Request
    toolbox: Toolbox
    ids: list[int] = field(default_factory=list)
    log_probs: list[float | None] = field(default_factory=list)
    mask: list[int] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    turns: int = 0
    truncated: bool = False

    def extend(self, part: Completion, *, by_model: bool) -> None:
        self.ids += part.ids
        self.log_probs += part.log_probs or [0.0] * len(part.ids)
        self.mask += [int(by_model)] * len(part.ids)

    def completion(self) -> Completion:
        return Completion(self.ids, self.log_probs, self.mask)

    def sample(self, **about: Any) -> Sample:
        tokens = sum(self.mask)
        return Sample.from_messages(self.messages, tokens=tokens, truncated=self.truncated, **about)


@dataclass(frozen=True)
class ToolLoop:
    tools: Sequence[Any]
    syntax: ToolSyntax
    max_turns: int

    def run(
        self,
        engine: Engine,
        requests: Sequence[Request],
        rows: Sequence[Row],
        size: int,
        sampling: Sampling,
        decoder: Decoder,
    ) -> Iterator[tuple[int, Dialogue]]:
        """This process's rollouts as they finish, each with its place in `requests`.

        Args:
            sampling: With the syntax's `stop`. Its `max_tokens` is for a whole rollout.
        """
        unfinished: dict[int, Dialogue] = {}
        later = NextTurns()
        threads = ThreadPoolExecutor(_MOST_CALLS_AT_ONCE, "markscheme-tool")
        try:
            for place, turn in engine.generate(requests, size, sampling, later):
                if place not in unfinished:
                    unfinished[place] = Dialogue(requests[place], Toolbox(self.tools, rows[place]))
                dialogue = unfinished[place]
                calls = self._take_turn(dialogue, turn, decoder)
                if calls and dialogue.turns < self.max_turns:
                    running = threads.submit(dialogue.toolbox.answer, calls)
                    later.expect(place, running, partial(self._go_on, dialogue, sampling))
                else:
                    threads.submit(dialogue.toolbox.close)
                    yield place, unfinished.pop(place)
            for dialogue in unfinished.values():  # these ended on a tool's result
                threads.submit(dialogue.toolbox.close)
            yield from unfinished.items()
            threads.shutdown()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _take_turn(self, dialogue: Dialogue, turn: Completion, decoder: Decoder) -> list[Call]:
        """Add what the model wrote, and return its calls. A turn that was cut off makes none."""
        words, dialogue.truncated = decoder.read(turn.ids)
        calls: list[Call] = []
        if not dialogue.truncated:
            words, calls = self.syntax.read(
                words, turn.ids, [*dialogue.first.prompt, *dialogue.ids]
            )
        dialogue.extend(turn, by_model=True)
        dialogue.turns += 1
        message: dict[str, Any] = {"role": "assistant", "content": words}
        if calls:
            message["tool_calls"] = [
                {"id": _call_id(dialogue, number), **call.entry()}
                for number, call in enumerate(calls)
            ]
        dialogue.messages.append(message)
        return calls

    def _go_on(
        self, dialogue: Dialogue, sampling: Sampling, results: list[Message]
    ) -> Request | None:
        """Add the tools' results, and ask for the next turn if there can be one."""
        dialogue.messages += [
            {**result, "tool_call_id": _call_id(dialogue, number)}
            for number, result in enumerate(results)
        ]
        if host_failure(results):
            return None
        shown = self.syntax.results(results, dialogue.ids)
        room = sampling.max_tokens - len(dialogue.ids) - len(shown)
        if room < 1:
            dialogue.truncated = True
            return None
        dialogue.extend(Completion(shown), by_model=False)
        seed = random.Random(f"{dialogue.first.seed} {dialogue.turns}").getrandbits(48)
        return Request((*dialogue.first.prompt, *dialogue.ids), seed, room)


def _call_id(dialogue: Dialogue, number: int) -> str:
    return f"call_{dialogue.turns}_{number + 1}"
