"""A copy of a suite that times its terms, and leaves some out."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from markscheme.core.env import Shaper
from markscheme.core.outline import leaves
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.suite import Suite, nested_suite
from markscheme.core.term import Term


class TimedTerm(Term):
    seconds = 0.0
    samples = 0

    def _run(self, samples: Sequence[Sample]) -> list[Score]:
        with self._timing(len(samples)):
            return super()._run(samples)

    def _shape(
        self, shaper: Shaper, group: Sequence[Sample], correct: Sequence[bool | None]
    ) -> list[Score]:
        with self._timing(len(group)):
            return super()._shape(shaper, group, correct)

    @contextmanager
    def _timing(self, count: int) -> Iterator[None]:
        # Read first, since a batch that fails calls `_run` again for each of its samples.
        seconds, samples = self.seconds, self.samples
        started = time.perf_counter()
        yield
        self.seconds = seconds + time.perf_counter() - started
        self.samples = samples + count


def timed_copy(suite: Suite, without: Collection[str] = (), prefix: str = "") -> Suite | None:
    """The suite less the named leaves, or `None` if nothing is left."""
    terms: dict[str, Term] = {}
    for name, term in suite.terms.items():
        inner = nested_suite(term)
        env = term.env if inner is None else timed_copy(inner, without, f"{prefix}{name}.")
        if env is not None and prefix + name not in without:
            terms[name] = TimedTerm(
                env,
                weight=term.weight,
                requires=term.requires,
                when=term.when,
                bounds=None if term.bounds == term.env.bounds else term.bounds,
                verifier=term.verifier,
            )
    for term in terms.values():
        if term.requires not in terms:  # a gate that is left out stands open
            term.requires = None
    return suite._with_terms(terms) if terms else None


def milliseconds(suite: Suite) -> dict[str, float]:
    """Each leaf's time for one sample so far, in a suite from `timed_copy`."""
    return {
        name: 1000 * term.seconds / term.samples
        for name, term in leaves(suite)
        if isinstance(term, TimedTerm) and term.samples
    }
