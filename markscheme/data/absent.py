"""Finding a column that a term reads and the data lacks.

Data is refused only if the term also fails for want of the column. An environment may do without
it, and a user's class may mean something else by `columns`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from markscheme.core.description import Description
from markscheme.core.env import Shaper
from markscheme.core.errors import UsageError
from markscheme.core.outline import leaves
from markscheme.core.row import LooseRow, Row, has_column
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.suite import Suite
from markscheme.core.term import Term
from markscheme.data.columns import missing_column


class Absent(NamedTuple):
    term: str
    column: str
    needed: bool
    """Whether the term fails without it."""

    def error(self, place: str, rows: Iterable[Row]) -> UsageError:
        advice = f"The term '{self.term}' reads it; name it with --column {self.column}=COLUMN"
        return missing_column(place, self.column, rows, advice)


def reading_terms(suite: Suite) -> dict[str, Term]:
    """The terms that declare columns."""
    return {name: term for name, term in leaves(suite) if Description(term.env).columns}


def absent_from(rows: Sequence[Row], name: str, term: Term, sample: Sample) -> Absent | None:
    """The first of the term's columns that all these rows lack. `sample` shows if it is needed."""
    absent = _lacking(rows, term)
    return Absent(name, absent[0], _is_needed(absent, term, sample)) if absent else None


def absent_columns(suite: Suite, rows: Sequence[Row]) -> Iterator[Absent]:
    """For each term, a column that none of the rows routed to it has."""
    for name, term in reading_terms(suite).items():
        routed = (row for row in rows if name in dict(leaves(suite, row)))
        first = next(routed, None)
        if first is None or not _lacking([first], term):  # the usual case, which routes no more
            continue
        absent = absent_from([first, *routed], name, term, _stand_in(term, first))
        if absent:
            yield absent


def _lacking(rows: Sequence[Row], term: Term) -> list[str]:
    return [
        names[0]
        for names in Description(term.env).columns
        if not any(has_column(row, spelling) for row in rows for spelling in names)
    ]


def _is_needed(columns: Sequence[str], term: Term, sample: Sample) -> bool:
    without = _score(term, sample)
    if without.status != "error":
        return False
    if Description(term.env).fault(sample.row):
        return True
    # An error with another cause, such as a service that is down, stays the same.
    filled = LooseRow({**sample.row, **dict.fromkeys(columns, "1")})
    return _score(term, replace(sample, row=filled)) != without


def _stand_in(term: Term, row: Row) -> Sample:
    formats = term.env._reply_formats()
    reply = formats[0].write("1") if formats else "<think>So.</think><answer>\\boxed{1}</answer>"
    return Sample(reply, row=row, tokens=16, truncated=False, group=0)


def _score(term: Term, sample: Sample) -> Score:
    if isinstance(term.env, Shaper):
        return term._shape(term.env, [sample], [True])[0]
    return term._run([sample])[0]
