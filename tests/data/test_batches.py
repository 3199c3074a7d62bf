import itertools
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from markscheme import Sample
from markscheme.core.errors import UsageError
from markscheme.data import batches
from markscheme.data.batches import read_batches
from markscheme.data.samples import Layout


def entries(source, **layout):
    return [entry for batch in read_batches(source, Layout(**layout)) for entry in batch]


def samples(source, **layout):
    return [entry.sample for entry in entries(source, **layout)]


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def test_a_row_s_own_fields_leave_its_other_columns():
    row = {"completion": 7, "prompt": "q", "tokens": "1,200", "truncated": "No", "group": "g", "answer": "007"}
    assert samples([row]) == [
        Sample("7", row={"answer": "007", "prompt": "q"}, prompt="q", tokens=1200, truncated=False, group="g")
    ]


@pytest.mark.parametrize(
    ("completion", "texts"),
    [
        (said("assistant", "a"), ["a"]),
        ([said("assistant", [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}])], ["ab"]),
        ([said("assistant", None, reasoning_content="r")], ["<think>r</think>"]),
        ([said("assistant", "a"), said("tool", "42"), said("assistant", "b")], ["b"]),
        ([said("user", "x"), said("assistant", "old"), said("user", "y"), said("assistant", "a")], ["a"]),
        (["a", ""], ["a", ""]),
        ([[said("assistant", "a")], [said("assistant", "b")]], ["a", "b"]),
        ([said("assistant", "a"), said("assistant", "b")], ["a", "b"]),
        ('[{"role": "assistant", "content": "a"}]', ['[{"role": "assistant", "content": "a"}]']),
    ],
)
def test_completions_are_text_messages_or_lists(completion, texts):
    assert [sample.completion for sample in samples([{"completion": completion}])] == texts


@pytest.mark.parametrize(
    ("cell", "count"), [("12.0", 12), (12.0, 12), ("1.2E+01", 12), ("1\u00a0200", 1200), ([5, 6], 2), ("NA", None)]
)
def test_a_count_as_spreadsheets_and_programs_write_it(cell, count):
    assert samples([{"completion": "a", "tokens": cell}])[0].tokens == count


def test_messages_in_a_table_as_pandas_writes_them(write):
    path = write(f'prompt,completion\n"{[said("user", "q")]}","{[said("assistant", "a")]}"\n', "a.csv")
    assert samples(path) == [Sample("a", prompt="q", row={"prompt": [said("user", "q")]}, group=0)]


def test_a_list_of_completions_is_a_group_with_its_own_counts_and_labels():
    row = {"completions": ["a", "b"], "tokens": [3, 4], "ok": [1, "no"], "tests": ["x", "y"]}
    found = [(e.sample.tokens, e.label, e.sample.group, e.sample.row) for e in entries([row, row], label="ok")]
    first, second = {"ok": 1, "tests": ["x", "y"]}, {"ok": "no", "tests": ["x", "y"]}
    assert found == [(3, True, 0, first), (4, False, 0, second), (3, True, 1, first), (4, False, 1, second)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"text": "a"}, "no column 'completion'; the columns are: text"),
        ({"completion": None, "id": 1}, "text or chat messages, not null"),
        ({"completion": {"text": "a"}}, "text or chat messages"),
        ({"completion": []}, "is empty"),
        ({"completion": [said("user", "q")]}, "no reply from the assistant"),
        ({"completion": ["a", "b"], "tokens": [1]}, "2 completions, but 'tokens' has 1"),
        ({"completion": "a", "tokens": "1.200"}, "whole number"),
        ({"completion": "a", "tokens": -1}, "whole number"),
        ({"completion": "a", "truncated": "maybe"}, "true or false"),
        ({"completion": "a", "row": {}, "format_version": 2}, "format_version 2"),
    ],
)
def test_an_unusable_row_is_refused_with_its_place(row, message):
    with pytest.raises(UsageError, match=f"row 2: .*{message}"):
        samples([{"completion": "fine"}, row])


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=40), st.sampled_from(["prompt", "group"]))
def test_groups_are_the_runs_of_one_key_and_no_batch_splits_or_joins_them(keys, column):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "BATCH_SIZE", 4)
        found = list(read_batches([{"completion": str(n), column: key} for n, key in enumerate(keys)]))
    groups = {}
    for number, batch in enumerate(found):
        for entry in batch:
            groups.setdefault((number, entry.sample.group), []).append(int(entry.sample.completion))
    assert list(groups.values()) == [list(run) for _, run in itertools.groupby(range(len(keys)), keys.__getitem__)]


def test_a_huge_group_is_refused_unless_it_may_be_split(monkeypatch):
    monkeypatch.setattr(batches, "MAX_GROUP", 5)
    rows = [{"completion": "a", "prompt": "same"}] * 12
    with pytest.raises(UsageError, match=r"row 6: .*same prompt"):
        list(read_batches(rows))
    assert [len(batch) for batch in read_batches(rows, split_huge_groups=True)] == [5, 5, 2]


@pytest.mark.parametrize(
    ("name", "start", "row", "end"),
    [
        ("a.jsonl", "", '{"completion": "%s"}\n', ""),
        ("a.json", "[", '{"completion": "%s"},', "]"),
        ("a.csv", "completion\n", "%s\n", ""),
    ],
)
def test_a_file_is_never_held_in_memory(name, start, row, end, write):
    path = write(start + row % ("x" * 5000) * 1500 + end, name)
    tracemalloc.start()
    try:
        assert sum(map(len, read_batches(path))) == 1500
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 2
    finally:
        tracemalloc.stop()
