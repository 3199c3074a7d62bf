"""The largest of four numbers: a generated task that a 135M model learns in minutes on a CPU."""

import random
from functools import partial

from markscheme.config import Sampling, TrainConfig
from markscheme.core.reply import ReplyFormat
from markscheme.core.suite import Suite
from markscheme.core.term import Term
from markscheme.envs import MathAnswer, Tags
from markscheme.presets.preset import Preset

FORMAT = ReplyFormat(reasoning=None, answer="answer")


def question(numbers: list[int]) -> str:
    return f"What is the largest of {', '.join(map(str, numbers))}?"


def problem(index: int, *, held_out: bool, seed: int = 0) -> dict[str, str]:
    """Depends on its arguments alone.

    Held-out numbers sum to a multiple of 5 and others don't, so none is shared.
    """
    generator = random.Random(f"{seed} {held_out} {index}")
    while True:
        numbers = generator.sample(range(10, 100), 4)
        if (sum(numbers) % 5 == 0) == held_out:
            return {"prompt": question(numbers), "answer": str(max(numbers))}


def problems(count: int, *, held_out: bool, seed: int = 0) -> list[dict[str, str]]:
    return [problem(index, held_out=held_out, seed=seed) for index in range(count)]


preset = Preset(
    "arithmetic",
    Suite(
        correct=MathAnswer(format=FORMAT, strict=True, finished=True),
        format=Term(Tags(format=FORMAT), weight=0.1),
    ),
    data=partial(problems, 1000, held_out=False),
    eval_data=partial(problems, 100, held_out=True),
    system_prompt=FORMAT.instruction(),
    examples=[
        (question([23, 71, 45, 18]), FORMAT.write("71")),
        (question([52, 36, 89, 64]), FORMAT.write("89")),
    ],
    config=TrainConfig(
        model="HuggingFaceTB/SmolLM2-135M-Instruct",
        steps=30,
        prompts_per_step=4,
        group_size=8,
        learning_rate=1.5e-5,  # at 3e-5 a run can settle on "always the last number"
        warmup_steps=3,
        sampling=Sampling(max_tokens=14),
    ),
    description="The largest of four numbers (generated)",
    hardware="2 CPU cores",
)
