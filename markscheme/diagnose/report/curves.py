"""Means over a run's steps, in memory that does not grow with the run."""

from collections import defaultdict
from collections.abc import Sequence

from markscheme.core.sample import Sample
from markscheme.core.score import Score

MOST_POINTS = 400


class Curves:
    """Past `MOST_POINTS`, neighbouring points are merged, so that each stands for `width` steps."""

    def __init__(self) -> None:
        self.width = 1
        self._bins: dict[int, dict[str, list[float]]] = {}

    def add(self, step: int, name: str, values: Sequence[float]) -> None:
        if values:
            self._add(step // self.width, {name: [sum(values), len(values), step * len(values)]})
        while len(self._bins) > MOST_POINTS:
            old, self._bins, self.width = self._bins, {}, self.width * 2
            for place, sums in old.items():
                self._add(place // 2, sums)

    def _add(self, place: int, sums: dict[str, list[float]]) -> None:
        held = self._bins.setdefault(place, {})
        for name, parts in sums.items():
            held[name] = [old + new for old, new in zip(held.get(name, (0, 0, 0)), parts, strict=True)]

    def add_group(self, step: int, samples: Sequence[Sample], scores: Sequence[Score]) -> None:
        columns: dict[str, list[float]] = defaultdict(list)
        for sample, score in zip(samples, scores, strict=True):
            failed = score.status == "error"
            known = {
                "reward": score.value,
                "accuracy": False if failed else score.correct,
                "judged": score.correct is not None or None,
                "errors": failed,
                "length": sample.tokens,
                "characters": len(sample.completion),
                "truncated": sample.truncated,
                **{f"term {name}": term.value for name, term in score.walk()},
            }
            for name, value in known.items():
                if isinstance(value, int | float):
                    columns[name].append(value)
        for name, values in columns.items():
            self.add(step, name, values)

    def points(self) -> dict[str, list[tuple[float, float]]]:
        series: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for _, sums in sorted(self._bins.items()):
            for name, (total, count, steps) in sums.items():
                series[name].append((round(steps / count, 1), total / count))
        return dict(series)

    def means(self) -> dict[str, float]:
        totals: dict[str, list[list[float]]] = defaultdict(list)
        for sums in self._bins.values():
            for name, parts in sums.items():
                totals[name].append(parts)
        return {name: sum(p[0] for p in parts) / sum(p[1] for p in parts) for name, parts in totals.items()}
