"""What a model is really being taught: GRPO learns only from the differences within a group."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from markscheme.core.batch import ROUNDING, is_flat
from markscheme.core.score import Score


class _Part(NamedTuple):
    """What one innermost term adds to a reward."""

    name: str
    amount: float
    from_verifier: bool


class _Rewarded(NamedTuple):
    score: Score
    reward: float


class GroupSignal:
    """Sums over groups, in constant memory. Samples with no reward are left out."""

    def __init__(self) -> None:
        self.groups: Counter[str] = Counter()
        """How many groups have each label, and under `all` how many there are."""
        self.verifiers: set[str] = set()
        """The terms that gave a verdict in a group with signal."""
        self._variance = 0.0
        self._covariance: dict[str, float] = defaultdict(float)
        self._scaled: dict[str, float] = defaultdict(float)

    def add(self, group: Sequence[Score], dropped: bool = False) -> list[str]:
        """Count a group, and return its labels. A group of one has none.

        The first is `flat`, `dropped` or `signal`. `all right` or `all wrong` may follow `flat`,
        and `inverted` or `shaping` may follow `signal`.

        Args:
            dropped: Whether dynamic sampling left it out, so that it taught nothing.
        """
        if len(group) < 2:
            return []
        rewarded = [_Rewarded(score, score.value) for score in group if score.value is not None]
        if is_flat(group):
            labels = self._add_flat(rewarded)
        elif dropped:
            labels = ["dropped"]
        else:
            labels = self._add_signal(rewarded)
        self.groups.update(["all", *labels])
        return labels

    def shares(self) -> dict[str, float]:
        """cov(weighted term, total) / var(total), pooled within groups.

        They sum to 1, and one may be negative.
        """
        if not self._variance:
            return {}
        return {name: value / self._variance for name, value in self._covariance.items()}

    def scaled_shares(self) -> dict[str, float]:
        """The same with each group counting alike, as when rewards are divided by its spread."""
        return {name: self._scaled[name] / self.groups["signal"] for name in self.shares()}

    def _add_flat(self, rewarded: Sequence[_Rewarded]) -> list[str]:
        if rewarded:  # so that a term seen only in flat groups is listed, with a share of 0
            for part in _parts(rewarded[0].score):
                self._covariance.setdefault(part.name, 0.0)
        verdict = _shared_verdict(rewarded)
        if verdict is None:
            return ["flat"]
        return ["flat", "all right" if verdict else "all wrong"]

    def _add_signal(self, rewarded: Sequence[_Rewarded]) -> list[str]:
        mean = fmean(reward for _, reward in rewarded)
        variance = sum((reward - mean) * (reward - mean) for _, reward in rewarded)
        self._variance += variance
        paid_by_verifiers = []
        for score, reward in rewarded:
            paid = 0.0
            for part in _parts(score):
                # The total's deviations sum to 0, so the term needs no centring.
                covariance = part.amount * (reward - mean)
                self._covariance[part.name] += covariance
                self._scaled[part.name] += covariance / variance
                if part.from_verifier:
                    self.verifiers.add(part.name)
                    paid += part.amount
            paid_by_verifiers.append(paid)

        if _wrong_outranks_right(rewarded):
            return ["signal", "inverted"]
        # Partial credit from a verifier is not shaping.
        paid_alike = max(paid_by_verifiers) - min(paid_by_verifiers) <= ROUNDING
        if paid_alike and _shared_verdict(rewarded) is not None:
            return ["signal", "shaping"]
        return ["signal"]


def _parts(score: Score, prefix: str = "", outer_weight: float = 1.0) -> Iterator[_Part]:
    for name, term in score.terms.items():
        weight = outer_weight * term.weight
        if term.terms:
            yield from _parts(term, f"{prefix}{name}.", weight)
        else:
            yield _Part(prefix + name, weight * (term.value or 0.0), term.correct is not None)


def _shared_verdict(rewarded: Sequence[_Rewarded]) -> bool | None:
    """True if all are right, False if all are wrong, and otherwise `None`."""
    verdicts = {score.correct for score, _ in rewarded}
    return verdicts.pop() if len(verdicts) == 1 else None


def _wrong_outranks_right(rewarded: Sequence[_Rewarded]) -> bool:
    right = [reward for score, reward in rewarded if score.correct]
    wrong = [reward for score, reward in rewarded if score.correct is False]
    return bool(right and wrong) and max(wrong) > min(right) + ROUNDING
