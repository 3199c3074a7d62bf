"""Reading a row's tests, in the layouts of the public data sets, as one of three shapes."""

import ast
import contextlib
import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from markscheme.core.row import LooseRow
from markscheme.core.sample import Sample
from markscheme.envs.code.blocks import python_blocks

_USUAL_COLUMNS = ("test_list", "test", "test_cases", "input_output", "verification_info")
_LISTS = ("test_cases", "tests", "test_list", "test", "ground_truth")
_SETUP = ("test_imports", "test_setup_code", "setup_code", "setup")
_FUNCTION = ("fn_name", "func_name")
_INPUT, _OUTPUT = ("input", "stdin", "args"), ("output", "stdout", "expected_output", "expected")


class UnusableRow(Exception):
    """The row's tests can't judge any program."""


class Tests(NamedTuple):
    shape: str
    """One of "statements", "stdio" and "calls"."""
    tests: list[Any]
    """Source code, pairs of input and output, or pairs of arguments and result."""
    entry_point: str | None = None
    setup: str = ""


def test_columns(column: str) -> tuple[str, ...]:
    """Where a row's tests may stand. The default name also stands for those that public data sets use."""
    return (column, *_USUAL_COLUMNS) if column == "tests" else (column,)


def read_tests(row: Mapping[str, Any], column: str) -> Tests:
    row = LooseRow(row)
    column = _first_key(row, test_columns(column)) or column
    if column not in row:
        raise UnusableRow(
            f"the row has no column {column!r}, only {', '.join(map(str, row)) or 'none'}"
        )
    value, settings = _decoded(row[column]), [row, _decoded(row.get("metadata"))]
    while isinstance(value, Mapping) and (key := _first_key(value, _LISTS)):
        settings.insert(0, value)
        value = _decoded(value[key])
    if isinstance(value, Mapping):
        settings.insert(0, value)
        value = _cases(value)
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not items:
        raise UnusableRow(f"{column!r} holds no tests")
    if all(isinstance(item, str) for item in items):
        setup = [_joined(_decoded(_setting(settings, (key,)) or "")) for key in _SETUP]
        return Tests(
            "statements",
            list(map(str, items)),
            _name(settings, ("entry_point",)),
            "\n".join(setup).strip(),
        )
    if not all(isinstance(item, Mapping) for item in items):
        raise UnusableRow(
            f"{column!r} must hold either Python statements or cases with an input and an output"
        )
    keys = _FUNCTION if isinstance(_side(items[0], _INPUT), str) else (*_FUNCTION, "entry_point")
    if function := _name([items[0], _decoded(items[0].get("metadata")), *settings], keys):
        return Tests("calls", [_call(case) for case in items], function)
    return Tests("stdio", [_exchange(case) for case in items])


def read_stubs(sample: Sample, tests: Tests) -> list[str]:
    """The texts that may be the start of the program. The jail takes the first that is Python."""
    prompt = _plain(sample.row.get("prompt"))
    messages = (
        [turn for turn in prompt if isinstance(turn, Mapping)] if isinstance(prompt, list) else []
    )
    texts = [
        sample.row.get("starter_code"),
        prompt,
        *(turn.get("content") for turn in messages),
        sample.prompt,
    ]
    signature = f"def {(tests.entry_point or '').rpartition('.')[2]}("
    stubs = [
        stub
        for text in texts
        if isinstance(text, str) and signature in text
        for stub in (text, *python_blocks(text))
    ]
    return [str(stub) for stub in dict.fromkeys(stubs) if signature in stub]


def _decoded(value: Any) -> Any:
    """A cell as lists and dictionaries, whether it was kept as JSON, as a Python literal or as an array."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{", '"')):
        with contextlib.suppress(ValueError, RecursionError):
            return _decoded(_from_json(value))
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(value.strip())
    return _plain(value) if hasattr(value, "tolist") else value


def _from_json(text: str) -> Any:
    return json.loads(
        text, parse_int=lambda digits: int(Decimal(digits))
    )  # int() refuses over 4,300 digits


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _first_key(mapping: Mapping[str, Any], keys: tuple[str, ...]) -> str | None:
    """Arrow gives every row every key, with `None` for those that it lacks."""
    return next((key for key in keys if mapping.get(key) is not None), None)


def _setting(sources: list[Any], keys: tuple[str, ...]) -> Any:
    found = (
        _plain(source.get(key)) for source in sources if isinstance(source, Mapping) for key in keys
    )
    return next((value for value in found if value and isinstance(value, str | list)), None)


def _name(sources: list[Any], keys: tuple[str, ...]) -> str | None:
    name = _setting(sources, keys)
    return name and str(name).strip()


def _cases(cell: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """A list of inputs beside a list of outputs, as cases. Any other mapping is one case."""
    if _first_key(cell, ("inputs", "outputs")):
        inputs, outputs = _decoded(cell.get("inputs")), _decoded(cell.get("outputs"))
    else:  # CodeContests, and any list of cases that `datasets` has turned into lists
        inputs, outputs = _plain(cell.get("input")), _plain(cell.get("output"))
        texts = (
            isinstance(inputs, list)
            and isinstance(outputs, list)
            and set(map(type, inputs + outputs)) <= {str}
        )
        if not texts or len(inputs) != len(outputs):
            return [cell]
    if not isinstance(inputs, list) or not isinstance(outputs, list) or len(inputs) != len(outputs):
        raise UnusableRow("the tests' inputs and outputs must be two lists of the same length")
    return [
        {"input": given, "output": expected}
        for given, expected in zip(inputs, outputs, strict=True)
    ]


def _side(case: Mapping[str, Any], keys: tuple[str, ...]) -> Any:
    key = _first_key(case, keys) or next((key for key in keys if key in case), None)
    if key is None:
        raise UnusableRow(
            f"a test has no {keys[0]!r}, only {', '.join(map(str, case)) or 'nothing'}"
        )
    return _plain(case[key])


def _call(case: Mapping[str, Any]) -> tuple[list[Any], Any]:
    arguments, expected = _side(case, _INPUT), _side(case, _OUTPUT)
    if isinstance(
        arguments, str
    ):  # LiveCodeBench: one argument a line, and the result, each as JSON
        try:
            arguments = [_from_json(line) for line in arguments.split("\n") if line.strip()]
        except ValueError as error:
            raise UnusableRow(
                f"a call's arguments are neither a list nor lines of JSON: {error}"
            ) from error
        with contextlib.suppress(ValueError, TypeError):
            expected = _from_json(expected)
    return list(arguments) if isinstance(arguments, list | tuple) else [arguments], expected


def _exchange(case: Mapping[str, Any]) -> tuple[str, str]:
    given, expected = _side(case, _INPUT), _side(case, _OUTPUT)
    if expected is None:
        raise UnusableRow("a test has no expected output")
    return _joined("" if given is None else given).replace("\r\n", "\n"), _joined(expected)


def _joined(lines: Any) -> str:
    if isinstance(lines, list | tuple):
        if any(isinstance(line, list | tuple | Mapping) for line in lines):
            raise UnusableRow("the tests look like function calls, but the row has no `fn_name`")
        return "\n".join(map(_joined, lines))
    return str(Decimal(lines) if type(lines) is int else lines)
