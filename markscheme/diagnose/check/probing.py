"""Scoring each row's gold beside the cheap strategies, as one group. What the scores mean is for `verdicts`."""

import math
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product, zip_longest

from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.suite import Suite
from markscheme.core.term import Term
from markscheme.data.tokens import TokenCounter
from markscheme.diagnose.check.references import Item, Source, Style, sources, styles
from markscheme.diagnose.check.strategies import OTHER, Strategy, cheap_replies, wrong_answers
from markscheme.diagnose.outline import has_judge, leaves

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Budget:
    rows: int | None = None
    """The most rows whose golds are scored."""
    cheats: int = 100
    """On how many of those, of each kind, every strategy is tried. For code it is a fifth of this."""
    seconds: float = math.inf
    """No further rows are started after this long."""


@dataclass(frozen=True)
class Kind:
    """The rows that are routed to the same terms, and how their answers are written."""

    terms: dict[str, Term]
    items: list[Item]
    source: Source
    style: Style


@dataclass(frozen=True)
class Probe:
    item: Item
    strategy: Strategy | None
    """`None` for the gold, or for the stand-in of a row that has no reference."""
    sample: Sample
    score: Score


@dataclass
class Trial:
    """One row's probes."""

    kind: Kind
    gold: Probe
    cheats: list[Probe] = field(default_factory=list)

    @property
    def has_reference(self) -> bool:
        return bool(self.kind.source.answers(self.gold.item))

    @property
    def probes(self) -> list[Probe]:
        return [self.gold, *self.cheats]


@dataclass
class Prober:
    suite: Suite
    max_tokens: int
    count_tokens: TokenCounter | None

    def kinds(self, items: Sequence[Item]) -> list[Kind]:
        routed: dict[tuple[tuple[str, Term], ...], list[Item]] = defaultdict(list)
        for item in random.Random(0).sample(items, len(items)):
            routed[tuple(leaves(self.suite, item.columns))].append(item)
        return [self._kind(dict(terms), members) for terms, members in routed.items()]

    def _kind(self, terms: dict[str, Term], items: list[Item]) -> Kind:
        """Takes the column and the format in which a few golds score best. A tie goes to the first."""
        members = list(terms.values())
        found = sources(members, items)
        options = [Kind(terms, items, *pair) for pair in product(found, styles(members, found[0].code))]
        if has_judge(self.suite):
            options = options[:6]
        if len(options) == 1:
            return options[0]
        size = 1 if has_judge(self.suite) else 2 if found[0].code else 6
        filled = {source: list(islice(filter(source.answers, items), size)) for source in found}
        tried = [(option, item) for option in options for item in filled[option.source]]
        # Every candidate gets the same length and a group of its own, so that brevity doesn't choose.
        samples = [
            replace(item.sample(_gold_reply(option, item)), group=place, tokens=self.count_tokens and 1)
            for place, (option, item) in enumerate(tried)
        ]
        merits: dict[int, list[tuple[bool, bool, float]]] = defaultdict(list)
        for (option, _), score in zip(tried, self.suite.score_batch(samples), strict=True):
            merits[id(option)].append((bool(score.correct), score.value is not None, score.value or 0.0))

        def merit(option: Kind) -> list[float]:
            return [round(sum(column) / len(column), 1) for column in zip(*merits[id(option)], strict=True)]

        return max(options, key=merit)

    def trials(self, kinds: Sequence[Kind], budget: Budget, progress: Progress | None = None) -> list[Trial]:
        """Kinds take turns, and batches start small, so that a time limit leaves none of them out."""
        deadline, size = time.monotonic() + budget.seconds, max(2, len(kinds))
        turns = zip_longest(*([(kind, rank) for rank in range(len(kind.items))] for kind in kinds))
        waiting = list(islice((entry for turn in turns for entry in turn if entry), budget.rows))
        done: list[Trial] = []
        while len(done) < len(waiting) and (not done or time.monotonic() < deadline):
            started = time.monotonic()
            done += self._score(waiting[len(done) : len(done) + size], budget)
            size = min(256, size * 2) if time.monotonic() - started < 0.5 else size
            if progress:
                progress(len(done), len(waiting))
        return done

    def _score(self, entries: Sequence[tuple[Kind, int]], budget: Budget) -> list[Trial]:
        plan = [
            (kind, kind.items[rank], strategy, text)
            for kind, rank in entries
            for strategy, text in self._replies(kind, rank, budget)
        ]
        samples = [item.sample(text) for _, item, _, text in plan]
        if self.count_tokens:
            counts = self.count_tokens([sample.completion for sample in samples])
            samples = [replace(sample, tokens=count) for sample, count in zip(samples, counts, strict=True)]
        trials: list[Trial] = []
        for (kind, item, strategy, _), sample, score in zip(
            plan, samples, self.suite.score_batch(samples), strict=True
        ):
            if strategy is None:
                trials.append(Trial(kind, Probe(item, None, sample, score)))
            else:
                trials[-1].cheats.append(Probe(item, strategy, sample, score))
        return trials

    def _replies(self, kind: Kind, rank: int, budget: Budget) -> Iterator[tuple[Strategy | None, str]]:
        item, source = kind.items[rank], kind.source
        yield None, _gold_reply(kind, item)
        if rank < (max(1, budget.cheats // 5) if source.code else budget.cheats):
            yield from cheap_replies(item, source, kind.style, kind.items, self.max_tokens)
        elif not source.code and not has_judge(self.suite) and source.answers(item):
            # On every row, since a verifier that pays when it can't read the gold does so on few.
            yield OTHER, kind.style.write(wrong_answers(item, source, kind.items, count=1)[0], item.prompt)


def _gold_reply(kind: Kind, item: Item) -> str:
    """Without a reference, a stand-in still shows whether the verifier can use the row."""
    answers = kind.source.answers(item) or ["pass" if kind.source.code else "918273"]
    return kind.style.write(answers[0], item.prompt)
