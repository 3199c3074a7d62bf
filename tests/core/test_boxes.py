import pytest

from markscheme import ReplyFormat, Sample
from markscheme.envs import Choice, MathAnswer, Tags

FORMAT = ReplyFormat("think", None, boxed=True)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (r"\boxed{B}", True),
        (r"\fbox{B}", True),
        (r"$\boxed B$", True),
        ("\\boxed\n{B}", True),
        ("\\boxed{\n\nB\n\n}", True),
        (r"\boxed{{{{B}}}}", True),
        (r"\boxed{} \boxed{B}", True),
        (r"\boxed{\text{B}", False),
        (r"\boxed{B\}", False),
        (r"\boxed{ }", False),
        (r"boxed{B}", False),
    ],
)
def test_environments_agree_on_what_is_a_box(text, found):
    sample = Sample(f"<think>So.</think>{text}", row={"answer": "B"})
    envs = [Tags(format=FORMAT), Choice(format=FORMAT, strict=True), MathAnswer(format=FORMAT, strict=True)]
    assert [env.score(sample).value for env in envs] == [found] * 3
