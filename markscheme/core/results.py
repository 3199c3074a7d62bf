"""Whatever a reward gives back, as a `Score` to train on or an error that says why not."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, SupportsFloat

from markscheme.core.awaiting import awaited, settled
from markscheme.core.batch import ROUNDING
from markscheme.core.score import Score

Bounds = tuple[float, float]


def failure(error: BaseException) -> Score:
    """The score of a sample on which a reward raised."""
    return crash(f"raised {type(error).__name__}: {error}")


def crash(reason: str) -> Score:
    """An error that the reward did not report itself, which points to a bug in it."""
    return Score(None, status="error", reason=reason, _crashed=True)


def scores_from(batch: Any, expected: int, bounds: Bounds | None) -> list[Score]:
    """From what `score_batch` or `shape` gave back. Raises if the batch as a whole failed."""
    results = awaited(batch)
    if len(results) != expected:
        raise ValueError(f"got {len(results)} scores for {expected} samples")
    return each_score_from(results, bounds)


def each_score_from(results: Sequence[Any], bounds: Bounds | None) -> list[Score]:
    """From scores, numbers and exceptions, or awaitables of them, which are awaited together."""
    return [score_from(result, bounds) for result in settled(results)]


def score_from(result: Any, bounds: Bounds | None) -> Score:
    """From a score, a number or an exception."""
    if isinstance(result, BaseException):
        return failure(result)
    score = result if isinstance(result, Score) else Score(result)
    try:
        return _checked(score, bounds)
    except Exception as error:  # such as an array in place of a number
        return failure(error)


def _checked(score: Score, bounds: Bounds | None) -> Score:
    value = score.value
    if score.status in ("skipped", "error"):
        return score if value is None else replace(score, value=None)
    if not isinstance(value, (float, int, SupportsFloat)) or not math.isfinite(value):
        return crash(f"returned {value!r}, not a finite number")
    if bounds and not bounds[0] - ROUNDING <= value <= bounds[1] + ROUNDING:
        return crash(f"returned {value!r}, outside its bounds {bounds}")
    if type(value) is float and isinstance(score.correct, bool | None):
        return score
    # NumPy's scalars fail both `is True` and JSON.
    correct = None if score.correct is None else bool(score.correct)
    return replace(score, value=float(value), correct=correct)
