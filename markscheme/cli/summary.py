"""What `score` prints: totals, each term, errors and agreement with labels, in constant memory."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from rich.console import Console
from rich.table import Table
from rich.text import Text

from markscheme.core.score import Score
from markscheme.core.text import clip, printable
from markscheme.data.samples import Entry

_SHOWN = 160  # characters of a reason, an answer or a completion


@dataclass
class _Tally:
    statuses: Counter[str] = field(default_factory=Counter)
    verdicts: Counter[bool | None] = field(default_factory=Counter)
    total: float = 0.0
    weight: float = 1.0

    def add(self, score: Score) -> None:
        self.statuses[score.status] += 1
        self.weight = score.weight
        if score.value is not None:
            self.total += score.value
            self.verdicts[score.correct] += 1

    @property
    def scored(self) -> int:
        return self.verdicts.total()

    @property
    def judged(self) -> int:
        return self.verdicts[True] + self.verdicts[False]

    @property
    def mean(self) -> str:
        return f"{self.total / self.scored:.4f}" if self.scored else "-"


class Summary:
    """Counts scores as they pass. Errors and skipped samples enter no mean and no share."""

    def __init__(self, label: str | None, examples: int) -> None:
        self._label, self._most_examples = label, examples
        self._suite = _Tally()
        self._terms: dict[str, _Tally] = defaultdict(_Tally)
        self._outcomes: Counter[str] = Counter()
        self._examples: dict[str, list[str]] = defaultdict(list)

    @property
    def all_failed(self) -> bool:
        return bool(self._suite.statuses["error"]) and not self._suite.scored

    def add(self, entry: Entry, score: Score) -> None:
        self._suite.add(score)
        for name, term in score.walk():
            self._terms[name].add(term)
        if score.status == "error":
            self._keep("Errors", entry, score)
        if entry.label is None or score.correct is None:
            self._outcomes["no label" if entry.label is None else "no verdict"] += 1
        elif entry.label == score.correct:
            self._outcomes["agree"] += 1
        else:
            self._keep("False accepts" if score.correct else "False rejects", entry, score)

    def _keep(self, kind: str, entry: Entry, score: Score) -> None:
        self._outcomes[kind] += 1
        if self._outcomes[kind] <= self._most_examples:
            self._examples[kind] += _example(entry, score)

    def show(self, console: Console) -> None:
        def write(lines: Iterator[str]) -> None:
            console.print(Text("\n".join(map(printable, lines))), soft_wrap=True)

        write(self._totals())
        console.print(self._table(), crop=False)
        if self._label or self._outcomes["Errors"]:
            write(self._findings())

    def _totals(self) -> Iterator[str]:
        suite, counts = self._suite, self._suite.statuses
        unscored = f"errors: {counts['error']:,}, skipped: {counts['skipped']:,}"
        yield f"Scored {suite.scored:,} of {counts.total():,} ({unscored})"
        if suite.scored:
            yield f"Mean reward: {suite.mean}"
        if suite.judged:
            yield f"Correct: {_share(suite.verdicts[True], suite.judged)}"
        yield ""

    def _table(self) -> Table:
        table = Table("term", box=None, pad_edge=False)
        for heading in ("weight", "mean", "correct", "ok", "gated", "skipped", "error"):
            table.add_column(heading, justify="right", no_wrap=True)
        table.columns[0].overflow = "fold"
        for name, term in self._terms.items():
            correct = f"{term.verdicts[True] / term.judged:.1%}" if term.judged else "-"
            counts = (
                f"{term.statuses[status]:,}" for status in ("ok", "gated", "skipped", "error")
            )
            table.add_row(Text(printable(name)), f"{term.weight:g}", term.mean, correct, *counts)
        return table

    def _findings(self) -> Iterator[str]:
        outcomes = self._outcomes
        if outcomes["Errors"]:
            yield from ("", f"Errors: {outcomes['Errors']:,}", *self._examples["Errors"])
        if self._label:
            compared = outcomes["agree"] + outcomes["False accepts"] + outcomes["False rejects"]
            yield from (
                "",
                f"Agreement with '{self._label}': {_share(outcomes['agree'], compared)}",
            )
            causes = ("no label", "no verdict")
            left = [f"{outcomes[cause]:,} with {cause}" for cause in causes if outcomes[cause]]
            if left:
                yield f"Not compared: {', '.join(left)}"
            for kind in ("False accepts", "False rejects"):
                yield from (f"{kind}: {outcomes[kind]:,}", *self._examples[kind])


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" + (f" ({part / whole:.2%})" if whole else "")


def _example(entry: Entry, score: Score) -> list[str]:
    if score.status == "error":
        return [f"  {entry.place}: {printable(score.reason, 2 * _SHOWN)}"]
    completion = entry.sample.completion.rstrip()
    lines = [f"  {entry.place}", f"    completion: {clip(completion, _SHOWN, keep='end')}"]
    if score.extracted is not None:
        lines.append(f"    extracted: {printable(score.extracted, _SHOWN)}")
    deciding = [
        (name, term) for name, term in score.walk() if term.correct == score.correct and term.reason
    ]
    return lines + [f"    {name}: {printable(term.reason, _SHOWN)}" for name, term in deciding]
