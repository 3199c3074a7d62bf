"""The groups that a page shows: a seeded sample that fits a budget of bytes, however long the run."""

import heapq
import json
import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.text import clip

COMPLETION_CHARACTERS = 4000
GROUP_SAMPLES = 32
_SHORT = 400
# Bytes of JSON for each pool. Rare trouble has its own, so that a uniform sample doesn't lose it.
_BUDGETS = {"any": 3_000_000, "inverted": 1_000_000, "shaping": 1_000_000, "error": 1_000_000, "changed": 1_500_000}


def embedded(value: Any) -> str:
    """JSON that can stand inside a script element."""
    return json.dumps(_finite(value), separators=(",", ":"), default=str).replace("<", "\\u003c")


def _finite(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    return [_finite(item) for item in value] if isinstance(value, list | tuple) else value


class Excerpts:
    """Each group draws a random number, and each pool keeps those with the lowest that fit."""

    def __init__(self) -> None:
        self._random = random.Random(0)
        self._pools: dict[str, list[tuple[float, int, str]]] = {name: [] for name in _BUDGETS}
        self._cutoffs = dict.fromkeys(_BUDGETS, 1.0)
        self._sizes: Counter[str] = Counter()

    def offer(self, number: int, labels: Sequence[str], build: Callable[[], dict[str, Any]]) -> None:
        draw, text = self._random.random(), ""
        for name, pool in self._pools.items():
            if (name == "any" or name in labels) and draw < self._cutoffs[name]:
                text = text or embedded(build())
                if len(text) <= _BUDGETS[name]:
                    heapq.heappush(pool, (-draw, number, text))
                    self._sizes[name] += len(text)
                while self._sizes[name] > _BUDGETS[name]:
                    highest, _, dropped = heapq.heappop(pool)
                    self._cutoffs[name] = -highest
                    self._sizes[name] -= len(dropped)

    def kept(self) -> list[str]:
        """Each group's JSON, in the run's order."""
        groups = {number: text for pool in self._pools.values() for _, number, text in pool}
        return [groups[number] for number in sorted(groups)]


def excerpt(
    step: int | None,
    labels: Sequence[str],
    samples: Sequence[Sample],
    scores: Sequence[Score],
    advantages: Sequence[float | None],
    again: Sequence[Score] | None,
) -> dict[str, Any]:
    """One group as the page shows it, best first. Of a large one, the best and the worst."""
    order = sorted(range(len(scores)), key=lambda index: (scores[index].value is None, -(scores[index].value or 0)))
    if len(order) > GROUP_SAMPLES:
        order = order[: GROUP_SAMPLES // 2] + order[-GROUP_SAMPLES // 2 :]
    row = list(samples[0].row.items())[:12]
    return {
        "step": step,
        "id": None if samples[0].group is None else clip(str(samples[0].group), 60, keep="both"),
        "labels": list(labels),
        "size": len(samples),
        "prompt": clip(samples[0].prompt or "", COMPLETION_CHARACTERS, keep="both"),
        "row": [[clip(str(name), 60, keep="both"), clip(str(value), _SHORT, keep="both")] for name, value in row],
        "samples": [
            {
                "text": clip(samples[index].completion, COMPLETION_CHARACTERS, keep="both"),
                "tokens": samples[index].tokens if isinstance(samples[index].tokens, int) else None,
                "truncated": bool(samples[index].truncated),
                "advantage": advantages[index],
                **_marks(scores[index]),
                **({"again": _marks(again[index])} if again else {}),
            }
            for index in order
        ],
    }


def _marks(score: Score) -> dict[str, Any]:
    return {
        "reward": score.value,
        "correct": score.correct,
        "status": score.status,
        "extracted": None if score.extracted is None else clip(str(score.extracted), _SHORT, keep="both"),
        "terms": [
            [
                clip(name, 60, keep="both"),
                term.value,
                term.weight,
                term.status,
                clip(str(term.reason), _SHORT, keep="both"),
            ]
            for name, term in score.walk()
        ],
    }
