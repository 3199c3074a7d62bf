"""What a model is really being taught. GRPO learns only from differences within a group, so those are counted."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from markscheme.core.batch import ROUNDING, is_flat
from markscheme.core.score import Score


def weighted_leaves(score: Score, prefix: str = "", weight: float = 1.0) -> Iterator[tuple[str, Score, float]]:
    """Each innermost term with what it adds to the total."""
    for name, term in score.terms.items():
        if term.terms:
            yield from weighted_leaves(term, f"{prefix}{name}.", weight * term.weight)
        else:
            yield prefix + name, term, weight * term.weight * (term.value or 0.0)


class GroupSignal:
    """Sums over groups, in constant memory. Samples with no reward are left out."""

    def __init__(self) -> None:
        self.groups: Counter[str] = Counter()
        """How many groups have each label, and under `all` how many there are."""
        self.verifiers: set[str] = set()
        self._variance = 0.0
        self._covariance: dict[str, float] = defaultdict(float)
        self._scaled: dict[str, float] = defaultdict(float)

    def add(self, group: Sequence[Score], dropped: bool = False) -> list[str]:
        """Count a group, and return its labels: `flat`, `dropped`, or `signal` and perhaps `inverted` or `shaping`.

        Args:
            dropped: Whether dynamic sampling left it out, so that it taught nothing whatever its rewards.
        """
        if len(group) < 2:
            return []
        scored = [(score, score.value) for score in group if score.value is not None]
        verdicts = {score.correct for score, _ in scored}
        if is_flat(group):
            labels = ["flat", *(["all right"] if verdicts == {True} else ["all wrong"] if verdicts == {False} else [])]
            if scored:
                self._covariance.update(
                    {n: 0.0 for n, _, _ in weighted_leaves(scored[0][0]) if n not in self._covariance}
                )
        elif dropped:
            labels = ["dropped"]
        else:
            labels = ["signal", *self._add_signal(scored, verdicts)]
        self.groups.update(["all", *labels])
        return labels

    def _add_signal(self, scored: Sequence[tuple[Score, float]], verdicts: set[bool | None]) -> list[str]:
        mean = fmean(value for _, value in scored)
        variance = sum((value - mean) * (value - mean) for _, value in scored)
        self._variance += variance
        judged = []
        for score, value in scored:
            parts = list(weighted_leaves(score))
            judged.append(sum(part for _, term, part in parts if term.correct is not None))
            for name, term, part in parts:
                # The total's deviations sum to 0, so the term needs no centring.
                self._covariance[name] += part * (value - mean)
                self._scaled[name] += part * (value - mean) / variance
                if term.correct is not None:
                    self.verifiers.add(name)
        right = [value for score, value in scored if score.correct]
        wrong = [value for score, value in scored if score.correct is False]
        if right and wrong and max(wrong) > min(right) + ROUNDING:
            return ["inverted"]
        # Partial credit from a verifier is not shaping.
        return ["shaping"] if verdicts in ({True}, {False}) and max(judged) - min(judged) <= ROUNDING else []

    def shares(self) -> dict[str, float]:
        """cov(weighted term, total) / var(total), pooled within groups. They sum to 1, and one may be negative."""
        return {name: value / self._variance for name, value in self._covariance.items()} if self._variance else {}

    def scaled_shares(self) -> dict[str, float]:
        """The same with each group counting alike, as it does once rewards are divided by their group's spread."""
        return {name: self._scaled[name] / self.groups["signal"] for name in self.shares()}
