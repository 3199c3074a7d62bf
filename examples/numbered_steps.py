"""A small reward for working in numbered steps, from a regular expression.

python examples/numbered_steps.py
markscheme train examples/numbered_steps.py:suite --data problems.jsonl --model Qwen/Qwen3-0.6B
"""

from markscheme import Sample, Suite, Term
from markscheme.envs import MathAnswer, Pattern

# A line such as "2. Add the tax" or "Step 2: Add the tax".
# The lookahead passes over a number that comes again.
STEP = r"(?m)^(?:Step )?(\d{1,2})[.:)] +\S(?![\s\S]*^(?:Step )?\1[.:)] )"

suite = Suite(
    correct=MathAnswer(),
    # A third for each step, up to three.
    steps=Term(Pattern(STEP, count=3), weight=0.3, requires="correct"),
)

samples = [
    Sample(text, row={"answer": "14"})
    for text in [
        "1. Three fours are 12.\n2. Two more are 14.\n3. So it is \\boxed{14}.",
        "1. Go.\n1. Go.\n1. Go.\n\\boxed{14}",
        "It is \\boxed{14}.",
        "1. Four and two are 6.\n2. Three sixes are 18.\n3. So it is \\boxed{18}.",
    ]
]

if __name__ == "__main__":
    print(*suite.score_batch(samples), sep="\n")
