"""The one interface that every reward implements."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence

from markscheme.core.errors import UsageError
from markscheme.core.reply import ReplyFormat
from markscheme.core.row import Row
from markscheme.core.sample import Sample
from markscheme.core.score import Score

Bounds = tuple[float, float]
Columns = Sequence[str | tuple[str, ...]]
NEEDS = ("tokens", "truncated", "group")


class Env(ABC):
    """A reward. Write `score`; declare the attributes that apply."""

    bounds: Bounds | None = None
    """The lowest and the highest value."""
    needs: Collection[str] = ()
    """Which of a sample's `tokens`, `truncated` and `group` must be known."""
    verifier: bool | None = None
    """Whether its scores judge correctness. A suite can't see that from a gated term, which never runs."""

    columns: Columns = ()

    def references(self, row: Row) -> Sequence[str]:
        return ()

    def cheats(self, row: Row) -> Mapping[str, str]:
        return {}

    def _reply_formats(self) -> list[ReplyFormat]:
        return []

    @abstractmethod
    def score(self, sample: Sample) -> Score: ...

    def score_batch(self, samples: Sequence[Sample]) -> list[Score]:
        """One score a sample, in order. Override it to work in parallel."""
        return [self.score(sample) for sample in samples]


class Shaper(Env):
    """A reward that depends on correctness or on the group, so a suite runs it after its verifiers."""

    verifier = False

    @abstractmethod
    def shape(self, samples: Sequence[Sample], correct: Sequence[bool | None]) -> Sequence[Score | float]:
        """Score one group. `correct` holds each sample's verdict, or `None` where there is none."""

    def score(self, sample: Sample) -> Score:
        return self.score_batch([sample])[0]

    def score_batch(self, samples: Sequence[Sample]) -> list[Score]:
        from markscheme.core.suite import Suite  # a suite is itself an Env

        name = type(self).__name__
        return [score.terms[name] for score in Suite(**{name: self}).score_batch(samples)]


def check_needs(env: Env, sample: Sample, name: str | None = None) -> None:
    """Raise if the sample lacks something that the environment declares in `needs`."""
    for need in env.needs:
        if getattr(sample, need) is None:
            raise UsageError(f"{name or type(env).__name__} needs each sample's `{need}`, and this sample has none")
