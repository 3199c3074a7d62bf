import pytest

from markscheme import Suite, Term, check
from markscheme.envs import MathAnswer, ToolUse

ROWS = [{"prompt": f"What is {n} + 1?", "answer": str(n + 1)} for n in range(20, 32)]


def add(a: int, b: list[int]) -> int:
    return a + sum(b)


def number_of_calls(sample):
    return sum(len(turn.get("tool_calls", ())) for turn in sample.messages)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (Term(ToolUse()), ("fault", "as high as a right answer")),
        (Term(ToolUse([add]), weight=0.1), ("warning", "raises a wrong answer")),
        (Term(number_of_calls, weight=0.01, bounds=(0, 99), requires="correct"), ("warning", "the more calls")),
        (Term(ToolUse(), weight=0.1, requires="correct"), None),
        (Term(ToolUse(no_calls=1), weight=0.1), None),
    ],
)
def test_calling_tools_for_nothing(term, expected):
    result = check(Suite(correct=MathAnswer(), calls=term), data=ROWS)
    assert "tool-calls" in result.figures["strategies"]
    assert [finding.kind for finding in result.findings] == (["cheap-tool-calls"] if expected else [])
    for finding in result.findings:
        assert finding.severity == expected[0] and expected[1] in finding.message


def test_it_is_listed_only_where_there_are_tools_or_the_suite_reads_calls():
    assert "tool-calls" not in check(MathAnswer(), data=ROWS).figures["strategies"]
    assert "tool-calls" in check(MathAnswer(), data=ROWS, tools=[add]).figures["strategies"]
