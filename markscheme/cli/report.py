"""`markscheme report`."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from markscheme.core.errors import UsageError
from markscheme.core.text import printable
from markscheme.data.output import atomic_output
from markscheme.diagnose.report.digest import digest
from markscheme.diagnose.report.presentation import page, text
from markscheme.presets.lookup import load_suite


def report(
    run: Path,
    /,
    *,
    output: Annotated[str | None, Parameter(alias="-o", allow_leading_hyphen=True)] = None,
    against: str | None = None,
) -> None:
    """Show what a run is teaching: a summary here, and one HTML page that works offline.

    Args:
        run: A run folder, finished or not, or a file that `score --output` wrote.
        output: The page. By default `report.html` in the run folder, or the file's name with `.html`.
        against: Score every completion again under this suite, and show which verdicts and rankings change.
    """
    run = run.expanduser()
    if not run.exists():
        raise UsageError(f"{run}: no such file or folder")
    if output is None:
        output = str(
            run / "report.html" if run.is_dir() else run.with_name(run.name.removesuffix(".gz")).with_suffix(".html")
        )
    target = Path(output).expanduser()
    if target.suffix in (".jsonl", ".json", ".toml") or (target.exists() and target.samefile(run)):
        raise UsageError(f"the report is a page, so --output takes a name such as report.html, not {output}")
    other = load_suite(against) if against else None
    with atomic_output(output) as file:
        result = digest(run, other)
        file.write(page(result))
    screen = sys.stderr if output in ("-", "/dev/stdout") else sys.stdout
    print(f"{text(result)}\n\nPage: {printable(output)}", file=screen)
