"""HumanEval (Chen et al. 2021), for evaluation only."""

from markscheme.config import Sampling, TrainConfig
from markscheme.core.reply import ReplyFormat
from markscheme.core.suite import Suite
from markscheme.data.read import Row
from markscheme.envs import CodeTests
from markscheme.presets.preset import WITHOUT_THINKING, Preset

FORMAT = ReplyFormat(reasoning="think", answer=None)


def prepare(row: Row) -> Row:
    """The stub is kept as `starter_code`, so a reply may be the whole function or only its body."""
    stub, body = row["prompt"], row.get("canonical_solution")
    return {
        "prompt": f"Complete this Python function.\n\n```python\n{stub.strip()}\n```",
        "starter_code": stub,
        "tests": row["test"],
        "entry_point": row["entry_point"],
        "solution": body and stub + body,
    }


preset = Preset(
    "humaneval",
    Suite(correct=CodeTests(format=FORMAT)),
    eval_data="openai/openai_humaneval@test",
    prepare=prepare,
    system_prompt=(
        f"{FORMAT.instruction()} {WITHOUT_THINKING} The answer is one block of Python code."
    ),
    config=TrainConfig(
        model="Qwen/Qwen3-0.6B",
        eval_size=164,
        sampling=Sampling(max_tokens=4096),
        # Thinking is off, as in the presets that train on code.
        # Samples are drawn as Qwen3's card advises.
        trl={"chat_template_kwargs": {"enable_thinking": False}},
        eval_sampling=Sampling(temperature=0.7, top_p=0.8, top_k=20),
    ),
    description="164 Python functions from their docstrings, for evaluation",
    hardware="one 24 GB GPU",
)
