"""One-line Python functions: a generated, sandboxed task that a 135M model learns on two cores."""

import random
import zlib
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

from markscheme.config import Sampling, TrainConfig
from markscheme.core.reply import ReplyFormat
from markscheme.core.suite import Suite
from markscheme.data.read import Row
from markscheme.envs import CodeTests
from markscheme.presets.preset import Preset

FORMAT = ReplyFormat(reasoning=None, answer=None)
# What the function returns: in words, as code, and as a function of its argument and the task's
# constant.
Task = tuple[str, str, Callable[[Any, int], object]]
TASKS: list[Task] = [
    ("{k} minus {x}", "{k} - {x}", lambda x, k: k - x),
    ("{x} subtracted from {k}", "{k} - {x}", lambda x, k: k - x),
    ("{k} less than {x}", "{x} - {k}", lambda x, k: x - k),
    ("{k} more than {x}", "{x} + {k}", lambda x, k: x + k),
    ("{x} divided by {k}, rounded down", "{x} // {k}", lambda x, k: x // k),
    ("the larger of {x} and {k}", "max({x}, {k})", max),
    ("the smaller of {x} and {k}", "min({x}, {k})", min),
    ("whether {x} is at most {k}", "{x} <= {k}", lambda x, k: x <= k),
    ("whether {x} is at least {k}", "{x} >= {k}", lambda x, k: x >= k),
    ("whether {x} differs from {k}", "{x} != {k}", lambda x, k: x != k),
    ("whether {x} is divisible by {k}", "{x} % {k} == 0", lambda x, k: x % k == 0),
    ("the sum of the list {x}, minus {k}", "sum({x}) - {k}", lambda x, k: sum(x) - k),
    ("the last {k} items of the list {x}", "{x}[-{k}:]", lambda x, k: x[-k:]),
]


def question(argument: str, returns: str) -> str:
    return f"Write a Python function f({argument}) that returns {returns}."


def program(argument: str, expression: str) -> str:
    return f"def f({argument}):\n    return {expression}"


def problem(task: Task, k: int, x: str, seed: int = 0) -> Row:
    """The task with the constant `k` and the argument's name `x`."""
    words, code, function = task
    generator = random.Random(f"{seed} {words} {k} {x}")
    # The prompt shows none of these, and they fall on both sides of the constant, so only the
    # function passes.
    inputs: list[Any] = [
        k - 1,
        k,
        k + 1,
        3 * k,
        -generator.randint(1, 99),
        *generator.sample(range(41, 999), 3),
    ]
    if "list" in words:
        inputs = [
            generator.sample(range(99), size) for size in (1, k, k + 1, k + generator.randint(2, 9))
        ]
    return {
        "prompt": question(x, words.format(x=x, k=k)),
        "tests": [f"assert f({given}) == {function(given, k)}" for given in inputs],
        "solution": program(x, code.format(x=x, k=k)),
    }


def problems(count: int, *, held_out: bool, seed: int = 0) -> list[Row]:
    """Distinct problems.

    A fifth of the functions are held out, under any wording or argument name.
    """
    choices = [
        (task, k, x)
        for task, k, x in product(TASKS, range(3, 41), "xna")
        if (zlib.crc32(f"{task[1]} {k}".encode()) % 5 == 0) == held_out
    ]
    random.Random(seed).shuffle(choices)
    return [problem(*choice, seed) for choice in choices[:count]]


preset = Preset(
    "one-liners",
    Suite(correct=CodeTests(format=FORMAT)),
    data=partial(problems, 1000, held_out=False),
    eval_data=partial(problems, 100, held_out=True),
    system_prompt="Reply with only the code.",
    examples=[
        (question("x", "x plus 1"), program("x", "x + 1")),
        (question("n", "the larger of n and 0"), program("n", "max(n, 0)")),
    ],
    config=TrainConfig(
        model="HuggingFaceTB/SmolLM2-135M-Instruct",
        steps=40,
        prompts_per_step=4,
        group_size=8,
        learning_rate=3e-5,
        warmup_steps=3,
        sampling=Sampling(max_tokens=24),
    ),
    description="One-line Python functions (generated)",
    hardware="2 CPU cores",
)
