"""The checks that run inside training: a quick look before it, and a watch on its batches."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean, variance

from markscheme.core.batch import accuracy
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.suite import Suite
from markscheme.core.text import share
from markscheme.data.read import Row
from markscheme.data.tokens import TokenCounter
from markscheme.diagnose.check import sample_findings
from markscheme.diagnose.check.model_free import check_suite
from markscheme.diagnose.check.probing import Budget
from markscheme.diagnose.findings import Finding
from markscheme.diagnose.outline import has_judge

_WINDOW_GROUPS = 32  # later trouble is judged over at least this many groups, so that one bad batch is not news
_MANY_ERRORS = 0.1


def preflight(
    suite: Suite, rows: Sequence[Row], held_out: Sequence[Row], max_tokens: int, count_tokens: TokenCounter
) -> list[Finding]:
    """The model-free checks on a seeded sample, in seconds."""
    budget = Budget(rows=6, cheats=1, seconds=3) if has_judge(suite) else Budget(rows=128, cheats=20, seconds=3)
    return check_suite(suite, rows, held_out, max_tokens=max_tokens, budget=budget, count_tokens=count_tokens).findings


def reason_to_stop(findings: Sequence[Finding], max_error_rate: float) -> Finding | None:
    """The finding that the suite itself failed on more than this share of the golds, if there is one."""
    return next((finding for finding in findings if finding.error_rate > max_error_rate), None)


class Watch:
    """Checks a run's first batch, and then says once of each kind of trouble that it has begun.

    Args:
        suite: Lets the first batch be checked for terms that are stuck at 0.
    """

    def __init__(self, suite: Suite | None = None) -> None:
        self._suite = suite
        self._said: set[str] = set()
        self._recent: deque[tuple[Sequence[Sample], Sequence[Score], int]] = deque()
        self._batches = 0
        self._history: list[tuple[float, float]] = []

    def add(self, samples: Sequence[Sample], scores: Sequence[Score]) -> list[Finding]:
        if not samples:
            return []
        self._batches += 1
        own = [replace(sample, group=f"{sample.group} of batch {self._batches}") for sample in samples]
        self._recent.append((own, scores, len({sample.group for sample in samples})))
        while sum(groups for _, _, groups in self._recent) - self._recent[0][2] >= _WINDOW_GROUPS:
            self._recent.popleft()
        rewards = [score.value for score in scores if score.value is not None]
        if rewards and (right := accuracy(scores)) is not None:
            self._history.append((fmean(rewards), right))

        found = [*self._gaming()]
        if self._batches == 1:
            batch = sample_findings.Batch(samples, scores)
            found += [*sample_findings.examine(batch, self._suite, too_easy_is_fault=False), *_errors(batch)]
        elif sum(groups for _, _, groups in self._recent) >= _WINDOW_GROUPS:
            batch = sample_findings.Batch(
                [sample for samples, _, _ in self._recent for sample in samples],
                [score for _, scores, _ in self._recent for score in scores],
            )
            later = [
                *sample_findings.truncation(batch),
                *sample_findings.signal(batch, too_easy_is_fault=False),
                *_errors(batch),
            ]
            found += [replace(finding, message=f"In the latest batches, {finding.message}") for finding in later]
        new = [finding for finding in found if finding.kind not in self._said]
        self._said.update(finding.kind for finding in new)
        return new

    def _gaming(self) -> Iterator[Finding]:
        """Compares the first third of the run with the last."""
        size = len(self._history) // 3
        if size < 5 or "reward-without-accuracy" in self._said:
            return
        (early, early_right), (late, late_right) = (
            zip(*part, strict=True) for part in (self._history[:size], self._history[-size:])
        )
        # Four standard errors, since this is asked again after every batch.
        noise = 4 * ((variance(early) + variance(late)) / size) ** 0.5
        climbed = fmean(late) - fmean(early) > max(noise, 0.05 * abs(fmean(early)), 1e-6)
        if climbed and fmean(late_right) - fmean(early_right) < 0.01 and fmean(late_right) < sample_findings.NEARLY_ALL:
            yield Finding(
                "reward-without-accuracy",
                "warning",
                f"Reward has climbed from {fmean(early):.3g} to {fmean(late):.3g}, while accuracy went from "
                f"{fmean(early_right):.0%} to {fmean(late_right):.0%}. The model is learning the other terms.",
                "See which with `markscheme report`, and gate that term on the verifier with requires=.",
            )


def _errors(batch: sample_findings.Batch) -> Iterator[Finding]:
    failed = [index for index, score in enumerate(batch.scores) if score.status == "error"]
    if len(failed) >= _MANY_ERRORS * len(batch.scores):
        yield Finding(
            "errors",
            "warning",
            f"{share(len(failed), len(batch.scores))} completions could not be scored, and take their group's "
            "lowest reward.",
            "Mend what the reason names.",
            [batch.example(failed[0])],
        )
