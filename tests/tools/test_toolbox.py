import json

import pytest

from markscheme import Preset, RunError, UsageError
from markscheme.core.messages import Call
from markscheme.envs import MathAnswer
from markscheme.tools import Python
from markscheme.tools.toolbox import MOST_CALLS_A_TURN, Toolbox


def divide(a: float, b: float = 1) -> float:
    return a / b


async def shout(text: str) -> str:
    return text.upper()


def search(query: str) -> str:
    raise RunError("the index is down")


class Counter:
    def reset(self, start, **row):
        self.count = start

    def bump(self) -> int:
        self.count += 1
        return self.count


@pytest.mark.parametrize(
    ("name", "arguments", "content", "fault"),
    [
        ("divide", {"a": 6, "b": "4"}, "1.5", None),
        ("shout", {"text": "a"}, "A", None),
        ("python", {"code": "6 * 7"}, "42", None),
        ("divide", {"a": 1, "b": 0}, "ZeroDivisionError", "tool"),
        ("python", {"code": "1 / 0"}, "ZeroDivisionError", "tool"),
        ("divide", {}, "missing a required argument: 'a'", "call"),
        ("divide", {"a": 1, "c": 2}, "unexpected keyword argument 'c'", "call"),
        ("divide", {"a": "six"}, "the argument 'a' is wrong", "call"),
        ("divide", [1], "not a JSON object", "call"),
        ("reset", {}, "no tool 'reset'; the tools are: divide, shout, search, python", "call"),
        ("", {}, "could not be read", "call"),
        ("search", {"query": "x"}, "the index is down", "host"),
    ],
)
def test_each_call_gets_a_message(name, arguments, content, fault):
    [message] = Toolbox([divide, shout, search, Python()], {}).answer([Call(name, json.dumps(arguments))])
    assert (message["role"], message.get("fault")) == ("tool", fault)
    assert content in message["content"]


def test_a_tool_with_a_state_is_copied_and_reset_for_each_rollout():
    tools = [Counter()]
    for start in (0, 10):
        messages = Toolbox(tools, {"start": start}).answer([Call("bump", "{}")] * (MOST_CALLS_A_TURN + 1))
        assert [message["content"] for message in messages[:2]] == [str(start + 1), str(start + 2)]
        assert messages[-1]["fault"] == "call"
    assert Toolbox(tools, {}).answer([Call("bump", "{}")])[0]["fault"] == "host"


@pytest.mark.parametrize(
    ("tools", "message"),
    [
        ([Python], "pass an instance"),
        (Python(), "tools is a list"),
        ([Python().python], "pass its object"),
        ([type("Game", (), {"reset": lambda self: None})()], "as ..row"),
        (divide, "tools is a list"),
        (["python"], "a typed function"),
        ([lambda x: x], "a typed function"),
        ([divide, divide], "two tools are named"),
    ],
)
def test_what_is_no_list_of_tools_is_refused(tools, message):
    with pytest.raises(UsageError, match=message):
        Preset("task", MathAnswer(), tools=tools)
