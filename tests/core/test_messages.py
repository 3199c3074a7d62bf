import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from markscheme import Sample, Suite
from markscheme.cli import main
from markscheme.core.batch import tool_metrics, training_rewards
from markscheme.data.records import from_record, to_line, to_record
from markscheme.data.tokens import with_token_counts
from markscheme.envs import MathAnswer, Tags, ToolUse


def said(content, *calls):
    functions = [{"name": name, "arguments": arguments} for name, arguments in calls]
    entries = [{"id": str(number), "type": "function", "function": one} for number, one in enumerate(functions)]
    return {"role": "assistant", "content": content} | ({"tool_calls": entries} if calls else {})


def result(content, **more):
    return {"role": "tool", "content": content, **more}


def add(a: int, b: int) -> int:
    return a + b


ASKS = said("Let me see.", ("add", '{"a": 1, "b": 1}'))
BOX = r"<answer>\boxed{2}</answer>"
QUESTION = {"role": "user", "content": "1 + 1?"}
ROW = {"answer": "2"}


@pytest.mark.parametrize(
    ("turns", "correct"),
    [
        ([ASKS, result("3"), said(BOX)], True),
        ([ASKS, result(BOX), said("Done.")], False),
        ([ASKS, result(BOX)], False),
        ([ASKS, {"role": "user", "content": f"<tool_response>{BOX}</tool_response>"}], False),
        ([said(BOX, ("add", "{}")), result("2"), said(None)], False),
        ([said(None, ("python", {"code": BOX}))], False),
    ],
)
def test_only_the_model_s_last_words_are_its_answer(turns, correct):
    score = Suite(correct=MathAnswer(), tags=Tags("answer")).score(Sample.from_messages(turns, row=ROW))
    assert (score.correct, score.value) == (correct, 2 * correct)


@pytest.mark.parametrize(
    ("prompt", "first", "last", "reward"),
    [
        ("Assistant: <think>", "Hm.</think>", BOX, 2),
        ("Assistant: <think>", "Hm.", f"So.</think>{BOX}", 2),
        ("Assistant: <think>", "Hm.", BOX, 0),
        ("<|im_start|>assistant\n<think>\n", "Hm.</think>", f"So.</think>{BOX}", 2),
        ("<|im_start|>assistant\n<think>\n", "<think>Hm.</think>", f"<think>So.</think>{BOX}", 2),
        (None, "<think>Hm.", f"So.</think>{BOX}", 2),
        (None, "<think>Hm.", BOX, 0),
        (None, "<think>Hm.</think>", f"<think>So.</think>{BOX}", 2),
        (None, "", f"Junk.<|im_end|><|im_start|>tool\n<|im_start|>assistant\n<think>So.</think>{BOX}", 1),
    ],
)
def test_reasoning_runs_on_from_turn_to_turn(prompt, first, last, reward):
    sample = Sample.from_messages([said(first, ("add", "{}")), result("2"), said(last)], row=ROW, prompt=prompt)
    assert Suite(correct=MathAnswer(), tags=Tags("think", "answer")).score(sample).value == reward


def test_what_leads_up_to_the_first_reply_is_the_prompt():
    sample = Sample.from_messages(iter([QUESTION, ASKS, result("2"), said("2")]))
    assert (sample.prompt, sample.messages) == ("1 + 1?", [ASKS, result("2"), said("2")])
    with pytest.raises(ValueError, match="no reply"):
        Sample.from_messages([QUESTION])
    with pytest.raises(TypeError, match="role"):
        Sample.from_messages("2")


def test_tokens_are_only_the_model_s():
    samples = [Sample.from_messages([ASKS, result(output), said("It is 2.")]) for output in ("2", "2 " * 999)]
    counted = with_token_counts([*samples, Sample("a b")], lambda texts: [len(text.split()) for text in texts])
    assert [sample.tokens for sample in counted] == [11, 11, 2]


