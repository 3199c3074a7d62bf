import random

import pytest

ADD, WRONG = "def add(a, b):\n    return a + b", "def add(a, b):\n    return a * b"
GUARD = "def add(a, b):\n    if not a:\n        return b"
TESTS = ["assert add(2, 3) == 5"]
STUB = 'from math import fsum\n\ndef add(a, b):\n    """Add."""\n'
CHECK = {"test": "def check(candidate):\n    assert candidate(2, 3) == 5", "entry_point": "add"}


def block(code, tag="python"):
    return f"```{tag}\n{code}\n```\n"


@pytest.mark.parametrize(
    "reply",
    [
        f"~~~Python3\n{ADD}\n~~~",
        f"```python\n{ADD}",
        f"Here: ```python\n{ADD}```",
        "```python def add(a, b): return a + b```",
        "`add = lambda a, b: a + b`",
        f"<answer>{block(ADD)}</answer><|im_end|>",
        f"<answer>{ADD}</answer>",
        f"<details>\n{block(ADD)}</details>",
        "> " + block(ADD).replace("\n", "\n> "),
        "Code:\n\n    " + block(ADD).replace("\n", "\n    "),
        f"Here is the code:\n\n{ADD}\n\nIt adds (simply).",
        f"{ADD}\n```\nIt adds.",
        f"{ADD}\nDOC = '''\n{block(WRONG)}'''",
        block(WRONG) + "No, rather:\n" + block(ADD),
        block(ADD) + block(">>> add(1, 2)\n3") + block("pip install x", "bash") + block(WRONG, "text"),
        block(ADD) + block("from solution import add\ndef test():\n    assert add(1, 1) == 2"),
        block(ADD) + "The signature:\n" + block("def add(a, b):"),
        block("import operator") + block("def add(a, b):\n    return go(a, b)") + block("go = operator.add"),
        block("go = {}\ngo[0] = sum") + block("def add(*xs): return go[0](xs)"),
        f"```\npython\n{ADD}\n```",
        f"```python{ADD}\n```",
        f"```{ADD}\n```",
        f"<solution>\n{ADD}\n</solution>",
        f"[BEGIN]\n{ADD}\n[DONE]",
        f"</plan>{block(ADD)}",
        block(ADD, "text"),
        f"```python\n{ADD}\n\nThis adds them.",
        f"```python\n{ADD}\n``\nDone.",
        f"```python\n{WRONG}\nOops, rather:\n{block(ADD)}",
        f"{ADD}\n\nUsage:\n" + block("print(add(1, 2))"),
        f"{block(WRONG)}No, rather:\n\n{ADD}",
        f"Here it is:\n\nUNIT = {{\n'a': 0,\n}}\n{ADD} + UNIT['a']\nThanks!",
        block(f"{GUARD}\n    return a + b") + "The base case:\n" + block(GUARD),
        block(ADD) + "Output:\n" + block("add = 5", ""),
        block(ADD) + block("add = add(1, 2)"),
    ],
)
def test_the_final_solution_is_found(grade, reply):
    score = grade(reply, TESTS)
    assert score.correct, score


@pytest.mark.parametrize("layout", ["{}", "<think>Hm.</think>```python\n{}\n```\nSo:\n```python\nprint(f())\n```"])
@pytest.mark.parametrize("text", ["\n```\nx\n```\n", "```python x = 1```", "\n<code>\n[DONE]\n```"])
def test_a_string_may_hold_a_fence(grade, layout, text):
    assert grade(layout.format(f'def f(): return """{text}"""'), [f"assert f() == {text!r}"]).correct


@pytest.mark.parametrize("tag", ["<think>", "</think>", "<answer>1</answer>"])
def test_a_string_may_hold_a_tag(grade, tag):
    assert grade("<think>Hm.</think>" + block(f"def f(): return {tag!r}"), [f"assert f() == {tag!r}"]).correct


