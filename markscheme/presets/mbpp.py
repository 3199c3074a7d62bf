"""Mostly Basic Python Problems (Austin et al. 2021), graded in the sandbox, for one GPU."""

import json

from markscheme.config import Sampling, TrainConfig
from markscheme.core.reply import ReplyFormat
from markscheme.core.suite import Suite
from markscheme.core.term import Term
from markscheme.data.read import Row
from markscheme.envs import CodeTests, Tags
from markscheme.presets.preset import WITHOUT_THINKING, Preset

FORMAT = ReplyFormat(reasoning="think", answer=None)


def prepare(row: Row) -> Row:
    """Only the tests name the function, so the prompt shows one.

    The others stay hidden, which defeats a lookup.
    """
    tests = (
        json.loads(row["test_list"])
        if isinstance(row["test_list"], str)
        else list(row["test_list"])
    )
    if not tests:
        raise ValueError("test_list is empty")
    return {
        "prompt": f"{row['text']}\nIt must pass tests such as this one:\n{tests[0]}",
        "tests": tests,
        "test_setup_code": row.get("test_setup_code") or "",
        "solution": row.get("code"),
    }


preset = Preset(
    "mbpp",
    Suite(correct=CodeTests(format=FORMAT), format=Term(Tags(format=FORMAT), weight=0.1)),
    data="google-research-datasets/mbpp:full@train",
    eval_data="google-research-datasets/mbpp:full@test",
    prepare=prepare,
    system_prompt=(
        f"{FORMAT.instruction()} {WITHOUT_THINKING} The answer is one block of Python code."
    ),
    config=TrainConfig(
        model="Qwen/Qwen3-0.6B",
        steps=150,
        prompts_per_step=16,
        group_size=8,
        learning_rate=2e-6,
        warmup_steps=10,
        eval_every=50,
        sampling=Sampling(max_tokens=2048),
        # Qwen3 thinks for longer than that, so thinking is off.
        # Held-out samples are drawn as its card advises.
        trl={"chat_template_kwargs": {"enable_thinking": False}},
        eval_sampling=Sampling(temperature=0.7, top_p=0.8, top_k=20),
    ),
    description="Short Python functions",
    hardware="one 24 GB GPU",
)
