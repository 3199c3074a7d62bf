"""The checks that run inside training: a quick look before it, and a watch on its batches."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean, variance
from typing import Any, NamedTuple

from markscheme.core.batch import accuracy
from markscheme.core.outline import is_costly
from markscheme.core.row import Row
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.suite import Suite
from markscheme.data.tokens import TokenCounter
from markscheme.diagnose.check.model_free import check_suite
from markscheme.diagnose.check.probing import Budget
from markscheme.diagnose.check.sample_findings import (
    NEARLY_ALL,
    Batch,
    errors,
    examine,
    little_signal,
    truncation,
)
from markscheme.diagnose.findings import Finding

# Later trouble is judged over at least this many groups, so that one bad batch is not news.
_WINDOW_GROUPS = 32


def preflight(
    suite: Suite,
    rows: Sequence[Row],
    held_out: Sequence[Row],
    max_tokens: int,
    count_tokens: TokenCounter,
    tools: Sequence[Any] = (),
) -> list[Finding]:
    """The model-free checks on a seeded sample, in seconds."""
    budget = Budget(rows=128, cheats=20, seconds=3)
    if is_costly(suite):
        budget = replace(budget, rows=6, cheats=1)
    result = check_suite(
        suite,
        rows,
        held_out,
        max_tokens=max_tokens,
        budget=budget,
        count_tokens=count_tokens,
        tools=tools,
    )
    return result.findings


def reason_to_stop(findings: Sequence[Finding], max_error_rate: float) -> Finding | None:
    """The finding that the suite failed on more than this share of the golds, if there is one."""
    return next((finding for finding in findings if finding.error_rate > max_error_rate), None)


class _Recent(NamedTuple):
    samples: Sequence[Sample]
    scores: Sequence[Score]
    groups: int


class Watch:
    """Checks a run's first batch, and then says once of each kind of trouble that it has begun.

    Args:
        suite: Lets the first batch be checked for terms that are stuck at 0.
    """

    def __init__(self, suite: Suite | None = None) -> None:
        self._suite = suite
        self._said: set[str] = set()
        self._batches = 0
        self._window: deque[_Recent] = deque()
        self._rewards: list[float] = []
        self._accuracies: list[float] = []

    def add(self, samples: Sequence[Sample], scores: Sequence[Score]) -> list[Finding]:
        if not samples:
            return []
        self._remember(samples, scores)
        found = list(self._reward_without_accuracy())
        if self._batches == 1:
            batch = Batch(samples, scores)
            found += [*examine(batch, self._suite, too_easy_is_fault=False), *errors(batch)]
        elif self._groups_in_window() >= _WINDOW_GROUPS:
            found += self._later_trouble()
        new = [finding for finding in found if finding.kind not in self._said]
        self._said.update(finding.kind for finding in new)
        return new

    def _remember(self, samples: Sequence[Sample], scores: Sequence[Score]) -> None:
        self._batches += 1
        # A group's id may come back in a later batch.
        own = [replace(s, group=f"{s.group} of batch {self._batches}") for s in samples]
        self._window.append(_Recent(own, scores, len({sample.group for sample in samples})))
        while self._groups_in_window() - self._window[0].groups >= _WINDOW_GROUPS:
            self._window.popleft()
        rewards = [score.value for score in scores if score.value is not None]
        share_correct = accuracy(scores)
        if rewards and share_correct is not None:
            self._rewards.append(fmean(rewards))
            self._accuracies.append(share_correct)

    def _groups_in_window(self) -> int:
        return sum(recent.groups for recent in self._window)

    def _later_trouble(self) -> list[Finding]:
        batch = Batch(
            [sample for recent in self._window for sample in recent.samples],
            [score for recent in self._window for score in recent.scores],
        )
        found = [*truncation(batch), *little_signal(batch, too_easy_is_fault=False), *errors(batch)]
        return [replace(one, message=f"In the latest batches, {one.message}") for one in found]

    def _reward_without_accuracy(self) -> Iterator[Finding]:
        """Compares the first third of the run with the last."""
        third = len(self._rewards) // 3
        if third < 5 or "reward-without-accuracy" in self._said:
            return
        early, late = self._rewards[:third], self._rewards[-third:]
        # Four standard errors, since this is asked again after every batch.
        noise = 4 * ((variance(early) + variance(late)) / third) ** 0.5
        climbed = fmean(late) - fmean(early) > max(noise, 0.05 * abs(fmean(early)), 1e-6)
        was_right = fmean(self._accuracies[:third])
        is_right = fmean(self._accuracies[-third:])
        if climbed and is_right - was_right < 0.01 and is_right < NEARLY_ALL:
            yield Finding(
                "reward-without-accuracy",
                "warning",
                f"Reward has climbed from {fmean(early):.3g} to {fmean(late):.3g}, while accuracy "
                f"went from {was_right:.0%} to {is_right:.0%}. "
                "The model is learning the other terms.",
                "See which with `markscheme report`, "
                "and gate that term on the verifier with requires=.",
            )
