"""Scoring a batch that is spread over several training processes."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, TypeVar

from markscheme.core.batch import groups_of
from markscheme.core.env import Env
from markscheme.core.sample import Sample
from markscheme.core.score import Score
from markscheme.core.terminal import say

Item = TypeVar("Item")


def _distributed() -> Any:
    module = sys.modules.get("torch.distributed")  # if torch isn't imported, there is one process
    return module if module and module.is_available() and module.is_initialized() else None


def rank_and_world() -> tuple[int, int]:
    distributed = _distributed()
    return (distributed.get_rank(), distributed.get_world_size()) if distributed else (0, 1)


def announce(message: str) -> None:
    """Say it once, however many processes there are."""
    if rank_and_world()[0] == 0:
        with suppress(OSError):  # Ctrl-C also ends a `| tee`, and the run still has to save
            say(message)


def gather(items: Sequence[Item]) -> list[Item]:
    """Every process's items, in the order of their ranks."""
    _, world = rank_and_world()
    parts = [items] * world
    if world > 1:
        _distributed().all_gather_object(parts, items)
    return list(chain.from_iterable(parts))


def from_first(compute: Callable[[], Item]) -> Item:
    """Compute it in the first process, for all.

    On a network file system the others may see its writes late.
    """
    return gather([compute()] if rank_and_world()[0] == 0 else [])[0]


def own_share(items: Sequence[Item]) -> Sequence[Item]:
    rank, world = rank_and_world()
    return items[rank * len(items) // world : (rank + 1) * len(items) // world]


def score_together(suite: Env, samples: Sequence[Sample]) -> list[Score]:
    """Score samples that every process holds.

    Each takes some whole groups, and all get every score.
    """
    places = list(chain.from_iterable(own_share(groups_of(samples))))
    scores = dict(
        gather(
            list(zip(places, suite.score_batch([samples[place] for place in places]), strict=True))
        )
    )
    return [scores[place] for place in range(len(samples))]
