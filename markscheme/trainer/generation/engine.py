"""What the trainer asks of anything that generates."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from typing import Any, NamedTuple

from markscheme.adapters.ranks import gather
from markscheme.config import Sampling
from markscheme.trainer.prompts import Tokens


class Request(NamedTuple):
    """One completion to draw."""

    prompt: Tokens
    seed: int
    max_tokens: int | None = None
    """For a later turn, what is left of the sampling's own."""


class Completion(NamedTuple):
    ids: list[int]
    log_probs: list[float | None] | None = None
    """What vLLM gave each token, to correct for its differences from the trainer's model."""
    mask: list[int] | None = None
    """With tools, 1 for each token that the model wrote and 0 for each that it was given."""


class NextTurns:
    """The rollouts of this process that wait for their tools, and may then need another turn."""

    def __init__(self) -> None:
        self.running: dict[Future[Any], tuple[int, Callable[[Any], Request | None]]] = {}

    def expect(self, place: int, tools: Future[Any], then: Callable[[Any], Request | None]) -> None:
        """`then` turns the tools' results into a request. It runs in the engine's thread."""
        self.running[tools] = place, then

    def ready(self) -> dict[int, Request]:
        """The requests that can be made by now, by place."""
        requests = {}
        for tools in [tools for tools in self.running if tools.done()]:
            place, then = self.running.pop(tools)
            if request := then(tools.result()):
                requests[place] = request
        return requests

    def of_every_process(self) -> list[dict[int, Request]]:
        """Wait for all tools, for engines whose processes keep in step. Empty if none has any."""
        wait(self.running)
        by_rank = gather([dict(sorted(self.ready().items()))])
        return by_rank if any(by_rank) else []


class Engine(ABC):
    """Every process calls each method, with the same arguments."""

    @abstractmethod
    def generate(
        self,
        requests: Sequence[Request],
        size: int,
        sampling: Sampling,
        later: NextTurns | None = None,
    ) -> Iterator[tuple[int, Completion]]:
        """This process's completions as they finish, each with its place in `requests`.

        Args:
            size: How many requests in a row have the same prompt and consecutive seeds.
            later: The caller may add to it after each completion. Its requests are drawn too, and
                come back under the same place in the same process, whose tools hold their state.
        """

    def wake(self) -> None:  # noqa: B027 (an engine on the trainer's own model has nothing to do)
        """Get ready to generate from the latest weights."""

    def rest(self) -> None:  # noqa: B027
        """Make way for an update, which leaves the engine's weights out of date."""
