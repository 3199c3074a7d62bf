import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from markscheme import Env, Sample, Score, Suite
from markscheme.core.row import LooseRow, cell
from markscheme.envs import Choice, CodeTests, JsonSchema, Judge, MathAnswer, TargetLength

NAMES = st.lists(st.text("abc", min_size=1, max_size=3), min_size=1, max_size=4)


@given(NAMES, st.booleans())
def test_any_path_reaches_its_value_under_any_spelling(path, as_json):
    row = 7
    for depth, name in enumerate(reversed(path)):
        row = {f" {name.upper()}": json.dumps(row) if as_json and depth else row}
    column = ".".join(path)
    assert cell(row, column) == LooseRow(row)[column] == LooseRow(row).get(column) == 7
    assert column in LooseRow(row) and f"{column}.z" not in LooseRow(row)


def test_the_exact_spelling_wins():
    row = {"A": 1, "a": 2, "a.b": 3}
    assert [cell(row, name) for name in row] == [1, 2, 3]


def test_a_row_typed_in_python_reads_like_one_from_a_file():
    suite = Suite(both=lambda sample: len(sample.row["prompt"]) + sample.row["extra_info.level"])
    assert suite.score(Sample("", prompt="abc", row={"Extra Info": {"level": 10}})).value == 13


class Equals(Env):
    def __init__(self, column):
        self.columns = (column,)

    def score(self, sample):
        return Score.verdict(sample.completion == sample.row[self.columns[0]])


@pytest.mark.parametrize(
    ("build", "gold", "completion", "value"),
    [
        (MathAnswer, "7", r"\boxed{7}", 1),
        (Choice, "B", "Answer: B", 1),
        (CodeTests, ["assert f() == 1"], "def f(): return 1", 1),
        (lambda column: JsonSchema(column=column), {"type": "integer"}, "7", 1),
        (lambda column: TargetLength(column, alpha=1), 12, "", -2),
        (lambda column: Judge("http://127.0.0.1:1/v1", "unused", rule=MathAnswer(column)), "7", r"\boxed{7}", 1),
        (Equals, "7", "7", 1),
    ],
)
def test_every_environment_takes_a_dotted_column(build, gold, completion, value):
    sample = Sample(completion, row={"reward_model": {"Ground Truth": gold}}, tokens=10)
    assert Suite(env=build("reward_model.ground_truth")).score(sample).value == value
