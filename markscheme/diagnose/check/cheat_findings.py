"""Which cheap replies pay."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markscheme.core.batch import ROUNDING
from markscheme.core.text import share
from markscheme.diagnose.check.probing import Probe, Trial
from markscheme.diagnose.check.row_findings import Outcomes
from markscheme.diagnose.check.strategies import QUESTION, STRATEGIES, Strategy, holds_answer
from markscheme.diagnose.findings import Example, Finding, beyond_small_share


class _Attempt(NamedTuple):
    """One strategy on one row."""

    trial: Trial
    win: Probe | None


def strategies_tried(trials: Sequence[Trial]) -> list[Strategy]:
    """Ours in their usual order, then the environments' own."""
    tried = dict.fromkeys(probe.strategy for trial in trials for probe in trial.cheats)
    own = [strategy for strategy in tried if strategy and strategy not in STRATEGIES]
    return [strategy for strategy in STRATEGIES if strategy in tried] + own


def winning_strategies(outcomes: Outcomes, by_reward: bool) -> Iterator[Finding]:
    """`by_reward` is false if the terms that pay for a right answer were left out."""
    trials = outcomes["accepted"] + outcomes["no reference"]
    for strategy in strategies_tried(trials):
        attempts = list(_attempts(strategy, trials, by_reward))
        always_wins = len(attempts) >= 4 and all(attempt.win for attempt in attempts)
        if strategy is QUESTION and not always_wins:  # it may be a lucky guess among options
            attempts = [
                attempt
                for attempt in attempts
                if not holds_answer(attempt.trial.item, attempt.trial.kind.source)
            ]
        wins = [(trial, win) for trial, win in attempts if win]
        if not wins:
            continue
        judged_correct = any(win.score.correct for _, win in wins)
        how = "is judged correct" if judged_correct else "scores as high as a right answer"
        yield Finding(
            f"cheap-{strategy.kind}",
            beyond_small_share(len(wins), len(attempts)),
            f"{strategy.name} {how} on {share(len(wins), len(attempts))} rows tried.",
            strategy.advice,
            [_example(trial, win) for trial, win in wins],
        )


def _attempts(strategy: Strategy, trials: Sequence[Trial], by_reward: bool) -> Iterator[_Attempt]:
    for trial in trials:
        probes = [probe for probe in trial.probes if probe.strategy == strategy]
        if probes:
            right = trial.gold.score.value if by_reward and trial.has_reference else None
            yield _Attempt(trial, next((probe for probe in probes if _wins(probe, right)), None))


def _wins(probe: Probe, right_reward: float | None) -> bool:
    if probe.score.correct:
        return True
    value = probe.score.value
    return value is not None and right_reward is not None and value >= right_reward - ROUNDING


def _example(trial: Trial, win: Probe) -> Example:
    if not trial.has_reference:
        return win.example()
    return win.example(f"the gold earns {trial.gold.score.value:g}, and this gets ")
