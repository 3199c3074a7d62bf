"""A task for a model with random weights: a coin flip on the text, so most groups have signal."""

import os
import signal
import zlib

from markscheme import Preset, Sampling, Score, Shaper, Suite, Term, TrainConfig
from markscheme.envs import MathAnswer
from markscheme.tools import Python

graded = 0


def coin(sample):
    global graded
    graded += 1
    if graded == int(os.environ.get("TOY_KILL_AT", 0)):
        os.kill(os.getpid(), signal.SIGKILL)
    return Score.verdict(zlib.crc32(sample.completion.encode()) % 2 == 0)


class GroupSize(Shaper):
    needs = ("group",)

    def shape(self, samples, correct):
        return [len(samples)] * len(samples)


preset = Preset(
    "toy",
    Suite(correct=coin, size=Term(GroupSize(), weight=0.3)),
    data=[{"prompt": f"Question {'very ' * number}{number}", "number": number} for number in range(7)],
    eval_data=[{"prompt": f"Held out {number}", "number": -number} for number in range(3)],
    config=TrainConfig(
        steps=5,
        prompts_per_step=3,
        group_size=4,
        micro_batch_size=6,
        learning_rate=1e-3,
        eval_samples=2,
        sampling=Sampling(max_tokens=4),
    ),
)

# Each step has one flat group and one with signal, so that of two processes one has only idle rows.
half_flat = preset.replace(
    suite=Suite(half=lambda sample: sample.row["number"] * zlib.crc32(sample.completion.encode()) % 101),
    data=preset.data[:2],
    config=preset.config.model_copy(update={"steps": 3, "prompts_per_step": 2, "micro_batch_size": 1}),
)


def sometimes_solvable(sample):
    """Two prompts in three are always right or always wrong."""
    kind = sample.row["number"] % 3
    return coin(sample) if kind == 0 else Score.verdict(kind == 1)


def noise(sample):
    return zlib.crc32(sample.completion.encode()) % 101 / 1000


# The noise makes every group's rewards unequal, so only the verdicts tell which to keep.
resampled = preset.replace(
    suite=Suite(correct=sometimes_solvable, noise=noise),
    data=[{"prompt": f"Question {'very ' * (number % 7)}{number}", "number": number} for number in range(60)],
    config=preset.config.model_copy(update={"resample": 2, "steps": 6, "save_every": 2}),
)


# For the `tool_user` models, which know this one question.
with_tools = Preset(
    "with-tools",
    Suite(correct=MathAnswer(strict=True)),
    tools=[Python()],
    data=[{"prompt": "Six times seven?", "answer": "42"}],
    eval_data=[{"prompt": "Six times seven?", "answer": "42"}],
    config=TrainConfig(steps=2, prompts_per_step=2, group_size=8, eval_samples=2, sampling=Sampling(max_tokens=250)),
)
