"""One suite for a mixed set: each row goes to the verifier that it has a gold for.

python examples/math_and_code.py
markscheme train examples/math_and_code.py:suite --data mixed.jsonl --model Qwen/Qwen3-0.6B
"""

from collections.abc import Mapping
from typing import Any

from markscheme import Sample, Suite, Term
from markscheme.envs import CodeTests, Cosine, MathAnswer


# Named functions can be pickled for other processes, and lambdas can't.
def is_code(row: Mapping[str, Any]) -> bool:
    return bool(row.get("tests"))  # a table gives every row every column, so look at the value


def is_math(row: Mapping[str, Any]) -> bool:
    return not is_code(row)


suite = Suite(
    math=Term(MathAnswer(), when=is_math),
    code=Term(CodeTests(), when=is_code),
    length=Term(Cosine(limit=1024), weight=0.2),  # uses the verdict of whichever ran
)

tests = ["assert square(3) == 9", "assert square(-2) == 4"]
samples = [
    Sample(r"Half of 14 is \boxed{7}.", row={"answer": "7", "tests": None}, tokens=12),
    Sample(
        "```python\ndef square(x):\n    return x * x\n```",
        row={"answer": None, "tests": tests},
        tokens=16,
    ),
    Sample(
        "```python\ndef square(x):\n    return x * 3\n```",
        row={"answer": None, "tests": tests},
        tokens=16,
    ),
]

if __name__ == "__main__":
    print(*suite.score_batch(samples), sep="\n")
