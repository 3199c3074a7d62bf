"""Competition problems with whole answers, under DAPO's loss and penalty (Yu et al. 2025)."""

from markscheme.config import Loss, Sampling, TrainConfig
from markscheme.core.reply import ReplyFormat
from markscheme.core.suite import Suite
from markscheme.core.term import Term
from markscheme.data.read import Row
from markscheme.envs import MathAnswer, Overlong
from markscheme.presets.preset import WITHOUT_THINKING, Preset

FORMAT = ReplyFormat(reasoning="think", answer=None, boxed=True)
MAX_TOKENS = 8192


def prepare(row: Row) -> Row:
    """In this set `solution` is the bare answer.

    In sets that also have `answer`, it is the working.
    """
    return {
        "prompt": row["prompt"],
        "answer": row["answer"] if "answer" in row else row["solution"],
    }


preset = Preset(
    "dapo-math",
    Suite(
        correct=MathAnswer(format=FORMAT, strict=True, finished=True),
        # DAPO pays 1 or -1 and takes off up to 1.
        # Here a right answer gains half as much, and so does the penalty.
        length=Term(Overlong(limit=MAX_TOKENS, buffer=MAX_TOKENS // 5), weight=0.5),
    ),
    data="open-r1/DAPO-Math-17k-Processed:en@train",
    prepare=prepare,
    system_prompt=f"{FORMAT.instruction()} {WITHOUT_THINKING}",
    config=TrainConfig(
        model="Qwen/Qwen3-1.7B",
        steps=500,
        prompts_per_step=32,
        group_size=16,
        learning_rate=1e-6,
        warmup_steps=20,
        eval_every=50,
        sampling=Sampling(max_tokens=MAX_TOKENS),
        # Qwen3 thinks for longer than that, so thinking is off.
        # Held-out samples are drawn as its card advises.
        trl={"chat_template_kwargs": {"enable_thinking": False}},
        eval_sampling=Sampling(temperature=0.7, top_p=0.8, top_k=20),
        loss=Loss(type="dapo"),
    ),
    description="Competition math, as in DAPO",
    hardware="80 GB GPUs, one or more",
)
