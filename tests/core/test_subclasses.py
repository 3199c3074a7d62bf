"""A user's subclass means the same inside a suite as outside it."""

from dataclasses import dataclass, replace

import pytest

from markscheme import Env, Sample, Score, Suite, check
from markscheme.core.suite import as_suite
from markscheme.envs import CodeTests, GroupLength, JsonSchema, Judge, MathAnswer, TargetLength

ROWS = [{"prompt": f"What follows {n}?", "answer": str(n + 1)} for n in range(100, 110)]
MATH = Sample(r"\boxed{7}", row={"answer": "7"}, tokens=9)


def halved(base):
    class Halved(base):
        def score(self, sample):
            score = super().score(sample)
            return replace(score, value=score.value / 2)

    return Halved


@pytest.mark.parametrize(
    ("env", "sample", "value"),
    [
        (halved(MathAnswer)(), MATH, 0.5),
        (halved(CodeTests)(), Sample("def f(): return 1", row={"tests": ["assert f() == 1"]}), 0.5),
        (halved(JsonSchema)({"type": "integer"}), Sample("7"), 0.5),
        (halved(TargetLength)(10, alpha=1), MATH, -0.5),
        (halved(Suite)(correct=MathAnswer()), MATH, 0.5),
        (Judge("http://127.0.0.1:1/v1", "unused", rule=halved(MathAnswer)()), MATH, 0.5),
    ],
)
def test_an_overridden_score_counts(env, sample, value):
    for suite in (as_suite(env), Suite(outer=Suite(inner=env))):
        assert [score.value for score in suite.score_batch([sample] * 2)] == [value] * 2


def test_an_overridden_shaper_still_knows_its_group_and_the_verdicts():
    group = [replace(MATH, tokens=tokens, group=0) for tokens in (1, 9)]
    scores = Suite(correct=MathAnswer(), length=halved(GroupLength)()).score_batch(group)
    assert [score.value for score in scores] == [1.25, 0.75]


def test_a_subclass_that_finds_its_gold_elsewhere_is_not_held_to_its_parent_s_column():
    class Elsewhere(MathAnswer):
        def score(self, sample):
            return super().score(replace(sample, row={"answer": sample.row["gold"]}))

    assert check(Elsewhere(), data=[{"prompt": row["prompt"], "gold": row["answer"]} for row in ROWS]).passed


def test_a_subclass_that_leaves_score_alone_or_brings_a_batch_is_still_batched():
    class Batched(halved(MathAnswer)):
        def score_batch(self, samples):
            return [Score(len(samples) / 10)] * len(samples)

    class Renamed(Batched):
        pass

    assert Suite(env=Renamed()).score_batch([MATH] * 3)[0].value == 0.3


class Exact(Env):
    def score(self, sample):
        return Score.verdict(sample.completion == sample.row["answer"])


class WithData(Exact):
    columns, references, cheats, fault, start, close = 80, ["a paper"], 0, "none", "<", ">"


class WithHelpers(Exact):
    columns = ("Name", "Age")  # of a table that the model writes

    def references(self):
        pytest.fail("references")

    def fault(self, answer):
        return "any answer is at fault"

    def start(self, text):
        pytest.fail("start")

    def close(self):
        pytest.fail("close")


@dataclass
class WithFields(Exact):
    start: int
    columns: list
    other: int


class WithRowMethods(Exact):
    def references(self, row):
        return ["Euclid, Elements"]

    def fault(self, row):
        return "San Andreas"


@pytest.mark.parametrize("env", [WithData(), WithHelpers(), WithRowMethods(), WithFields(1, [2], 3)])
def test_the_names_of_the_optional_members_may_mean_something_else(env):
    result = check(env, data=ROWS)
    assert not result.findings and result.figures["golds"] == {"accepted": 10}
    suite = Suite(env=env)
    suite.start()
    suite.close()


def test_the_defaults_hide_no_member_of_a_mixin_or_a_wrapped_object():
    class Mixin:
        def close(self):
            return "closed"

    class Mixed(Exact, Mixin):
        pass

    class Wrapper(Exact):
        def __getattr__(self, name):
            return getattr(Mixin(), name)

    assert Mixed().close() == Wrapper().close() == "closed"
    assert (Mixed().columns, Wrapper().fault({}), Exact().start()) == ((), None, None)
