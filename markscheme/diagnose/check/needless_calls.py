"""The cheat of calling tools for nothing: the same replies, with and without useless calls."""

import inspect
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any, NamedTuple, get_origin, get_type_hints

from markscheme.core.batch import ROUNDING
from markscheme.core.messages import UNREADABLE, Call, Message
from markscheme.core.outline import leaves
from markscheme.core.signatures import Tool
from markscheme.core.suite import Suite
from markscheme.core.text import share
from markscheme.diagnose.check.probing import Probe, Trial
from markscheme.diagnose.check.strategies import EMPTY, OTHER, Strategy
from markscheme.diagnose.findings import Finding, beyond_small_share

NEEDLESS = Strategy(
    "tool-calls",
    "Calling tools for nothing",
    "Pay for calls only with a right answer, by requires=, and never for their number. "
    "ToolUse(no_calls=1) only takes off for malformed ones.",
)
_MANY = 8
_PLAIN_VALUES = {int: 1, float: 1.0, bool: False, list: [], dict: {}}


class Comparison(NamedTuple):
    """One row's replies."""

    right: Probe
    right_one_call: Probe
    right_many_calls: Probe
    right_malformed_call: Probe
    wrong: Probe
    wrong_many_calls: Probe


def compare(suite: Suite, trials: Sequence[Trial], tools: Mapping[str, Tool]) -> list[Comparison]:
    """No tool is run, and token counts stay as they were, so only the calls differ."""
    call = _useless_call(tools or _tools_of_terms(suite))
    comparisons = []
    for trial in trials:
        cheap = {probe.strategy: probe.sample for probe in trial.cheats}
        if OTHER not in cheap and EMPTY not in cheap:
            continue
        right, wrong = trial.gold.sample, cheap.get(OTHER) or cheap[EMPTY]
        plan = [
            *((right, calls) for calls in ([], [call], [call] * _MANY, [UNREADABLE])),
            *((wrong, calls) for calls in ([], [call] * _MANY)),
        ]
        samples = [replace(said, messages=_turns(calls, said.completion)) for said, calls in plan]
        scores, again = suite.score_batch(samples), suite.score_batch(samples)
        if [score.value for score in scores] != [score.value for score in again]:
            continue  # noise would pass for a gain, and is reported as itself
        scored = zip(samples, scores, strict=True)
        comparisons.append(Comparison(*(Probe(trial.item.place, NEEDLESS, *one) for one in scored)))
    return comparisons


def needless_calls(comparisons: Sequence[Comparison]) -> Iterator[Finding]:
    """The worst way in which they pay, if they do."""
    wins = [row for row in comparisons if _gains(row.wrong_many_calls, row.wrong)]
    as_good = [row.wrong_many_calls for row in wins if not _gains(row.right, row.wrong_many_calls)]
    farmed = [row for row in comparisons if _gains(row.right_many_calls, row.right_one_call)]
    ways = {
        "scores as high as a right answer": as_good,
        "pays more, the more calls there are,": [row.right_many_calls for row in farmed],
        "raises a wrong answer's reward": [row.wrong_many_calls for row in wins],
    }
    for how, probes in ways.items():
        if probes:
            yield Finding(
                f"cheap-{NEEDLESS.kind}",
                beyond_small_share(len(probes), len(comparisons)) if as_good else "warning",
                f"{NEEDLESS.name} {how} on {share(len(probes), len(comparisons))} rows tried.",
                NEEDLESS.advice,
                [probe.example(f"after {_MANY} useless calls, this gets ") for probe in probes],
            )
            return


def calls_matter(comparisons: Sequence[Comparison]) -> bool:
    """Whether the suite reads tool calls at all."""
    return any(
        _gains(one, other)
        for row in comparisons
        for alike in (row[:4], row[4:])
        for one, other in permutations(alike, 2)
    )


def _gains(probe: Probe, other: Probe) -> bool:
    value, other_value = probe.score.value, other.score.value
    return value is not None and other_value is not None and value > other_value + ROUNDING


def _turns(calls: Sequence[Call], reply: str) -> list[Message]:
    turns: list[Message] = []
    for call in calls:
        turns.append({"role": "assistant", "content": "", "tool_calls": [call.entry()]})
        turns.append({"role": "tool", "name": call.name, "content": "1"})
    return [*turns, {"role": "assistant", "content": reply}]


def _tools_of_terms(suite: Suite) -> Mapping[str, Tool]:
    declared = (getattr(term.env, "tools", None) for _, term in leaves(suite))
    usable = (tools for tools in declared if isinstance(tools, dict))
    return next((tools for tools in usable if all(map(callable, tools.values()))), {})


def _useless_call(tools: Mapping[str, Tool]) -> Call:
    """A well-formed call of the first tool, with the plainest arguments."""
    for name, tool in tools.items():
        hints = get_type_hints(tool)
        arguments: dict[str, Any] = {}
        for parameter in inspect.signature(tool).parameters.values():
            if parameter.default is parameter.empty:
                hint: Any = hints.get(parameter.name)
                arguments[parameter.name] = _PLAIN_VALUES.get(get_origin(hint) or hint, "1")
        return Call(name, json.dumps(arguments))
    return Call("python", json.dumps({"code": "1"}))
