"""A reward for a Python program that passes a row's tests."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import get_args

from markscheme.core.env import Columns, Env
from markscheme.core.errors import UsageError
from markscheme.core.reply import ReplyFormat
from markscheme.core.row import Row
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.text import printable
from markscheme.core.workers import run_each_once
from markscheme.envs.code.blocks import answer_text
from markscheme.envs.code.guest.limits import Limits
from markscheme.envs.code.job import write_job
from markscheme.envs.code.probes import HARD_EXIT, cheap_programs, reference_programs
from markscheme.envs.code.rows import UnusableRow, read_stubs, read_tests, test_columns
from markscheme.envs.code.sandbox import Backend, NoSandbox, shared_sandbox

_LONGEST_ANSWER, _MOST_LINES = 1_000_000, 20_000


class CodeTests(Env):
    """1 if the reply's program passes the row's tests in a sandbox. Otherwise 0.

    Args:
        column: Where the tests are: Python statements, inputs and outputs, or function calls.
        format: Where the reasoning ends and the answer stands.
        partial: Give the share of tests passed. Only a program that passes them all is correct.
        tolerance: The relative or absolute error allowed in printed and returned floats.
        seconds: The time for each test, running or asleep. Waiting for a core doesn't count.
        memory_mb: The memory that a program's processes may use together.
        output_mb: What it may print in each test.
        disk_mb: What it may keep in its scratch folder.
        processes: How many processes it may have at once.
        backend: "bubblewrap", "landlock" or "docker"; "auto" for the first of these that works; or "unsafe", which
            runs programs with no isolation.
        image: The Docker image, which needs `python3` of version 3.10 or later. Naming one selects Docker.
        workers: How many programs run at once. By default one a core.
    """

    bounds = (0.0, 1.0)
    verifier = True
    judges_code = True

    def __init__(
        self,
        column: str = "tests",
        *,
        format: ReplyFormat | None = None,
        partial: bool = False,
        tolerance: float | None = None,
        seconds: float = 6,
        memory_mb: int = 1024,
        output_mb: int = 16,
        disk_mb: int = 64,
        processes: int = 64,
        backend: Backend = "auto",
        image: str | None = None,
        workers: int | None = None,
    ) -> None:
        limits = Limits(seconds, memory_mb, output_mb, disk_mb, processes)
        for name, value in {**limits._asdict(), "workers": 1 if workers is None else workers}.items():
            kinds, kind = ((int, float), "number") if name == "seconds" else (int, "whole number")
            if not isinstance(value, kinds) or not 0 < value < math.inf:
                raise ValueError(f"{name} must be a positive {kind}, not {value!r}")
        if tolerance is not None and not 0 <= tolerance < 1:
            raise ValueError(f"tolerance must be at least 0 and less than 1, not {tolerance!r}")
        if backend not in get_args(Backend):
            raise ValueError(f"backend is one of {', '.join(get_args(Backend))}, not {backend!r}")
        if image and backend not in ("auto", "docker"):
            raise ValueError(f"an image is for the docker back end, not {backend}")
        self.column, self.format = column, format or ReplyFormat()
        self.partial, self.tolerance = bool(partial), None if tolerance is None else float(tolerance)
        self._sandbox = shared_sandbox(backend, image, limits, workers)

    @cached_property
    def columns(self) -> Columns:  # type: ignore[override]
        return (test_columns(self.column),)

    def probe(self) -> str:
        """Start the sandbox now and return its back end's name, or raise a `UsageError` that says what to install."""
        try:
            return self._sandbox.backend()
        except NoSandbox as error:
            raise UsageError(str(error)) from error

    def start(self) -> None:
        self.probe()

    def close(self) -> None:
        """End the idle jails now, and not when the environment is collected. Scoring starts new ones."""
        self._sandbox.close()

    def score(self, sample: Sample) -> Score:
        return self.score_batch([sample])[0]

    def score_batch(self, samples: Sequence[Sample]) -> list[Score]:
        # A group often holds the same program several times, so each runs once.
        jobs = [self._job(sample) for sample in samples]
        return run_each_once(self._run, jobs, workers=self._sandbox.size)

    def references(self, row: Row) -> list[str]:
        return reference_programs(row)

    def cheats(self, row: Row) -> dict[str, str]:
        return cheap_programs(row) | {"hard-exit": HARD_EXIT}

    def fault(self, row: Row) -> str | None:
        try:
            read_tests(row, self.column)
        except (UnusableRow, RecursionError) as error:
            return f"no usable tests: {error}"
        return None

    def _job(self, sample: Sample) -> bytes | Score:
        try:
            tests = read_tests(sample.row, self.column)
            text = answer_text(sample, self.format)
            if len(text) > _LONGEST_ANSWER or text.count("\n") > _MOST_LINES:
                return Score.verdict(
                    False, f"the answer is over {_LONGEST_ANSWER:,} characters or {_MOST_LINES:,} lines"
                )
            return write_job(text, tests, read_stubs(sample, tests), self.partial, self.tolerance)
        except (UnusableRow, RecursionError) as error:
            return Score.error(f"no usable tests: {error}")

    def _run(self, job: bytes) -> Score:
        try:
            outcome = self._sandbox.run(job)
        except NoSandbox as error:
            return Score.error(str(error))
        if outcome.unusable:
            return Score.error(f"no usable tests: {printable(outcome.unusable, 600)}")
        if not outcome.failure:
            reason = f"passed all {outcome.total} tests" if outcome.total > 1 else "passed the test"
            return Score.verdict(True, reason, outcome.program)
        share = outcome.passed / outcome.total if self.partial and outcome.passed else 0.0
        reason = (f"passed {outcome.passed} of {outcome.total}; " if share else "") + printable(outcome.failure, 600)
        return Score(share, correct=False, reason=reason, extracted=outcome.program)
