"""`dapo-math` with a Python interpreter, as in ReTool (Feng et al. 2025), sized for one GPU."""

from markscheme.config import layered
from markscheme.core.suite import Suite
from markscheme.core.term import Term
from markscheme.envs import MathAnswer, ToolUse
from markscheme.presets import dapo_math
from markscheme.tools import Python

preset = dapo_math.preset.replace(
    name="math-python",
    suite=Suite(
        correct=MathAnswer(format=dapo_math.FORMAT, strict=True, finished=True),
        # It takes off for malformed calls, and a needless call earns nothing.
        calls=Term(ToolUse(no_calls=1), weight=0.1),
    ),
    tools=[Python()],
    system_prompt=(
        f"{dapo_math.preset.system_prompt} "
        "Run Python wherever that helps, and print what you want to see."
    ),
    config=layered(
        dapo_math.preset.config,
        {
            "steps": 300,
            "prompts_per_step": 16,
            "group_size": 8,
            "max_turns": 6,
            "sampling": {"max_tokens": 4096},
        },
    ),
    description="Competition math with the Python tool",
    hardware="one 80 GB GPU",
)
