"""Preparing tests written as Python, so that every check runs and a failed one explains itself."""

import ast
import importlib.util
import re
import sys
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple

from markscheme.envs.code.python.errors import Unusable
from markscheme.envs.code.python.reasons import one_line
from markscheme.envs.code.python.syntax import DEFINITIONS, FUNCTIONS, IMPORTS, MODULE, UNPARSEABLE

# Functions that prepared tests expect among their builtins.
RECORD = "__record__"
RUN_CASE = "__run_case__"

_RUNNER = re.compile(r"(?:unittest|pytest)\.main\b")  # `unittest.main`
_IMPORTS_MAIN = re.compile(r"from unittest import .*\bmain\b")  # `from unittest import main`
_CHECKING = re.compile(r"assert|\b(?:raises?|exit|fail)\b")  # `assertEqual`, `raises`, `fail`
_NOT_A_CALL = re.compile(r"#.*|\"+[^\"]*\"|'+[^']*'|\bdef .*")  # `# f()`, `"f()"`, `def f():`
_CALLED = re.compile(r"(\w+)\(")  # the `f` of `f(1)`
_SKIP_MARK = re.compile(r"[\w.]*\bskip\b")  # `pytest.mark.skip`, but not `skipif`
_WORD = re.compile(r"\w+")  # the `a` and the `b` of `"a, b"`


class Script(NamedTuple):
    """One of a row's strings of test code."""

    source: str
    code: CodeType
    checks: bool
    """False for a step that only prepares, such as an import."""

    def assertion_at(self, line: int) -> str:
        """The statement on this line, as its author wrote it."""
        for node in ast.walk(ast.parse(self.source)):  # afresh, since `prepare` rewrote its tree
            if not isinstance(node, ast.Assert | ast.Expr):
                continue
            if node.lineno <= line <= (node.end_lineno or line):
                written = ast.get_source_segment(self.source, node) or ""
                return one_line(" ".join(part.strip() for part in written.split("\n")))
        return ""


def prepare(source: str, name: str, everything: str, entry_point: str | None) -> Script:
    """Compile one test. `everything` is all the row's tests, which shows what is never called."""
    try:
        tree = ast.parse(source, name)
        statements = [statement for node in tree.body for statement in _outside_main_block(node)]
        tree.body = [_as_assertion(statement) for statement in statements]
        _require_imports(tree.body)
        for call in list(_missing_calls(tree.body, everything, entry_point)):
            tree.body += ast.parse(call).body
        _rewrite(tree.body, source)
        code = compile(tree, name, "exec", dont_inherit=True)
    except UNPARSEABLE as error:
        raise Unusable(f"{name} is not valid Python: {error}") from error
    return Script(source, code, any(_checks(statement, everything) for statement in tree.body))


def _outside_main_block(statement: ast.stmt) -> list[ast.stmt]:
    """Tests run as `__main__`, so what is under `if __name__ == "__main__"` is at the top level."""
    match statement:
        case ast.If(test=ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return statement.body
    return [statement]


def _as_assertion(statement: ast.stmt) -> ast.stmt:
    """A bare `f(1) == 2` can only be meant as one, and so can `sys.exit(failures)`."""
    match statement:
        case ast.Expr(ast.Compare() as test):
            return ast.copy_location(ast.Assert(test, None), statement)
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("sys"), "exit") | ast.Name("exit"), given)):
            status = ", ".join(map(ast.unparse, given))
            says_nothing = status in ("", "0") or _RUNNER.search(status)
            replacement = ast.parse("pass" if says_nothing else f"assert not ({status})").body[0]
            return ast.increment_lineno(replacement, statement.lineno - 1)
    return statement


def _require_imports(statements: list[ast.stmt]) -> None:
    """A library that the tests can't import would otherwise fail every program."""
    modules = []
    for node in statements:
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules.append(node.module or "")
    for module in modules:
        name, _, _ = module.partition(".")
        if name != MODULE and name not in sys.modules and not importlib.util.find_spec(name):
            raise Unusable(f"the tests import {name}, which is not installed in the sandbox")


def _missing_calls(
    statements: list[ast.stmt], everything: str, entry_point: str | None
) -> Iterator[str]:
    """HumanEval, pytest and unittest all define tests and leave the calling to their runner."""
    classes = [node for node in statements if isinstance(node, ast.ClassDef)]
    bases = {node.name: set(map(ast.unparse, node.bases)) for node in classes}
    with_tests: set[str] = set()  # the classes that have test methods, or inherit some
    for node in statements:
        if not isinstance(node, DEFINITIONS) or _is_marked_skip(node):
            continue
        if isinstance(node, ast.ClassDef):
            methods = _test_methods(node)
            if methods or with_tests & bases[node.name]:
                with_tests.add(node.name)
                if _is_suite(node, bases):
                    for method in methods:
                        _refuse_fixtures(method, owner=node)
                    yield f"{RUN_CASE}({node.name})"
        elif not _is_called(node.name, everything):
            yield from _calls_for(node, entry_point)


