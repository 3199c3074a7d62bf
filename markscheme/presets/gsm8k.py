"""Grade-school word problems (Cobbe et al. 2021), sized for one GPU."""

from markscheme.config import Loss, Sampling, TrainConfig
from markscheme.core.reply import ReplyFormat
from markscheme.core.suite import Suite
from markscheme.core.term import Term
from markscheme.data.read import Row
from markscheme.envs import MathAnswer, Tags
from markscheme.presets.preset import WITHOUT_THINKING, Preset

FORMAT = ReplyFormat(reasoning="think", answer=None, boxed=True)


def prepare(row: Row) -> Row:
    """The gold follows `####` in a worked solution."""
    return {"prompt": row["question"], "answer": str(row["answer"]).rpartition("####")[2].strip()}


preset = Preset(
    "gsm8k",
    Suite(
        correct=MathAnswer(format=FORMAT, strict=True, finished=True),
        format=Term(Tags(format=FORMAT), weight=0.1),
    ),
    data="openai/gsm8k:main@train",
    eval_data="openai/gsm8k:main@test",
    prepare=prepare,
    system_prompt=f"{FORMAT.instruction()} {WITHOUT_THINKING}",
    config=TrainConfig(
        # It writes \boxed{} unprompted, so the first groups already have signal.
        model="Qwen/Qwen3-0.6B",
        steps=300,
        prompts_per_step=16,
        group_size=8,
        learning_rate=2e-6,
        warmup_steps=10,
        eval_every=50,
        sampling=Sampling(max_tokens=1024),
        # Qwen3 thinks for longer than that, so thinking is off.
        # Held-out samples are drawn as its card advises.
        trl={"chat_template_kwargs": {"enable_thinking": False}},
        eval_sampling=Sampling(temperature=0.7, top_p=0.8, top_k=20),
        loss=Loss(type="dapo"),
    ),
    description="Grade-school word problems",
    hardware="one 24 GB GPU",
)
