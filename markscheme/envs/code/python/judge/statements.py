"""Tests that are written as Python."""

import ast
import builtins
import re
import traceback
from typing import Any, NamedTuple

from markscheme.envs.code.python.errors import Unusable
from markscheme.envs.code.python.job import Job
from markscheme.envs.code.python.judge.frameworks import run_case
from markscheme.envs.code.python.judge.importing import ImportingJudge
from markscheme.envs.code.python.judge.prepare import RECORD, RUN_CASE, Script, prepare
from markscheme.envs.code.python.judge.scope import Scope
from markscheme.envs.code.python.proxy.stand_ins import StandInClass
from markscheme.envs.code.python.reasons import describe, one_line, show
from markscheme.envs.code.python.syntax import IMPORTS, MODULE, Snippet, with_body
from markscheme.sandbox.guest.driver import Driver

_NOT_IN_A_NAME = re.compile(r"\W")  # the `(` of `Solution().add`
_USED = re.compile(rf"(?<![\w.])(?:{MODULE}\.)?(\w+)[(.]")  # the `f` of `f(`, `f.x`, `solution.f(`
_DEFINED = re.compile(r"(?:def|class) (\w+)")  # the `check` of `def check(`, at any depth
_ASSIGNED = re.compile(r"^[ \t]*(\w+) *=(?!=)", re.MULTILINE)  # the `xs` of `xs = [1]`


class _Operand(NamedTuple):
    """One side of the latest comparison in an assertion."""

    line: int
    value: Any


class StatementsJudge(ImportingJudge):
    """The statements share one namespace, as the lines of a script would."""

    def __init__(self, job: Job, driver: Driver) -> None:
        super().__init__(job, driver)
        self._text = "\n".join([job.setup, *job.tests])
        sources = {"the set-up": job.setup}
        sources |= {f"test {number}": test for number, test in enumerate(job.tests, 1)}
        self._scripts = {
            name: prepare(source, name, self._text, job.entry_point)
            for name, source in sources.items()
        }
        self._setup, *steps = self._scripts.values()
        self.tests = _grouped(steps)
        self.common_imports = "Solution()" in f"{self._text} {job.entry_point}"
        self._used_program = False
        self._operands: dict[str, _Operand] = {}
        stub = Snippet(with_body(self.stub.text))
        self._scope = Scope(Snippet(self._text), stub, job.entry_point, self._from_program)

    def wanted(self) -> set[str]:
        if self.job.entry_point:
            return {_NOT_IN_A_NAME.split(self.job.entry_point)[0]}
        names = set(_USED.findall(self._text))
        names -= set(_DEFINED.findall(self._text))
        names -= set(_ASSIGNED.findall(self._text))  # a usage example may set the same variables
        return names - vars(builtins).keys() or names

    def preludes(self) -> list[str]:
        statements = Snippet(self._setup.source).statements
        imports = [ast.unparse(node) for node in statements if isinstance(node, IMPORTS)]
        return imports + super().preludes()

    def begin(self) -> None:
        super().begin()
        self._loaded = False
        self.endpoint.expects_stop = "StopIteration" in self._text
        self._scope.reset({RECORD: self._record, RUN_CASE: run_case})
        try:
            exec(self._setup.code, self._scope.globals)
        except Exception as error:
            if not self._loaded:
                raise Unusable(f"the set-up raised {describe(error)}") from error
            assert self.run
            self.run.fail(self.explain(error))
        self._load_once()

    def check(self, test: list[Script]) -> None:
        for step in test:
            self._operands.clear()
            exec(step.code, self._scope.globals)
        if test is self.tests[-1] and not self._used_program:  # as when every test is skipped
            raise Unusable("the tests pass without using the program")

    def is_inert(self) -> bool:
        return self._scope.is_sealed()

    def explain(self, error: BaseException) -> str:
        places = [
            (self._scripts[frame.f_code.co_filename], line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename in self._scripts
        ]
        is_the_programs = self.endpoint.description_of(error) is not None
        if not isinstance(error, AssertionError) or not places or is_the_programs:
            return super().explain(error)

        script, line = places[-1]
        seen = {
            role: show(side.value) for role, side in self._operands.items() if side.line == line
        }
        if "expected" in seen and "got" in seen:
            detail = f"expected {seen['expected']}, got {seen['got']}"
        elif "left" in seen and "right" in seen:
            detail = f"compared {seen['left']} with {seen['right']}"
        else:
            detail = one_line(str(error)) or "false"
        return f"wrong answer: {detail}, in `{script.assertion_at(line)}`"

    def _load_once(self) -> None:
        """Import the program when first needed, so that it can use the set-up's classes so far."""
        if self._loaded:
            return
        classes = {
            name: value
            for name, value in self._scope.globals.items()
            if name in self.source and isinstance(value, type)
        }
        defined = self.load(classes)
        self._loaded = True
        self._scope.yield_to(defined)

    def _from_program(self, name: str) -> Any:
        self._load_once()
        self._used_program = True
        value = self.endpoint.ask("name", name)  # a KeyError becomes the tests' NameError
        # Tests that call `mean(…)` expect a function, and a program gains nothing by making it a
        # class. LeetCode's `Solution` only holds such functions.
        if isinstance(value, StandInClass) and name[0].isupper() and name != "Solution":
            self.endpoint.subjects.append(value)
        return value

    def _record(self, line: int, role: str, value: Any) -> Any:
        self._operands[role] = _Operand(line, value)
        return value


def _grouped(steps: list[Script]) -> list[list[Script]]:
    """A step that checks nothing earns nothing, so it joins the next test, or else the last."""
    tests = []
    waiting = []
    for step in steps:
        waiting.append(step)
        if step.checks:
            tests.append(waiting)
            waiting = []
    if not tests:
        raise Unusable("the tests never assert anything")
    tests[-1] += waiting
    return tests
