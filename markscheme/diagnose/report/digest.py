"""One pass over a run folder or a scored file, keeping only what a report shows."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from markscheme.config import read_toml
from markscheme.core.batch import is_flat, training_rewards
from markscheme.core.errors import UsageError
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.data.batches import BATCH_SIZE, MAX_GROUP
from markscheme.data.files import file_rows
from markscheme.data.json_rows import CutShort
from markscheme.data.records import Record, from_record, read_records
from markscheme.diagnose.group_signal import GroupSignal
from markscheme.diagnose.report.comparison import Comparison
from markscheme.diagnose.report.curves import Curves
from markscheme.diagnose.report.excerpts import Excerpts, excerpt
from markscheme.presets.preset import Preset

PHASES = ("generate", "update", "score", "sync")
COSTS = (*(f"seconds/{phase}" for phase in PHASES), "peak_memory_gb")


@dataclass
class Digest:
    name: str
    about: dict[str, Any] = field(default_factory=dict)
    """From a run's configuration: the suite, the model and the steps planned."""
    state: str = "scored file"
    rollouts: int = 0
    groups: int = 0
    """A sample that has no group counts as one."""
    steps: tuple[int, int] | None = None
    labels: Counter[str] = field(default_factory=Counter)
    curves: Curves = field(default_factory=Curves)
    held_out: Curves = field(default_factory=Curves)
    held_out_sampled: Curves = field(default_factory=Curves)
    costs: Curves = field(default_factory=Curves)
    """Each step's seconds by phase, and its peak memory."""
    teaching: GroupSignal = field(default_factory=GroupSignal)
    excerpts: Excerpts = field(default_factory=Excerpts)
    comparison: Comparison | None = None

    def add(self, group: "_Group", again: Sequence[Score] | None) -> None:
        step, samples, scores = group.step, group.samples, group.scores
        self.groups += 1
        self.rollouts += len(samples)
        if step is not None:
            self.steps = (min(self.steps[0], step), max(self.steps[1], step)) if self.steps else (step, step)
        position = self.groups if step is None else step
        labels = self.teaching.add(scores, dropped=group.dropped)
        self.curves.add_group(position, samples, scores)
        for label in ("flat", "all right", "all wrong", "shaping", "inverted") if labels else ():
            self.curves.add(position, label, [label in labels])
        labels += ["error"] * any(score.status == "error" for score in scores)
        if self.comparison and again:
            labels += self.comparison.add(f"group {samples[0].group or self.groups}", samples, scores, again)
        self.labels.update(labels)
        self.excerpts.offer(
            self.groups, labels, lambda: excerpt(step, labels, samples, scores, group.advantages(), again)
        )


class _Group:
    def __init__(self, records: Sequence[Record]) -> None:
        pairs = [from_record(record) for record in records]
        self.samples: list[Sample] = [sample for sample, _ in pairs]
        self.scores: list[Score] = [score for _, score in pairs]
        self.step: int | None = step if isinstance(step := records[0].get("step"), int) else None
        if not all(math.isfinite(score.value or 0) and score.correct in (True, False, None) for score in self.scores):
            raise UsageError("a record is damaged: its reward is not finite, or its `correct` is not true or false")
        self.dropped = records[0].get("dropped") is True
        self._recorded = [record.get("advantage") for record in records]

    def advantages(self) -> list[float | None]:
        """Those that training used, or else what GRPO would make of these rewards."""
        if all(isinstance(gain, int | float) for gain in self._recorded):
            return self._recorded
        rewards = training_rewards(self.samples, self.scores)
        known = [reward for reward in rewards if reward is not None]
        if is_flat(self.scores):
            return [0.0 if len(rewards) > 1 else None] * len(rewards)
        mean, spread = fmean(known), stdev(known) + 1e-4
        return [None if reward is None else (reward - mean) / spread for reward in rewards]


def digest(path: Path, against: Preset | None = None) -> Digest:
    """Read a run folder, finished or not, or a file of records. `against` scores each sample again."""
    result = Digest(path.resolve().name, comparison=Comparison(against.name) if against else None)
    if path.is_dir():
        _read_folder(result, path)
        records = _log(path / "rollouts.jsonl")
    elif path.exists():
        records = read_records(path, unfinished=True)
    else:
        raise UsageError(f"{path}: no such file or folder")
    for batch in _batches(_groups(records)):
        rescored = iter(_score_again(against, batch) if against else ())
        for group in batch:
            result.add(group, list(islice(rescored, len(group.samples))) or None)
    if not result.rollouts and not path.is_dir():
        raise UsageError(f"{path} has no records")
    return result


def _read_folder(result: Digest, folder: Path) -> None:
    if not (folder / "rollouts.jsonl").is_file():
        raise UsageError(f"{folder} is not a run folder, since it has no rollouts.jsonl")
    result.state = "finished" if (folder / "summary.json").exists() else "not finished"
    config = read_toml(folder / "config.toml") if (folder / "config.toml").exists() else {}
    run = config.get("run")
    result.about = {
        "suite": run.get("suite") if isinstance(run, dict) else None,
        "model": config.get("model"),
        "steps": config.get("steps"),
    }
    for record in _log(folder / "eval.jsonl"):
        if isinstance(step := record.get("step"), int):
            sample, score = from_record(record)
            curves = result.held_out if record.get("greedy", True) else result.held_out_sampled
            curves.add_group(step, [sample], [score])
    for line in _metrics(folder / "metrics.jsonl"):
        for name in COSTS:
            if isinstance(value := line.get(name), int | float) and math.isfinite(value):
                result.costs.add(line["step"], name, [value])


def _metrics(path: Path) -> Iterator[dict[str, Any]]:
    if path.is_file() and path.stat().st_size:
        with suppress(CutShort):  # the run is writing its last line
            yield from (
                line for _, line in file_rows(str(path)) if isinstance(line, dict) and isinstance(line.get("step"), int)
            )


def _log(path: Path) -> Iterator[Record]:
    if path.is_file() and path.stat().st_size:
        yield from read_records(path, unfinished=True)


def _groups(records: Iterable[Record]) -> Iterator[_Group]:
    """A group is consecutive records with one step and one id."""
    for (_, group), members in groupby(records, lambda record: (record.get("step"), record.get("group"))):
        while part := list(islice(members, 1 if group is None else MAX_GROUP)):
            yield _Group(part)


def _batches(groups: Iterable[_Group]) -> Iterator[list[_Group]]:
    batch: list[_Group] = []
    size = 0
    for group in groups:
        batch.append(group)
        if (size := size + len(group.samples)) >= BATCH_SIZE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _score_again(preset: Preset, batch: Sequence[_Group]) -> list[Score]:
    # Ids are replaced, since one may come back in a later step.
    return preset.suite.score_batch(
        [replace(sample, group=place) for place, group in enumerate(batch) for sample in group.samples]
    )
