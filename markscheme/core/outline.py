"""Looking inside a suite: its innermost terms, and which of them a row is routed to."""

from collections.abc import Iterator

from markscheme.core.description import Description
from markscheme.core.row import Row
from markscheme.core.suite import Suite, nested_suite
from markscheme.core.term import Term


def leaves(
    suite: Suite, row: Row | None = None, *, local: bool = False
) -> Iterator[tuple[str, Term]]:
    """The terms that are not suites, under their dotted names.

    Args:
        row: Only the terms that this row is routed to.
        local: Only those that run on this machine.
    """
    if local and not suite._runs_here:
        return
    for name, term in suite.terms.items():
        if row is not None and not _applies(term, suite, row):
            continue
        inner = nested_suite(term)
        if inner is None:
            yield name, term
        else:
            for inner_name, inner_term in leaves(inner, row, local=local):
                yield f"{name}.{inner_name}", inner_term


def is_costly(suite: Suite) -> bool:
    """Whether any term says that its scores cost money or a model's time."""
    return any(Description(term.env).costly for _, term in leaves(suite))


def _applies(term: Term, suite: Suite, row: Row) -> bool:
    try:
        routed = term.when is None or bool(term.when(row))
    except Exception:  # scoring reports it
        return True
    return routed and (term.requires is None or _applies(suite.terms[term.requires], suite, row))
