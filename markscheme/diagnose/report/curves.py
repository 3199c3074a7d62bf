"""Means over a run's steps, in memory that does not grow with the run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from markscheme.core.messages import written_by_model
from markscheme.core.sample import Sample
from markscheme.core.score import Score

MOST_POINTS = 400
TERM_PREFIX = "term "
"""Before a term's name, in the name of its curve."""


class Point(NamedTuple):
    """The mean of a figure at one step, or over neighbouring steps and at their mean."""

    step: float
    mean: float


@dataclass(slots=True)
class _Sums:
    total: float = 0
    count: int = 0
    steps: int = 0
    """The sum of the steps that the values came from."""

    def add(self, total: float, count: int, steps: int) -> None:
        self.total += total
        self.count += count
        self.steps += steps


class Curves:
    """Named curves. Past `MOST_POINTS`, neighbouring points are merged."""

    def __init__(self) -> None:
        self.width = 1
        """The steps that each point stands for."""
        self._bins: dict[int, dict[str, _Sums]] = {}

    def add(self, step: int, name: str, values: Sequence[float]) -> None:
        """Add one or more values to a curve."""
        self._sums(step // self.width, name).add(sum(values), len(values), step * len(values))
        while len(self._bins) > MOST_POINTS:
            self._merge_neighbours()

    def add_group(self, step: int, samples: Sequence[Sample], scores: Sequence[Score]) -> None:
        """Add to the curves of reward, accuracy, length, errors and each term."""
        columns: dict[str, list[float]] = defaultdict(list)
        for sample, score in zip(samples, scores, strict=True):
            for name, value in _measures(sample, score).items():
                if isinstance(value, int | float):
                    columns[name].append(value)
        for name, values in columns.items():
            self.add(step, name, values)

    def points(self) -> dict[str, list[Point]]:
        """Each curve, in the order of its steps."""
        curves: dict[str, list[Point]] = defaultdict(list)
        for place in sorted(self._bins):
            for name, sums in self._bins[place].items():
                step = round(sums.steps / sums.count, 1)
                curves[name].append(Point(step, sums.total / sums.count))
        if "judged" not in curves:  # errors alone don't make an accuracy
            curves.pop("accuracy", None)
        return dict(curves)

    def means(self) -> dict[str, float]:
        """Each curve's mean over all its values."""
        overall: dict[str, _Sums] = defaultdict(_Sums)
        for named_sums in self._bins.values():
            for name, sums in named_sums.items():
                overall[name].add(sums.total, sums.count, sums.steps)
        return {name: sums.total / sums.count for name, sums in overall.items()}

    def _sums(self, place: int, name: str) -> _Sums:
        if place not in self._bins:
            self._bins[place] = defaultdict(_Sums)
        return self._bins[place][name]

    def _merge_neighbours(self) -> None:
        narrow_bins = self._bins
        self._bins = {}
        self.width *= 2
        for place, named_sums in narrow_bins.items():
            for name, sums in named_sums.items():
                self._sums(place // 2, name).add(sums.total, sums.count, sums.steps)


def _measures(sample: Sample, score: Score) -> dict[str, float | None]:
    """What a sample adds to each curve. `None` adds nothing."""
    failed = score.status == "error"
    measures: dict[str, float | None] = {
        "reward": score.value,
        "accuracy": False if failed else score.correct,
        "judged": None if score.correct is None else True,
        "errors": failed,
        "length": sample.tokens,
        "characters": sum(map(len, written_by_model(sample.messages) or [sample.completion])),
        "truncated": sample.truncated,
    }
    for name, term in score.walk():
        measures[TERM_PREFIX + name] = term.value
    return measures
