"""Drawing groups of completions and scoring them, for training and for evaluation alike."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from markscheme.adapters.decoding import Decoder
from markscheme.adapters.ranks import gather, score_together
from markscheme.config import Sampling
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.suite import Suite
from markscheme.trainer.generation.engine import Completion, Engine, Request
from markscheme.trainer.generation.tool_loop import ToolLoop
from markscheme.trainer.prompts import Problem, Tokens
from markscheme.trainer.speedups.early_scoring import EarlyScorer


class Draw(NamedTuple):
    """A group of `size` samples for each problem."""

    problems: Sequence[Problem]
    size: int
    sampling: Sampling
    name: str
    """Seeds the draw, and with a group's number gives its id."""
    first_group: int = 0


class Rollout(NamedTuple):
    prompt: Tokens
    completion: Completion
    sample: Sample
    score: Score


@dataclass
class Sampler:
    """Every process must make the same calls, and each gets all the samples."""

    engine: Engine
    suite: Suite
    tokenizer: Any
    end_ids: list[int]
    seed: int
    scores_early: bool
    tool_loop: ToolLoop | None = None
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The time spent in `sync`, `generate` and `score`."""
    phase: str | None = None
    """Which of those is running, or was when it failed."""
    _thread: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))

    def rollouts(self, draw: Draw) -> list[Rollout]:
        early = EarlyScorer(self.suite, self._thread)
        written = self.generate(draw, early.offer if self.scores_early else None)
        with self._timed("score"):
            taken = set(gather(early.stop()))
            rest = {
                place: sample for place, (_, sample) in enumerate(written) if place not in taken
            }
            scores = dict(zip(rest, score_together(self.suite, list(rest.values())), strict=True))
            scores.update(gather(list(early.scores().items())))
        return [
            Rollout(draw.problems[place // draw.size].ids, completion, sample, scores[place])
            for place, (completion, sample) in enumerate(written)
        ]

    def generate(
        self, draw: Draw, on_group: Callable[[dict[int, Sample]], None] | None = None
    ) -> list[tuple[Completion, Sample]]:
        """The completions, unscored. `on_group` gets each group that this process finishes."""
        with self._timed("sync"):
            self.engine.wake()
        with self._timed("generate"):
            written: dict[int, tuple[Completion, Sample]] = {}
            groups: dict[int, dict[int, Sample]] = defaultdict(dict)
            for place, completion, sample in self._own_samples(draw):
                written[place] = completion, sample
                group = groups[place // draw.size]
                group[place] = sample
                if on_group and len(group) == draw.size:
                    on_group(dict(sorted(group.items())))
            written = dict(gather(list(written.items())))
        return [written[place] for place in range(len(draw.problems) * draw.size)]

    def _own_samples(self, draw: Draw) -> Iterator[tuple[int, Completion, Sample]]:
        """This process's, as they finish, each with its place in the draw."""
        size = draw.size
        sampling = draw.sampling
        if self.tool_loop:
            stop = (*sampling.stop, *self.tool_loop.syntax.stop)
            sampling = sampling.model_copy(update={"stop": stop})
        base = self.seed if sampling.seed is None else sampling.seed
        first_seed = random.Random(f"{base} {draw.name}").getrandbits(48) + draw.first_group * size
        problems = [problem for problem in draw.problems for _ in range(size)]
        requests = [Request(problem.ids, seed) for seed, problem in enumerate(problems, first_seed)]
        decoder = Decoder(
            self.tokenizer,
            end_ids=self.end_ids,
            stop=sampling.stop,
            stop_ids=sampling.stop_token_ids,
        )

        def about(place: int) -> dict[str, Any]:
            group = f"{draw.name}-{draw.first_group + place // size}"
            return {"prompt": problems[place].prompt, "row": problems[place].row, "group": group}

        if self.tool_loop is None:
            for place, completion in self.engine.generate(requests, size, sampling):
                yield place, completion, decoder.sample(completion.ids, **about(place))
            return
        rows = [problem.row for problem in problems]
        dialogues = self.tool_loop.run(self.engine, requests, rows, size, sampling, decoder)
        for place, dialogue in dialogues:
            yield place, dialogue.completion(), dialogue.sample(**about(place))

    @contextmanager
    def _timed(self, phase: str) -> Iterator[None]:
        self.phase = phase
        started = time.perf_counter()
        yield
        self.phase = None
        self.seconds[phase] += time.perf_counter() - started
