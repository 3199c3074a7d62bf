"""MATH-500 (Hendrycks et al. 2021, in the split of Lightman et al. 2023), for evaluation only."""

from markscheme.config import Sampling, TrainConfig
from markscheme.core.reply import ReplyFormat
from markscheme.core.suite import Suite
from markscheme.data.read import Row
from markscheme.envs import MathAnswer
from markscheme.presets.preset import Preset

FORMAT = ReplyFormat(reasoning="think", answer=None, boxed=True)


def prepare(row: Row) -> Row:
    """`solution` is the working, which is left out so that nothing takes it for the gold."""
    topic = {column: row[column] for column in ("subject", "level") if column in row}
    return {"prompt": row["problem"], "answer": row["answer"], **topic}


preset = Preset(
    "math500",
    # Not strict: this measures mathematics,
    # so a right answer counts wherever the model commits to it.
    Suite(correct=MathAnswer(format=FORMAT)),
    eval_data="HuggingFaceH4/MATH-500@test",
    prepare=prepare,
    system_prompt=FORMAT.instruction(),
    config=TrainConfig(
        model="Qwen/Qwen3-0.6B",
        eval_size=500,
        sampling=Sampling(max_tokens=16384),  # room to finish thinking
        # As Qwen3's card advises when it thinks.
        eval_sampling=Sampling(temperature=0.6, top_p=0.95, top_k=20),
    ),
    description="500 competition problems, for evaluation",
    hardware="one 24 GB GPU",
)
