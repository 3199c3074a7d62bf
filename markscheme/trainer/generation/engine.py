"""What the trainer asks of anything that generates."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markscheme.config import Sampling
from markscheme.trainer.prompts import Tokens


class Request(NamedTuple):
    """One completion to draw."""

    prompt: Tokens
    seed: int


class Completion(NamedTuple):
    ids: list[int]
    log_probs: list[float | None] | None = None
    """What vLLM gave each token, to correct for its differences from the trainer's model."""


class Engine(ABC):
    """Every process calls each method, with the same arguments."""

    @abstractmethod
    def generate(
        self, requests: Sequence[Request], size: int, sampling: Sampling
    ) -> Iterator[tuple[int, Completion]]:
        """This process's completions as they finish, each with its place in `requests`.

        Args:
            size: How many requests in a row have the same prompt and consecutive seeds.
        """

    def wake(self) -> None:  # noqa: B027 (an engine on the trainer's own model has nothing to do)
        """Get ready to generate from the latest weights."""

    def rest(self) -> None:  # noqa: B027
        """Make way for an update, which leaves the engine's weights out of date."""
