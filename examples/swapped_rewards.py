"""The gsm8k preset's data, prompt and settings, with other rewards.

python examples/swapped_rewards.py
markscheme train examples/swapped_rewards.py:preset
"""

from markscheme import Sample, Suite, Term, presets
from markscheme.envs import GroupLength, Repetition, Truncated

gsm8k = presets.get("gsm8k")
preset = gsm8k.replace(
    suite=Suite(
        # Kept, since it checks the format that the prompt asks for.
        correct=gsm8k.suite.terms["correct"],
        # Without the gate, a group of wrong answers would learn to give up early.
        brevity=Term(GroupLength(), weight=0.2, requires="correct"),
        loops=Term(Repetition(), weight=0.2),
        cut_off=Term(Truncated(), weight=0.2),
    )
)

[row] = preset.rows(
    [{"question": "How many legs do 3 cats have?", "answer": "3 * 4 = 12\n#### 12"}]
)
group = [
    Sample(r"<think>3 * 4 = 12</think>\boxed{12}", row=row, tokens=16, truncated=False, group=0),
    Sample(
        "<think>" + "Let me check. " * 9 + r"</think>\boxed{12}",
        row=row,
        tokens=45,
        truncated=False,
        group=0,
    ),
    Sample("<think>" + "Let me check. " * 15, row=row, tokens=64, truncated=True, group=0),
]

if __name__ == "__main__":
    print(*preset.suite.score_batch(group), sep="\n")
