"""The progress bar of `score`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from markscheme.data.files import estimate_rows


@contextmanager
def progress_bar(files: Sequence[str]) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each sample.

    The bar is on stderr, and only if that is a terminal.
    """
    console = Console(stderr=True)
    if not files or not console.is_terminal:
        yield lambda: None
        return
    sizes = [estimate_rows(file) for file in files]
    total = None if None in sizes else sum(filter(None, sizes))
    columns = (
        BarColumn(),
        TextColumn("{task.completed:,.0f} scored"),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
    )
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        progress.add_task("", total=total)
        task = progress.tasks[0]

        def advance() -> None:
            if task.completed == task.total:  # the rows hold several samples each
                task.total = task.finished_time = None
            progress.advance(task.id)

        yield advance
