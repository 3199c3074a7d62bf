"""The exceptions that callers are meant to catch."""

from importlib.util import find_spec


class UsageError(ValueError):
    """A file, flag, setting or sample can't be used.

    The message says why, and commands exit with status 2.
    """


class MissingNeed(UsageError):
    """A sample lacks what an environment declares in `needs`."""

    def __init__(self, who: str, need: str) -> None:
        super().__init__(who, need)  # so that it survives pickling
        self.who, self.need = who, need

    def __str__(self) -> str:
        return f"{self.who} needs each sample's `{self.need}`, and this sample has none"


class RunError(RuntimeError):
    """A job that had started could not finish. Commands exit with status 1."""


def require_extra(extra: str, *modules: str) -> None:
    """Name the install command when an optional dependency is absent, without importing it."""
    for module in modules:
        if find_spec(module) is None:
            raise UsageError(
                f"{module} is not installed. It comes with the '{extra}' extra: "
                f"run `pip install '.[{extra}]'` in a checkout of markscheme."
            )
