"""What changes when the same samples are scored under another suite."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.text import clip
from markscheme.diagnose.findings import Example
from markscheme.diagnose.group_signal import GroupSignal

_EXAMPLES = 3


@dataclass
class Comparison:
    name: str
    verdicts: Counter[str] = field(default_factory=Counter)
    """Changed verdicts, under names such as `wrong → right`."""
    reranked: int = 0
    teaching: GroupSignal = field(default_factory=GroupSignal)
    examples: list[Example] = field(default_factory=list)

    def add(self, place: str, samples: Sequence[Sample], old: Sequence[Score], new: Sequence[Score]) -> list[str]:
        """Count a group, and return its labels."""
        self.teaching.add(new)
        labels = []
        for sample, was, now in zip(samples, old, new, strict=True):
            if _verdict(was) != _verdict(now):
                change = f"{_verdict(was)} → {_verdict(now)}"
                self.verdicts[change] += 1
                labels = ["verdict changed"]
                if len(self.examples) < _EXAMPLES:
                    self.examples.append(Example.of(clip(place, 80, keep="both"), sample, now, f"{change}; now "))
        if _ranks(old) != _ranks(new):
            self.reranked += 1
            labels.append("ranking changed")
        return [*labels, "changed"] if labels else []


def _verdict(score: Score) -> str:
    return "error" if score.status == "error" else {True: "right", False: "wrong", None: "no verdict"}[score.correct]


def _ranks(scores: Sequence[Score]) -> list[int]:
    """Ties share a rank, and a sample with no reward takes the lowest, as an error does in training."""
    values = [None if score.value is None else round(score.value, 9) for score in scores]
    places = {value: place for place, value in enumerate(sorted({value for value in values if value is not None}))}
    return [0 if value is None else places[value] for value in values]
