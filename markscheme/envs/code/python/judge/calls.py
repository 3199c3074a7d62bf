"""Tests that are arguments and the result expected for them."""

from functools import cached_property
from typing import Any

from markscheme.envs.code.python.errors import Failed
from markscheme.envs.code.python.judge.compare import same_result
from markscheme.envs.code.python.judge.importing import ImportingJudge
from markscheme.envs.code.python.reasons import one_line, show


class CallsJudge(ImportingJudge):
    """Calls a function, or a method of `Solution`."""

    common_imports = True

    def wanted(self) -> set[str]:
        return {self._name, "Solution"}

    def preludes(self) -> list[str]:
        return []  # its stub is an empty `Solution`, which would hide a plain function

    def begin(self) -> None:
        super().begin()
        self._defined = self.load({})

    def check(self, test: tuple[list[Any], Any]) -> None:
        arguments, expected = test
        call = one_line(f"{self._name}({', '.join(map(show, arguments))})")  # before they change
        actual = self._function()(*arguments)
        accepted = [expected[0], expected] if self._results_are_wrapped else [expected]
        if not any(same_result(value, actual, self.job.tolerance) for value in accepted):
            detail = f"expected {show(accepted[0])}, got {show(actual)}"
            raise Failed(f"wrong answer: {detail}, for {call}")

    def _function(self) -> Any:
        """The method of a new `Solution`, or else the plain function."""
        if "Solution" in self._defined:
            solution = self.endpoint.ask("name", "Solution")()
            method = getattr(solution, self._name, None)
            if method is not None:
                return method
        if self._name not in self._defined:
            raise Failed(f"the program does not define {self._name}")
        return self.endpoint.ask("name", self._name)

    @property
    def _name(self) -> str:
        assert self.job.entry_point  # having one is what makes a row's tests calls
        return self.job.entry_point

    @cached_property
    def _results_are_wrapped(self) -> bool:
        """Much of APPS and TACO puts each result in a list of one."""
        return all(isinstance(expected, list) and len(expected) == 1 for _, expected in self.tests)