def _calls_for(
    function: ast.FunctionDef | ast.AsyncFunctionDef, entry_point: str | None
) -> list[str]:
    """The call that runs a function, if it is a test."""
    parameters = function.args.args
    if function.name == "check" and len(parameters) == 1:
        if not entry_point:
            raise Unusable(
                "the tests define check(), and the row has no `entry_point` to call it with"
            )
        return [f"check({entry_point})"]
    if function.name.startswith("test") or (function.name == "check" and not parameters):
        _refuse_fixtures(function, owner=None)
        return [f"{RUN_CASE}({function.name})"]
    return []


def _test_methods(node: ast.ClassDef) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    methods = [item for item in node.body if isinstance(item, FUNCTIONS)]
    tests = [method for method in methods if method.name.startswith(("test", "runTest"))]
    return [test for test in tests if not _is_marked_skip(test)]


def _is_suite(node: ast.ClassDef, bases: dict[str, set[str]]) -> bool:
    """A mixin or a helper may have a `test` method too."""
    if node.bases:
        return True
    bases_of_children = [names for names in bases.values() if node.name in names]
    if node.name.startswith("Test"):
        return all(len(names) == 1 for names in bases_of_children)
    return "Test" in node.name and not bases_of_children


def _is_marked_skip(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> bool:
    return any(_SKIP_MARK.match(ast.unparse(mark)) for mark in node.decorator_list)


def _refuse_fixtures(
    test: ast.FunctionDef | ast.AsyncFunctionDef, owner: ast.ClassDef | None
) -> None:
    """A parameter that no default and no decorator fills can only be a pytest fixture."""
    decorators = test.decorator_list + (owner.decorator_list if owner else [])
    marks = " ".join(map(ast.unparse, decorators))
    if "patch" in marks:  # which passes arguments of its own
        return
    first = 1 if owner else 0  # after `self`
    required = len(test.args.args) - len(test.args.defaults)
    for parameter in test.args.args[first:required]:
        if parameter.arg not in _WORD.findall(marks):
            raise Unusable(
                f"{test.name}() needs the pytest fixture {parameter.arg}, "
                "and fixtures are not supported"
            )


def _is_called(name: str, everything: str) -> bool:
    lines = (line for line in everything.split("\n") if f"{name}(" in line)
    return any(name in _CALLED.findall(_NOT_A_CALL.sub("", line)) for line in lines)


def _checks(statement: ast.stmt, everything: str) -> bool:
    """Whether running it may check something."""
    if isinstance(statement, (*DEFINITIONS, *IMPORTS, ast.Pass)):
        return False
    for node in ast.walk(statement):
        if isinstance(node, ast.Assert | ast.Raise):
            return True
        if isinstance(node, ast.Call):
            name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
            # One of the tests' own functions may check anything. Others go by their names.
            is_their_own = name == RUN_CASE or f"def {name}(" in everything
            if _CHECKING.search(everything if is_their_own else name):
                return True
    return False


def _rewrite(statements: list[ast.stmt], source: str) -> None:
    """In place and at every depth: record what assertions compare, and drop what would do harm."""
    for index, node in enumerate(statements):
        if isinstance(node, ast.Assert):
            if isinstance(node.test, ast.Tuple) and node.test.elts:
                node.test = node.test.elts[0]  # `assert (check, "why")` could never fail
            if isinstance(node.test, ast.Compare) and len(node.test.ops) == 1:
                _record_operands(node.test, node.lineno)
        elif _imports_whole_program(node) or _starts_runner(node, source):
            statements[index] = ast.copy_location(ast.Pass(), node)
        else:
            for part in (node, *getattr(node, "handlers", ())):
                for block in ("body", "orelse", "finalbody"):
                    _rewrite(getattr(part, block, []), source)


def _imports_whole_program(node: ast.stmt) -> bool:
    """`from solution import *` would let the program replace builtins."""
    return isinstance(node, ast.ImportFrom) and node.module == MODULE and node.names[0].name == "*"


def _starts_runner(node: ast.stmt, source: str) -> bool:
    """A runner's `main` would hide its result, or exit early."""
    if not isinstance(node, ast.Expr) or "main" not in source:
        return False
    prefix = "unittest." if _IMPORTS_MAIN.search(source) else ""
    return bool(_RUNNER.search(prefix + ast.unparse(node)))


def _record_operands(comparison: ast.Compare, line: int) -> None:
    """Turn `a == b` into `__record__(line, "got", a) == __record__(line, "expected", b)`."""

    def recorded(role: str, operand: ast.expr) -> ast.expr:
        at: dict[str, Any] = {"lineno": operand.lineno, "col_offset": 0}
        arguments = [ast.Constant(line, **at), ast.Constant(role, **at), operand]
        return ast.Call(ast.Name(RECORD, ast.Load(), **at), arguments, [], **at)

    left_role, right_role = _roles(comparison)
    comparison.left = recorded(left_role, comparison.left)
    comparison.comparators = [recorded(right_role, comparison.comparators[0])]


def _roles(comparison: ast.Compare) -> tuple[str, str]:
    """What a reason calls each side. The expected value is on the right, except in `5 == f()`."""
    if not isinstance(comparison.ops[0], ast.Eq | ast.Is):
        return "left", "right"
    may_be_result = isinstance(comparison.left, ast.Call | ast.Name | ast.Attribute | ast.Subscript)
    if isinstance(comparison.comparators[0], ast.Call) and not may_be_result:
        return "expected", "got"
    return "got", "expected"
