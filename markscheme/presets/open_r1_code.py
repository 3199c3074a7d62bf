"""Contest programs on standard input and output, from Open R1's verifiable coding problems."""

from markscheme.config import Sampling, TrainConfig
from markscheme.core.reply import ReplyFormat
from markscheme.core.suite import Suite
from markscheme.core.term import Term
from markscheme.data.read import Row
from markscheme.envs import CodeTests, Overlong
from markscheme.presets.preset import WITHOUT_THINKING, Preset

FORMAT = ReplyFormat(reasoning="think", answer=None)
MAX_TOKENS = 8192


def prepare(row: Row) -> Row:
    """The set's editions name the question differently.

    Its solutions stand in a code fence, and some are missing.
    """
    solution = (row.get("gold_standard_solution") or "").strip()
    return {
        "prompt": row.get("problem") or row["problem_statement"],
        "tests": row["verification_info"],
        "solution": solution.removeprefix("```python").removesuffix("```").strip("\n") or None,
    }


preset = Preset(
    "open-r1-code",
    Suite(
        # Contests accept a real number within a small error, and the tests hold one rounding of it.
        correct=CodeTests(format=FORMAT, tolerance=1e-6),
        length=Term(Overlong(limit=MAX_TOKENS, buffer=MAX_TOKENS // 5), weight=0.5),
    ),
    data="open-r1/verifiable-coding-problems-python_decontaminated-tested@train",
    prepare=prepare,
    system_prompt=(
        f"{FORMAT.instruction()} {WITHOUT_THINKING} The answer is one block of Python code: "
        "a program that reads standard input and prints to standard output."
    ),
    config=TrainConfig(
        model="Qwen/Qwen3-1.7B",
        steps=500,
        prompts_per_step=32,
        group_size=8,
        learning_rate=1e-6,
        warmup_steps=20,
        eval_every=50,
        sampling=Sampling(max_tokens=MAX_TOKENS),
        # Qwen3 thinks for longer than that, so thinking is off.
        # Held-out samples are drawn as its card advises.
        trl={"chat_template_kwargs": {"enable_thinking": False}},
        eval_sampling=Sampling(temperature=0.7, top_p=0.8, top_k=20),
    ),
    description="Competitive programming on standard input and output",
    hardware="80 GB GPUs, one or more",
)
