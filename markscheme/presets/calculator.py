"""Sums that a 135M model can't do alone: it learns in minutes on a CPU to call a tool for them."""

import json
import random
import re
from functools import partial

from markscheme.config import Sampling, TrainConfig
from markscheme.core.reply import ReplyFormat
from markscheme.core.suite import Suite
from markscheme.core.term import Term
from markscheme.envs import MathAnswer, ToolUse
from markscheme.presets.preset import Example, Preset

FORMAT = ReplyFormat(reasoning=None, answer="answer")
_SUM = re.compile(r"\s*[0-9]{1,18}(\s*\+\s*[0-9]{1,18})*\s*")  # 12 + 30 + 7


def calculator(expression: str) -> int:
    """Add whole numbers.

    Args:
        expression: The sum.
    """
    if not _SUM.fullmatch(expression):
        raise ValueError("write a sum such as 12 + 30")
    return sum(map(int, expression.split("+")))


def question(numbers: list[int]) -> str:
    return f"Add up {numbers[0]}, {numbers[1]} and {numbers[2]}."


def problem(index: int, *, held_out: bool, seed: int = 0) -> dict[str, str]:
    """Held-out numbers sum to a multiple of 7 and others don't, so none is shared."""
    generator = random.Random(f"{seed} {held_out} {index}")
    while True:
        numbers = generator.sample(range(100, 1000), 3)
        if (sum(numbers) % 7 == 0) == held_out:
            return {"prompt": question(numbers), "answer": str(sum(numbers))}


def problems(count: int, *, held_out: bool, seed: int = 0) -> list[dict[str, str]]:
    return [problem(index, held_out=held_out, seed=seed) for index in range(count)]


def example(numbers: list[int]) -> Example:
    arguments = json.dumps({"expression": " + ".join(map(str, numbers))})
    call = {"type": "function", "function": {"name": "calculator", "arguments": arguments}}
    return question(numbers), [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "name": "calculator", "content": str(sum(numbers))},
        {"role": "assistant", "content": FORMAT.write(str(sum(numbers)))},
    ]


preset = Preset(
    "calculator",
    Suite(
        correct=MathAnswer(format=FORMAT, strict=True, finished=True),
        calls=Term(ToolUse(no_calls=1), weight=0.1),
    ),
    tools=[calculator],
    data=partial(problems, 1000, held_out=False),
    eval_data=partial(problems, 100, held_out=True),
    system_prompt=FORMAT.instruction(),
    # One sum with the tool and one without, so the model has to learn which kind it is asked.
    examples=[example([348, 917, 265]), ("Add up 2 and 3.", FORMAT.write("5"))],
    config=TrainConfig(
        model="HuggingFaceTB/SmolLM2-135M-Instruct",
        steps=12,
        prompts_per_step=4,
        group_size=8,
        learning_rate=1.5e-5,
        warmup_steps=2,
        max_turns=2,
        eval_size=100,
        eval_samples=0,
        sampling=Sampling(max_tokens=72),
    ),
    description="Sums of three numbers, with a tool (generated)",
    hardware="2 CPU cores",
)
