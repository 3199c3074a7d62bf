"""Running pytest's and unittest's tests without their runners, which would catch a failure."""

import itertools
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

_NAME = re.compile(r"\w+")  # the `a` and the `b` of `"a, b"`
_EXCUSING_MARKS = ("skip", "skipif", "xfail")
_EXCUSING_FLAGS = ("__unittest_skip__", "__unittest_expecting_failure__")


def run_case(case: Callable[[], Any]) -> None:
    """Run a test function, or each test of a class, letting the first failure through."""
    module = sys.modules["__main__"]
    _call_hook(vars(module).pop("setup_module", None), module)  # once, before the first test
    if not isinstance(case, type):
        setup = vars(module).get("setup_function")
        teardown = vars(module).get("teardown_function")
        for arguments in _parameters(case):
            _run_test(case, arguments, setup, teardown)
    elif hasattr(case, "debug"):
        _run_unittest_class(case)
    else:
        _run_pytest_class(case)


def _run_unittest_class(case: Any) -> None:
    import unittest

    tests = unittest.defaultTestLoader.loadTestsFromTestCase(case)
    unittest.TestSuite(test for test in tests if not _is_skipped(test)).debug()


def _run_pytest_class(case: type) -> None:
    setup_class = getattr(case, "setup_class", None)
    if setup_class:
        getattr(setup_class, "__func__", setup_class)(case)  # it need not be a class method
    names = [
        name for name in dir(case) if name.startswith("test") and callable(getattr(case, name))
    ]
    for name in names:
        for arguments in _parameters(case, getattr(case, name)):
            instance = case()
            setup = getattr(instance, "setup_method", None)
            teardown = getattr(instance, "teardown_method", None)
            _run_test(getattr(instance, name), arguments, setup, teardown)


def _run_test(
    test: Callable[..., Any], arguments: dict[str, Any], setup: Any, teardown: Any
) -> None:
    _call_hook(setup, test)
    result = test(**arguments)
    if hasattr(result, "__await__"):
        import asyncio

        asyncio.run(result)
    _call_hook(teardown, test)


def _call_hook(hook: Any, subject: Any) -> None:
    """pytest passes the subject only to a hook that takes it."""
    if not hook:
        return
    already_bound = 1 if hasattr(hook, "__self__") else 0
    if hook.__code__.co_argcount > already_bound:
        hook(subject)
    else:
        hook()


def _parameters(*marked: Any) -> Iterator[dict[str, Any]]:
    """The arguments of each call that pytest's marks ask for."""
    marks = [mark for owner in marked for mark in getattr(owner, "pytestmark", ())]
    if _excuses(marks):
        return
    choices = [_rows(*mark.args, **mark.kwargs) for mark in marks if mark.name == "parametrize"]
    for rows in itertools.product(*choices):
        yield {name: value for row in rows for name, value in row.items()}


def _rows(argnames: Any, argvalues: Any, *_: Any, **__: Any) -> list[dict[str, Any]]:
    """The arguments that one `parametrize` offers. The parameters are pytest's own."""
    is_text = isinstance(argnames, str)
    names = _NAME.findall(argnames) if is_text else argnames
    rows = []
    for row in argvalues:
        if hasattr(row, "marks"):  # made by `pytest.param`
            if _excuses(row.marks):
                continue
            values = row.values
        elif is_text and "," not in argnames:
            values = [row]
        else:
            values = row
        rows.append(dict(zip(names, values, strict=True)))
    return rows


def _excuses(marks: Iterable[Any]) -> bool:
    """Whether pytest would let the test fail. A mark's first argument, if any, is its condition."""
    return any(mark.name in _EXCUSING_MARKS and all(mark.args[:1]) for mark in marks)


def _is_skipped(test: Any) -> bool:
    owners = (test, getattr(test, test._testMethodName))
    return any(getattr(owner, flag, False) for owner in owners for flag in _EXCUSING_FLAGS)
