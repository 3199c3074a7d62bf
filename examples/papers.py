"""The rewards of DeepSeek-R1, DAPO, Kimi k1.5 and L1, each as a suite.

python examples/papers.py
markscheme train examples/papers.py:kimi --data problems.jsonl --model Qwen/Qwen3-0.6B
"""

from markscheme import Sample, Suite, Term
from markscheme.envs import GroupLength, MathAnswer, Overlong, Tags, TargetLength

deepseek_r1 = Suite(correct=MathAnswer(), format=Tags("think", "answer"))

# DAPO pays 1 or -1. Paying 2 or 0 gives the same advantages, since GRPO subtracts the group's mean.
dapo = Suite(correct=Term(MathAnswer(), weight=2), length=Overlong(limit=20480, buffer=4096))

# The length weight is yours to tune. Below 2, every right answer outscores every wrong one.
kimi = Suite(correct=MathAnswer(), length=Term(GroupLength(), weight=0.5))

# Each row has a `budget`, and its prompt ends in "Think for {budget} tokens."
l1_exact = Suite(correct=MathAnswer(), length=TargetLength("budget"))

# Here the length term is the whole reward. The verifier only supplies its verdict.
l1_max = Suite(correct=Term(MathAnswer(), weight=0), length=TargetLength("budget", maximum=True))

group = [
    Sample(text, row={"answer": "12", "budget": 2000}, tokens=tokens, group=0)
    for text, tokens in [
        ("<think>Three fours.</think><answer>12</answer>", 1000),
        (r"After a long search: \boxed{12}", 18432),
        ("<think>Three and four.</think><answer>7</answer>", 1000),
    ]
]

if __name__ == "__main__":
    suites = {
        "DeepSeek-R1": deepseek_r1,
        "DAPO": dapo,
        "Kimi k1.5": kimi,
        "L1-Exact": l1_exact,
        "L1-Max": l1_max,
    }
    print(f"{'':12}{'right, short':>14}{'right, long':>14}{'wrong, short':>14}")
    for name, suite in suites.items():
        print(f"{name:12}" + "".join(f"{score.value:14.2f}" for score in suite.score_batch(group)))
