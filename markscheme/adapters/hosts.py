"""What verl, OpenRLHF and DSPy share: they ask for one sample at a time, and can't abstain."""

import logging
import math
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from markscheme.core.env import Env
from markscheme.core.errors import UsageError
from markscheme.core.outline import leaves
from markscheme.core.reply import ReplyFormat
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.suite import Suite, _highest
from markscheme.core.term import RewardFunction, Term
from markscheme.core.text import printable
from markscheme.data.tokens import load_tokenizer, token_counter
from markscheme.presets.lookup import load_suite
from markscheme.presets.preset import Preset, as_preset

AnySuite = str | Preset | Env | RewardFunction

logger = logging.getLogger("markscheme")
_counting = threading.Lock()  # not an attribute, so that adapters can be pickled
_LACKING = {
    "group": "a prompt's whole group, but {host} scores one sample at a time. Leave the term out",
    "truncated": (
        "to know whether a completion was cut off, which {host} isn't told. "
        "Leave the term out{otherwise}"
    ),
    "tokens": (
        "token counts, which {host} doesn't have. Give the adapter the model's tokenizer{otherwise}"
    ),
}


class Host:
    """A suite as one host can use it.

    Raises UsageError if a term needs more than the host `supplies`.
    """

    def __init__(
        self,
        name: str,
        suite: AnySuite,
        tokenizer: str | None = None,
        *,
        supplies: Collection[str] = (),
        otherwise: str = "",
    ) -> None:
        self.preset = load_suite(suite) if isinstance(suite, str) else as_preset(suite)
        self.suite = self.preset.suite
        known = {*supplies, *(["tokens"] if tokenizer else [])}
        for need, lack in _LACKING.items():
            for path, term in leaves(self.suite):
                if need in term.env.needs and need not in known:
                    advice = lack.format(host=name, otherwise=otherwise and f", or use {otherwise}")
                    raise UsageError(f"the term '{path}' needs {advice}")
        if not isinstance(tokenizer, str | Path | None):
            raise UsageError(
                f"a tokenizer is a model's id or folder, not a {type(tokenizer).__name__}"
            )
        self.tokenizer = str(tokenizer) if tokenizer else None
        self._load_tokenizer()
        self._worst = {path: term._worst() or 0.0 for path, term, _ in _terms(self.suite)}
        self._counts: Counter[str] = Counter()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_count": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._load_tokenizer()

    def _load_tokenizer(self) -> None:
        self._count = token_counter(self.tokenizer) if self.tokenizer else None

    def tokens(self, text: str, *, ended: bool = True) -> int | None:
        """As trainers count them: with the end token, which the text has lost."""
        return (
            self._count([text])[0] + ended if self._count and "tokens" in self.suite.needs else None
        )

    def special_tokens(self) -> set[str]:
        added = load_tokenizer(self.tokenizer).get_added_tokens_decoder() if self.tokenizer else {}
        return {token.content for token in added.values() if token.special}

    def formats(self) -> list[ReplyFormat]:
        """The reply formats that the terms read, the verifiers' first."""
        terms = sorted((term for _, term in leaves(self.suite)), key=lambda term: not term.verifier)
        given = [getattr(term.env, "format", None) for term in terms]
        assumed = [format for term in terms for format in term.env._reply_formats()]
        return [format for format in given + assumed if isinstance(format, ReplyFormat)]

    def tags(self) -> set[str]:
        """Every opening and closing tag that the terms look for."""
        names = {name for format in self.formats() for name in format.tags}
        names.update(name for _, term in leaves(self.suite) for name in term.env._demanded_tags())
        return {f"<{slash}{name}>" for name in names for slash in ("", "/")}

    def score(self, read: Callable[[], Sample]) -> Score:
        """Score the sample that `read` makes.

        Hosts hide exceptions or die of them, so a bad row is an error.
        """
        try:
            sample = read()
        except ValueError as error:
            return Score.error(str(error))
        return self.suite.score(sample)

    def reward(self, score: Score) -> float:
        """The number to train on.

        Call it once a sample, since it counts and logs those that have none.
        """
        with _counting:
            self._note_lows(score)
            self._counts.update(("all", score.status))
            count, total = self._counts[score.status], self._counts["all"]
        if score.value is not None:
            return score.value
        reward = self._lowest() if score.status == "error" else 0.0
        if count.bit_count() == 1:  # the 1st, 2nd, 4th and so on
            logger.warning(
                "markscheme: the suite has %s %d of %d samples in this process, which get %g. "
                "The latest: %s",
                *("failed on" if score.status == "error" else "skipped", count, total, reward),
                printable(score.reason, 300),
            )
        return reward

    def correctness(self, score: Score) -> float:
        """From 0 to 1: the verdict, or else the reward's place between its bounds on this row."""
        if score.value is None or score.correct is not None:
            return float(score.correct is True)
        low, high = (_highest(Term(self.suite), score, side) for side in (0, 1))
        if low is None or high is None or not 0 < high - low < math.inf:
            low, high = 0.0, 1.0
        return min(1.0, max(0.0, round((score.value - low) / (high - low), 9)))

    def logs(self, score: Score) -> dict[str, float]:
        """The same keys for every sample.

        A skipped term counts 0, and on an error every term counts its worst.
        """
        return {
            "error": float(score.status == "error"),
            **dict(self._values(self.suite, score, "")),
        }

    def _values(self, suite: Suite, score: Score, prefix: str) -> Iterator[tuple[str, float]]:
        for name, term in suite.terms.items():
            path = prefix + name
            # The terms of a nested suite that never ran share its fate.
            own = (
                score
                if score.status == "error"
                else score.terms.get(name, Score(None, status=score.status))
            )
            missing = 0.0 if own.status == "skipped" else self._worst[path]
            yield f"terms/{path}", missing if own.value is None else own.value
            if isinstance(term.env, Suite):
                yield from self._values(term.env, own, f"{path}.")

    def _lowest(self) -> float:
        """What no sample can fall below, so that breaking a checker never pays."""
        if self.suite.bounds and math.isfinite(self.suite.bounds[0]):
            return self.suite.bounds[0]
        scales = {path: scale for path, _, scale in _terms(self.suite)}
        return math.fsum(
            min(0.0, scales[path] * self._worst[path]) for path, _ in leaves(self.suite)
        )

    def _note_lows(self, score: Score) -> None:
        """A term without bounds is taken to reach the worst that it has given so far."""
        values = {path: term.value for path, term in score.walk()}
        for path, _, scale in _terms(self.suite):
            value = values.get(path)
            if value is not None and scale * value < scale * self._worst[path]:
                self._worst[path] = value


def _terms(suite: Suite, prefix: str = "", scale: float = 1.0) -> Iterator[tuple[str, Term, float]]:
    """Every term at any depth, with its dotted name and its weight in the total."""
    for name, term in suite.terms.items():
        yield prefix + name, term, scale * term.weight
        if isinstance(term.env, Suite):
            yield from _terms(term.env, f"{prefix}{name}.", scale * term.weight)
