"""Starting the environments that a job needs, and closing them when it ends."""

from collections.abc import Iterable
from contextlib import ExitStack

from markscheme.core.description import Description
from markscheme.core.errors import RunError
from markscheme.core.outline import leaves
from markscheme.core.row import Row
from markscheme.core.suite import Suite
from markscheme.core.terminal import say


class StartFailed(RunError):
    """An environment's `start` raised."""


class Lifecycle(ExitStack):
    """A context manager that closes, as it ends, each environment that it has started."""

    def __init__(self, suite: Suite) -> None:
        super().__init__()
        self._suite = suite
        # By identity, since one environment may serve several terms.
        envs = [term.env for _, term in leaves(suite, local=True)]
        self._waiting = {id(env) for env in envs if Description(env).starts}

    def start(self, rows: Iterable[Row] | None = None) -> None:
        """Start what these rows are routed to, or everything. Math rows need no sandbox."""
        for row in [None] if rows is None else rows:
            if not self._waiting:
                return
            for name, term in leaves(self._suite, row, local=True):
                if id(term.env) in self._waiting:
                    self._waiting.remove(id(term.env))
                    self._start(name, Description(term.env))

    def _start(self, name: str, env: Description) -> None:
        try:
            env.start()
        except Exception as error:
            raise StartFailed(f"the term '{name}' can't start: {error}") from error
        self.callback(_close, name, env)


def _close(name: str, env: Description) -> None:
    try:
        env.close()
    except Exception as error:  # the work is done, and must not be lost to this
        say(f"Warning: the term '{name}' did not close: {type(error).__name__}: {error}")
