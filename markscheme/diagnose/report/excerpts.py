"""The groups that a page shows: a seeded sample within a budget of bytes, however long the run."""

import heapq
import json
import math
import random
from collections.abc import Sequence
from typing import Any, NamedTuple

from markscheme.core.messages import Message, calls, is_by_model, is_by_tool, words
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.text import clip
from markscheme.diagnose.report.groups import Group

COMPLETION_CHARACTERS = 4000
GROUP_SAMPLES = 32
_NAME_CHARACTERS = 60
_VALUE_CHARACTERS = 400
_MOST_COLUMNS = 12
_MOST_TURNS = 24
_CONVERSATION_CHARACTERS = 12_000
# Bytes of JSON for each pool. Rare trouble has its own, so that a uniform sample doesn't lose it.
_BUDGETS = {
    "any": 3_000_000,
    "inverted": 1_000_000,
    "shaping": 1_000_000,
    "error": 1_000_000,
    "changed": 1_500_000,
}


class _Entry(NamedTuple):
    negated_draw: float
    """Negated, since a heap gives up its lowest entry and a pool gives up its highest draw."""
    number: int
    text: str


class _Pool:
    """Keeps the groups with the lowest draws that fit its budget."""

    def __init__(self, budget: int) -> None:
        self.entries: list[_Entry] = []
        self.cutoff = 1.0
        """The lowest draw that it has had to give up."""
        self._budget = budget
        self._size = 0

    def add(self, entry: _Entry) -> None:
        if len(entry.text) > self._budget:
            return
        heapq.heappush(self.entries, entry)
        self._size += len(entry.text)
        while self._size > self._budget:
            dropped = heapq.heappop(self.entries)
            self.cutoff = -dropped.negated_draw
            self._size -= len(dropped.text)


class Excerpts:
    """Each group draws a random number, which decides whether the pools of its labels keep it."""

    def __init__(self) -> None:
        self._random = random.Random(0)
        self._pools = {label: _Pool(budget) for label, budget in _BUDGETS.items()}

    def offer(
        self, number: int, group: Group, labels: Sequence[str], rescored: Sequence[Score] | None
    ) -> None:
        """Perhaps keep a group. `number` is its place in the run."""
        draw = self._random.random()
        pools = [self._pools[label] for label in ("any", *labels) if label in self._pools]
        takers = [pool for pool in pools if draw < pool.cutoff]
        if takers:  # in a long run most groups have none, and are never written out
            entry = _Entry(-draw, number, script_json(_excerpt(group, labels, rescored)))
            for pool in takers:
                pool.add(entry)

    def kept(self) -> list[str]:
        """Each group's JSON, in the run's order."""
        texts = {
            entry.number: entry.text for pool in self._pools.values() for entry in pool.entries
        }
        return [texts[number] for number in sorted(texts)]


def script_json(value: Any) -> str:
    """JSON that can stand inside a script element."""
    text = json.dumps(_rounded(value), separators=(",", ":"), default=str)
    return text.replace("<", "\\u003c")  # so that no `</script>` in it ends the element


def short_name(name: object) -> str:
    """The name of a term, a column or a group, cut to fit a table."""
    return clip(str(name), _NAME_CHARACTERS, keep="both")


def _rounded(value: Any) -> Any:
    """With six digits in each number, and `None` for NaN and infinity, which JSON lacks."""
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return value


def _excerpt(
    group: Group, labels: Sequence[str], rescored: Sequence[Score] | None
) -> dict[str, Any]:
    """One group, as `page/groups.js` reads it."""
    advantages = group.advantages()
    samples = []
    for place in _best_first(group.scores):
        sample = group.samples[place]
        shown = {
            "text": clip(sample.completion, COMPLETION_CHARACTERS, keep="both"),
            "tokens": sample.tokens if isinstance(sample.tokens, int) else None,
            "truncated": bool(sample.truncated),
            "advantage": advantages[place],
            **_marks(group.scores[place]),
        }
        if sample.messages:
            shown["turns"] = _turns(sample.messages)
        if rescored:
            shown["again"] = _marks(rescored[place])
        samples.append(shown)
    first = group.samples[0]
    return {
        "step": group.step,
        "id": None if first.group is None else short_name(first.group),
        "labels": list(labels),
        "size": len(group.samples),
        "prompt": clip(first.prompt or "", COMPLETION_CHARACTERS, keep="both"),
        "row": _row_table(first),
        "samples": samples,
    }


def _turns(messages: Sequence[Message]) -> list[tuple[str, str, str]]:
    """A conversation's parts, each as a kind, a heading and a text. A long one loses its middle."""
    parts = []
    for message in messages:
        if is_by_tool(message):
            name = message.get("name") or "tool"
            outcome = "failed" if message.get("fault") else "returned"
            parts.append(("result", f"{name} {outcome}", words(message)))
        elif words(message) or not calls(message):
            kind = "model" if is_by_model(message) else "other"
            parts.append((kind, str(message["role"]), words(message)))
        for call in calls(message):
            arguments = (call.arguments or {}).items()
            text = "\n".join(f"{name}: {value}" for name, value in arguments) or call.written
            parts.append(("model", f"calls {call.name}" if call.name else "malformed call", text))
    if len(parts) > _MOST_TURNS:
        half = _MOST_TURNS // 2
        parts[half:-half] = [("other", "left out", f"{len(parts) - 2 * half:,} parts")]
    most = min(COMPLETION_CHARACTERS, _CONVERSATION_CHARACTERS // len(parts))
    return [(kind, short_name(head), clip(text, most, keep="both")) for kind, head, text in parts]


def _best_first(scores: Sequence[Score]) -> list[int]:
    """The places of the samples to show. Of a large group, only the best and the worst."""

    def reward(place: int) -> float:
        value = scores[place].value
        return -math.inf if value is None else value

    order = sorted(range(len(scores)), key=reward, reverse=True)
    if len(order) <= GROUP_SAMPLES:
        return order
    half = GROUP_SAMPLES // 2
    return order[:half] + order[-half:]


def _row_table(sample: Sample) -> list[list[str]]:
    columns = dict(sample.row)
    if sample.prompt:  # the page shows it above the table
        columns.pop("prompt", None)
    shown = list(columns.items())[:_MOST_COLUMNS]
    return [[short_name(name), _short_value(value)] for name, value in shown]


def _marks(score: Score) -> dict[str, Any]:
    return {
        "reward": score.value,
        "correct": score.correct,
        "status": score.status,
        "extracted": None if score.extracted is None else _short_value(score.extracted),
        "terms": [
            [short_name(name), term.value, term.weight, term.status, _short_value(term.reason)]
            for name, term in score.walk()
        ],
    }


def _short_value(value: object) -> str:
    return clip(str(value), _VALUE_CHARACTERS, keep="both")
