"""Scoring finished groups in another thread, while the device generates the rest."""

import threading
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor

from markscheme.core.env import Env
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.suite import Suite


def is_bundled(env: Env) -> bool:
    """Whether it is ours throughout, and so safe in any thread.

    A user's reward may need signals or a connection.
    """
    parts = [term.env for term in env.terms.values()] if isinstance(env, Suite) else []
    # An environment may hold others, such as a judge's rule.
    parts += [part for part in vars(env).values() if isinstance(part, Env)]
    ours = type(env).__module__.startswith("markscheme.")
    return ours and not hasattr(env, "function") and all(map(is_bundled, parts))


class EarlyScorer:
    """Samples go by their places in the batch."""

    def __init__(self, suite: Suite, thread: ThreadPoolExecutor) -> None:
        self._suite = suite
        self._thread = thread
        self._lock = threading.Lock()
        self._waiting: dict[int, Sample] = {}
        self._taken: list[int] = []
        self._jobs: list[Future[dict[int, Score]]] = []

    def offer(self, group: Mapping[int, Sample]) -> None:
        with self._lock:
            self._waiting.update(group)
        self._jobs.append(self._thread.submit(self._score_waiting))

    def _score_waiting(self) -> dict[int, Score]:
        """All that waits goes into one batch, so that a verifier can use every core."""
        with self._lock:
            batch, self._waiting = self._waiting, {}
            self._taken += batch
        if not batch:
            return {}
        return dict(zip(batch, self._suite.score_batch(list(batch.values())), strict=True))

    def stop(self) -> list[int]:
        """Start on nothing more. Returns the places that `scores` will hold.

        The rest are the caller's to score.
        """
        with self._lock:
            self._waiting = {}
            return self._taken

    def scores(self) -> dict[int, Score]:
        return {place: score for job in self._jobs for place, score in job.result().items()}
