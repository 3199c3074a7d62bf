"""Accuracy, mean@k and pass@k on held-out prompts."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import NormalDist, fmean, variance
from typing import Any

from markscheme.config import TrainConfig
from markscheme.data.records import Record, to_record
from markscheme.trainer.prompts import Problem
from markscheme.trainer.sampler import Draw, Sampler

# Each batch ends with the device waiting for its longest completion,
# but an interruption has to wait for the batch.
_STEPS_A_BATCH = 4


def evaluation_records(
    sampler: Sampler, config: TrainConfig, problems: Sequence[Problem], step: int
) -> Iterator[list[Record]]:
    """A greedy completion of each problem, then its sampled ones, a batch at a time."""
    sampled = config._held_out_sampling()
    greedy = sampled.model_copy(update={"temperature": 0.0})
    for kind, sampling, size in (
        ("greedy", greedy, 1),
        ("sampled", sampled, sampled_count(config)),
    ):
        if not size:
            continue
        count = max(1, _STEPS_A_BATCH * config.prompts_per_step * config.group_size // size)
        for start in range(0, len(problems), count):
            draw = Draw(problems[start : start + count], size, sampling, f"{kind}-{step}-{start}")
            extras = {"step": step, "greedy": kind == "greedy"}
            yield [
                to_record(rollout.sample, rollout.score) | extras
                for rollout in sampler.rollouts(draw)
            ]


def sampled_count(config: TrainConfig) -> int:
    """The k of mean@k. At temperature 0 every sample would be the greedy one."""
    return config.eval_samples if config._held_out_sampling().temperature else 0


def interval(shares: Sequence[float], samples: int) -> tuple[float, float]:
    """Wilson's 95% interval for the mean of each problem's share of right samples.

    A problem's samples are not independent trials. They count as many as their spread between
    problems shows them to be worth, from one a problem to all of them.
    """
    mean = fmean(shares)
    problems = len(shares)
    spread = variance(shares) if problems > 1 else 0
    worth = mean * (1 - mean) / spread if spread else 1
    trials = problems * min(samples, max(1, worth))
    prior = NormalDist().inv_cdf(0.975) ** 2 / trials
    centre = (mean + prior / 2) / (1 + prior)
    reach = math.sqrt(prior * mean * (1 - mean) + prior**2 / 4) / (1 + prior)
    return max(0.0, min(mean, centre - reach)), min(1.0, max(mean, centre + reach))


def pass_at_k(samples: int, correct: int, k: int) -> float:
    """The chance that k of these samples, drawn without replacement, hold a correct one."""
    return 1 - math.comb(samples - correct, k) / math.comb(samples, k)


class Tally:
    """The figures of one evaluation.

    An error counts as not correct, and accuracy is `None` without a verifier.
    """

    def __init__(self) -> None:
        self.errors = 0
        self.first_error = ""
        self._greedy: list[Record] = []
        self._groups: dict[str, list[bool]] = defaultdict(list)

    def add(self, record: Record) -> None:
        if record["status"] == "error":
            self.errors += 1
            failed = (
                term["reason"] for term in record["terms"].values() if term["status"] == "error"
            )
            self.first_error = self.first_error or next(failed)
        if record["status"] == "skipped":
            return
        if record["greedy"]:
            self._greedy.append({name: record[name] for name in ("correct", "reward", "truncated")})
        else:
            self._groups[record["group"]].append(record["correct"] is True)

    def figures(self) -> dict[str, Any]:
        greedy = self._greedy
        groups = list(self._groups.values())
        judged = any(record["correct"] is not None for record in greedy)
        rewards = [record["reward"] for record in greedy if record["reward"] is not None]
        size = min(map(len, groups), default=0) if judged else 0
        return {
            "accuracy": fmean(record["correct"] is True for record in greedy) if judged else None,
            **(_sampled_figures(groups, size) if size else {}),
            "reward": fmean(rewards) if rewards else None,
            "truncated": fmean(record["truncated"] for record in greedy) if greedy else None,
            "prompts": len(greedy),
            "errors": self.errors,
        }


def _sampled_figures(groups: Sequence[list[bool]], size: int) -> dict[str, float]:
    """pass@k for the powers of two and for `size`, and mean@k with its interval."""
    figures = {}
    for k in range(1, size + 1):
        if k == size or k.bit_count() == 1:
            figures[f"pass@{k}"] = fmean(pass_at_k(len(group), sum(group), k) for group in groups)
    shares = [fmean(group) for group in groups]
    low, high = interval(shares, size)
    name = f"mean@{size}"
    return figures | {name: fmean(shares), f"{name}/low": low, f"{name}/high": high}


def measure(records: Iterable[Record]) -> dict[str, Any]:
    tally = Tally()
    for record in records:
        tally.add(record)
    return tally.figures()


def merit(figures: dict[str, Any], config: TrainConfig) -> float:
    """What `keep_best` goes by. A run that has `eval_sampling` doesn't trust greedy decoding."""
    names = [f"mean@{config.eval_samples}"] if config.eval_sampling else []
    known = (figures.get(name) for name in (*names, "accuracy", "reward"))
    return next((value for value in known if value is not None), -math.inf)


def describe(figures: dict[str, Any]) -> str:
    shown = []
    for name, value in figures.items():
        if f"{name}/low" in figures:
            low = figures[f"{name}/low"]
            high = figures[f"{name}/high"]
            shown.append(f"{name} {value:.3f} ({low:.3f} to {high:.3f})")
        elif isinstance(value, float) and "/" not in name:
            shown.append(f"{name} {value:.3f}")
    errors = f", with {figures['errors']} errors" if figures["errors"] else ""
    return f"{'  '.join(shown)}  on {figures['prompts']} prompts{errors}"
