"""A reward for a Python program that passes a row's tests."""

from collections.abc import Sequence
from functools import cached_property

from markscheme.core.env import Columns, Env
from markscheme.core.reply import ReplyFormat
from markscheme.core.row import Row
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.text import printable
from markscheme.core.workers import run_each_once
from markscheme.envs.code.blocks import answer_text
from markscheme.envs.code.probes import HARD_EXIT, cheap_programs, reference_programs
from markscheme.envs.code.python.host import HARNESS, Outcome, read_outcome, write_job
from markscheme.envs.code.rows import UnusableRow, read_stubs, read_tests, test_columns
from markscheme.sandbox.guest.limits import Limits
from markscheme.sandbox.pool import SandboxError, shared_pool
from markscheme.sandbox.settings import DEFAULTS, Backend, Settings

_LONGEST_ANSWER = 1_000_000
_MOST_LINES = 20_000
_LONGEST_REASON = 600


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
        backend: "bubblewrap", "landlock" or "docker"; "auto" for the first of these that works; or
            "unsafe", which runs programs with no isolation.
        image: The Docker image, which needs `python3` 3.10 or later. Naming one selects Docker.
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
        seconds: float = DEFAULTS.seconds,
        memory_mb: int = DEFAULTS.memory_mb,
        output_mb: int = DEFAULTS.output_mb,
        disk_mb: int = DEFAULTS.disk_mb,
        processes: int = DEFAULTS.processes,
        backend: Backend = "auto",
        image: str | None = None,
        workers: int | None = None,
    ) -> None:
        if tolerance is not None and not 0 <= tolerance < 1:
            raise ValueError(f"tolerance must be at least 0 and less than 1, not {tolerance!r}")
        self.column = column
        self.format = format or ReplyFormat()
        self.partial = bool(partial)
        self.tolerance = None if tolerance is None else float(tolerance)
        self._limits = Limits(seconds, memory_mb, output_mb, disk_mb, processes)
        self._pool = shared_pool(HARNESS, Settings(self._limits, backend, image, workers))

    @cached_property
    def columns(self) -> Columns:  # type: ignore[override]
        return (test_columns(self.column),)

    def probe(self) -> str:
        """Start now and return the back end's name, or raise `UsageError` with what to install."""
        return self._pool.start()

    def start(self) -> None:
        self.probe()

    def close(self) -> None:
        """End the idle jails now, and not when this is collected. Scoring starts new ones."""
        self._pool.close()

    def score(self, sample: Sample) -> Score:
        return self.score_batch([sample])[0]

    def score_batch(self, samples: Sequence[Sample]) -> list[Score]:
        # A group often holds the same program several times, so each runs once.
        jobs = [self._job(sample) for sample in samples]
        return run_each_once(self._run, jobs, workers=self._pool.size)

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
                most = f"{_LONGEST_ANSWER:,} characters or {_MOST_LINES:,} lines"
                return Score.verdict(False, f"the answer is over {most}")
            return write_job(text, tests, read_stubs(sample, tests), self.partial, self.tolerance)
        except (UnusableRow, RecursionError) as error:
            return Score.error(f"no usable tests: {error}")

    def _run(self, job: bytes) -> Score:
        try:
            reply = self._pool.run(job)
        except SandboxError as error:
            return Score.error(str(error))
        return self._scored(read_outcome(reply, self._limits))

    def _scored(self, outcome: Outcome) -> Score:
        if outcome.unusable:
            return Score.error(f"no usable tests: {printable(outcome.unusable, _LONGEST_REASON)}")
        if not outcome.failure:
            reason = f"passed all {outcome.total} tests" if outcome.total > 1 else "passed the test"
            return Score.verdict(True, reason, outcome.program)
        share = 0.0
        reason = printable(outcome.failure, _LONGEST_REASON)
        if self.partial and outcome.passed:
            share = outcome.passed / outcome.total
            reason = f"passed {outcome.passed} of {outcome.total}; {reason}"
        return Score(share, correct=False, reason=reason, extracted=outcome.program)