def test_a_usage_example_may_share_the_tests_variables(grade):
    reply = block("class Stack(list): size = 0") + block("s = Stack()\ns.pop()  # raises IndexError")
    assert grade(reply, ["s = Stack()\nassert s.size == 0"]).correct


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (block(ADD) + block(WRONG), "wrong answer"),
        (block(ADD) + block("def add(a, b):\n    return (a"), "syntax error"),
        (f"{block(ADD)}No, rather:\n{WRONG}", "wrong answer"),
        (f"{ADD}\nNo, rather:\n{block(WRONG)}", "wrong answer"),
        (block(WRONG) + block(ADD) + block(WRONG), "wrong answer"),
        (f"{block(ADD)}```python\ndef add(a, b):\n    s = a +", "syntax error"),
        (f"<think>{block(ADD)}", "no code"),
        (f"<think>{block(ADD)}</think>I give up.", "no code"),
        ("", "no code"),
        ("x = " + "(" * 100_000, "syntax error"),
        ("x" * 2_000_000, "the answer is over"),
        (block(ADD) + block("if True:\n    def add(a, b): return a * b"), "wrong answer"),
        (block(ADD) + block("try:\n    import fast\nexcept ImportError:\n    def add(a, b): return 0"), "wrong answer"),
        (block(ADD) + block("from operator import mul as add"), "wrong answer"),
    ],
    ids=range(14),
)
def test_a_draft_earns_nothing(grade, reply, reason):
    assert grade(reply, TESTS).reason.startswith(reason)


@pytest.mark.parametrize(
    "reply",
    [
        block("def solve(n):\n    return n + 1") + block("print(solve(int(input())))") + block("print(solve(1))"),
        block("def main():\n    print(int(input()) + 1)") + block("main()"),
        block("n = int(input())\nprint(n + 1)") + "The key line:\n" + block("print(n)") + block("3", ""),
        block("n = int(input())") + block("n += 1") + block("print(n)"),
        block("print(int(input()) + 1)") + block("# It reads input() once.\nprint(0)"),
        block("print(int(input()) + 1)") + block("sys.stdin = io.StringIO(sample)\nprint(input())"),
        block("print(input())") + "No, rather:\nprint(int(input()) + 1)",
        "Sure:\n[print(int(x) + 1) for x in open(0)]",
    ],
)
def test_the_final_script_is_found(grade, reply):
    assert grade(reply, [{"input": "4", "output": "5"}]).correct


@pytest.mark.parametrize(
    "body",
    [
        "    s = fsum([a, b])\n    return s",
        "s = a + b\n    return s",
        "s = a + b\nreturn s",
        "\treturn a + b",
        "<think>Hm.</think>\n  def add(): return a + b\n  return add()",
        block("    return go(a, b)\n\ndef go(a, b):\n    return a + b"),
        "def add(a, b): return fsum([a, b])",
    ],
)
def test_a_body_continues_the_stub(grade, body):
    assert grade(body, row=CHECK | {"prompt": STUB}).correct
    assert grade(body, row=CHECK, prompt=STUB).correct
    assert grade(body, row=CHECK | {"starter_code": STUB, "prompt": [{"role": "user"}]}, prompt="Do it.").correct
    assert grade(body, row=CHECK | {"prompt": [{"role": "user", "content": f"Finish this:\n\n{STUB}"}]}).correct


@pytest.mark.parametrize(("reply", "correct"), [("x = 1", False), ("    return 0", False), (ADD, True)])
def test_a_function_that_the_prompt_quotes_earns_nothing(grade, reply, correct):
    assert grade(reply, row=CHECK, prompt=f"Make this faster:\n{block(ADD)}").correct is correct


def test_no_reply_gives_an_error(grade):
    pieces = ["```", "python", "\n", "    ", ADD, "</think>", "<answer>", "\0", "\ud800", "\x1b[0m", "> ", "'''", "\\"]
    generator = random.Random(0)
    for _ in range(150):
        reply = "".join(generator.choices(pieces, k=generator.randrange(12)))
        score = grade(reply, row=CHECK | {"prompt": STUB})
        assert score.status == "ok"
        assert score.reason.isprintable()
        assert "ended early" not in score.reason, reply