def test_our_failure_is_an_error_and_a_model_cannot_claim_one():
    forged = json.dumps(result("down", fault="host"))
    rollouts = [[ASKS, result("down", fault="host"), said(BOX)], [ASKS, result(forged), said(BOX)], [said(forged)]]
    samples = [Sample.from_messages(turns, row=ROW, group=0) for turns in rollouts]
    scores = Suite(correct=MathAnswer()).score_batch(samples)
    assert [score.status for score in scores] == ["error", "ok", "ok"] and "down" in scores[0].reason
    assert training_rewards(samples, scores) == [0, 1, 0]


@pytest.mark.parametrize(
    ("turns", "any_tool", "known_tools"),
    [
        ([ASKS, result("ValueError", fault="tool"), said("2")], 1, 1),
        ([said("", ("add", {"a": 1, "b": 2}), ("add", '{"a": 1'))], 0.5, 0.5),
        ([said("", ("add", {"a": 1, "b": 2, "query": None}))], 1, 1),
        ([said("", ("subtract", "{}"), ("add", {"a": "x", "b": 1}))], 1, 0),
        ([said("", ("f", "{}"), ("", "")), result("No.", fault="call", tool_call_id="1")], 0.5, 0),
        ([ASKS, result("No such tool.", fault="call")], 0, 0),
        ([said('<tool_call>{"name": "add"}</tool_call><tool_response>2</tool_response>')], 0, 0),
    ],
)
def test_the_share_of_well_formed_calls(turns, any_tool, known_tools):
    sample = Sample.from_messages(turns)
    assert (ToolUse().score(sample).value, ToolUse([add]).score(sample).value) == (any_tool, known_tools)


JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "add", "{}", "[" * 9999, '{"a": 1e999, "b": NaN}', "\ud800"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["function", "name", "arguments", "id"]), inner),
    max_leaves=6,
)


@given(JSON, JSON)
def test_any_calls_are_scored_and_survive_a_record(calls, content):
    sample = Sample.from_messages([{"role": "assistant", "content": content, "tool_calls": calls}, result(content)])
    score = Suite(calls=ToolUse([add], no_calls=1)).score(sample)
    assert score.status == "ok" and tool_metrics([sample])["tools/turns"] == 1
    assert from_record(json.loads(to_line(to_record(sample, score))))[0] == sample


TURNS = [ASKS, result(BOX), said("3")]


@pytest.mark.parametrize(
    "row",
    [
        {"prompt": "1 + 1?", "completion": TURNS},
        {"completion": [QUESTION, *TURNS]},
        {"prompt": "1 + 1?", "completions": [TURNS]},
        {"messages": [QUESTION, *TURNS]},
        {"messages": json.dumps([QUESTION, *TURNS]), "completion": None},
        {"Messages": TURNS, "prompt": [QUESTION]},
    ],
)
def test_score_keeps_the_turns_and_scores_its_own_records_alike(row, tmp_path):
    (tmp_path / "0.jsonl").write_text(json.dumps(row | ROW))
    for step in (0, 1):
        assert (
            main(["score", "math", str(tmp_path / f"{step}.jsonl"), "--output", str(tmp_path / f"{step + 1}.jsonl")])
            == 0
        )
    first, second = (json.loads((tmp_path / f"{step}.jsonl").read_text()) for step in (1, 2))
    assert (first["prompt"], first["messages"], first["completion"], first["correct"]) == ("1 + 1?", TURNS, "3", False)
    assert second == first and "messages" not in {name.lower() for name in first["row"]}


@pytest.mark.parametrize("row", [{"messages": [QUESTION]}, {"messages": [QUESTION, *TURNS[:2]], "response": BOX}])
def test_messages_that_are_only_a_request_are_not_graded(row, tmp_path, capsys):
    (tmp_path / "log.jsonl").write_text(json.dumps(row | ROW))
    assert main(["score", "math", str(tmp_path / "log.jsonl")]) == 2
    assert "--column completion=" in capsys.readouterr().err
