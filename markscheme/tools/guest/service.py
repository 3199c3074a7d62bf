"""The driver's process: it brings an interpreter up to date with a rollout's cells.

Each job lists all the cells so far. Usually this jail's interpreter has run all but the last. If it
has not, because it was killed or served another rollout meanwhile, a new one runs them all.
"""

import marshal
from dataclasses import dataclass
from typing import Any, NamedTuple

from markscheme.core.text import clip
from markscheme.sandbox.guest.driver import Driver
from markscheme.sandbox.guest.process import Process, TooMuchOutput
from markscheme.sandbox.guest.protocol import Service
from markscheme.tools.guest import interpreter


class Job(NamedTuple):
    session: str | None
    """Whose cells these are. With `None`, the interpreter ends with the job."""
    cells: list[str]
    most_characters: int


class Outcome(NamedTuple):
    """What came of a job's last cell."""

    output: str
    raised: bool = False
    ending: str | None = None
    """Why the interpreter is gone, if it is."""
    caught_up: bool = True
    """False if it was an earlier cell that ended the interpreter, when it ran again."""


@dataclass
class _Kept:
    process: Process
    session: str | None
    cells_run: int = 0


_kept: _Kept | None = None


def _handle(fields: dict[str, Any], driver: Driver) -> bool:
    global _kept
    job = Job(**fields)
    if _kept and (_kept.session, _kept.cells_run) != (job.session, len(job.cells) - 1):
        _kept.process.stop()
        _kept = None
    outcome = Outcome("")
    if job.cells:
        _kept = _kept or _Kept(Process(driver, b""), job.session)
        outcome = _run_new_cells(_kept, job, driver)
        if outcome.ending or job.session is None:
            _kept.process.stop()
            _kept = None
    driver.report(**outcome._asdict())
    return True


def _run_new_cells(kept: _Kept, job: Job, driver: Driver) -> Outcome:
    *earlier, last = job.cells[kept.cells_run :]
    for cell in earlier:
        ending = _run_cell(kept.process, cell, driver).ending
        if ending:
            return Outcome("", ending=ending, caught_up=False)
    outcome = _run_cell(kept.process, last, driver)
    kept.cells_run = len(job.cells)
    return outcome._replace(output=clip(outcome.output, job.most_characters, keep="both"))


def _run_cell(process: Process, cell: str, driver: Driver) -> Outcome:
    for buffer in (process.stdout, process.stderr, process.inbox):
        buffer.clear()
    process.printed = 0
    driver.restart_clock()
    process.send(marshal.dumps(cell))
    ending = None
    try:
        if process.read_until(lambda: bool(process.inbox)):
            process.read_waiting()
        else:
            ending = _why_it_ended(process, driver)
    except TooMuchOutput:
        ending = driver.limits.exceeded("output")
    output = process.stdout.decode(errors="replace").rstrip()
    return Outcome(output, raised=process.inbox != interpreter.RAN, ending=ending)


def _why_it_ended(process: Process, driver: Driver) -> str:
    status, limit, _ = process.wait()
    return driver.limits.exceeded(limit) if limit else f"Python exited with status {status}"


SERVICE = Service(
    interpreter.warm_up, _handle, interpreter.main, limit_driver=False, keeps_program=True
)
