import random
from collections import Counter
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from markscheme import TrainConfig, UsageError
from markscheme.trainer.evaluation import interval, measure
from markscheme.trainer.prompts import render, schedule, split_rows


@given(st.lists(st.sampled_from("abcdefghijklmnopqrstuvwxyz"), min_size=1), st.integers(0, 9))
def test_a_repeated_prompt_is_never_both_trained_on_and_held_out(prompts, seed):
    rows, held_out = split_rows([{"prompt": prompt} for prompt in prompts], seed)
    trained, tested = ({row["prompt"] for row in part} for part in (rows, held_out))
    assert tested and not trained & tested and trained | tested == set(prompts)


def test_the_schedule_covers_each_epoch_and_more_steps_only_extend_it():
    short, long = (list(islice(schedule(10, seed=0), length)) for length in (12, 20))
    assert long[:12] == short and set(Counter(long).values()) == {2}


def test_rendering(tokenizer):
    config = TrainConfig(system_prompt="Be brief.")
    turns = [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "<think>So"}]
    problem = render({"prompt": turns, "answer": 1}, tokenizer, config, [("Q", "A")])
    assert problem.prompt.startswith("<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nQ")
    assert problem.prompt.endswith("Why?<|im_end|>\n<|im_start|>assistant\n<think>So")
    assert (tokenizer.decode(problem.ids), problem.row) == (problem.prompt, {"prompt": turns, "answer": 1})
    assert render({"prompt": "1 + 1 ="}, tokenizer, TrainConfig(chat=False), []).prompt == "1 + 1 ="


@given(st.integers(1, 12), st.integers(2, 12), st.integers(1, 16), st.integers(1, 8))
def test_batch_sizes_are_derived_for_any_number_of_processes(prompts, group, most, processes):
    from markscheme.trainer.arguments import batch_sizes

    config = TrainConfig(prompts_per_step=prompts, group_size=group)
    if prompts * group % processes:
        with pytest.raises(UsageError, match="multiple of"):
            batch_sizes(config, processes, most)
    else:
        size, passes = batch_sizes(config, processes, most)
        assert size <= most and size * passes * processes == prompts * group


def test_pass_at_k():
    record = {"status": "ok", "reward": 0.0, "truncated": False, "group": "a"}
    sampled = [record | {"greedy": False, "correct": correct} for correct in (True, False, False, False)]
    figures = measure([record | {"greedy": True, "correct": False}, *sampled])
    assert [figures[name] for name in ("accuracy", "pass@1", "pass@2", "pass@4")] == [0, 0.25, 0.5, 1]
    assert 0 < figures["mean@4/low"] < figures["mean@4"] == 0.25 < figures["mean@4/high"] < 1


def test_samples_that_always_agree_count_as_one_trial_in_wilsons_interval():
    assert interval([1] * 8 + [0] * 2, samples=16) == pytest.approx((0.490, 0.943), abs=1e-3)
    assert interval([0] * 10, samples=16) == pytest.approx((0, 0.278), abs=1e-3)


@pytest.mark.parametrize("shape", [(0.2, 0.2), (0.3, 3), (5, 5)], ids=["all or nothing", "hard", "alike"])
def test_the_interval_covers_the_true_mean_about_95_times_in_100(shape):
    generator, covered = random.Random(0), 0
    for _ in range(500):
        rates = [generator.betavariate(*shape) for _ in range(40)]
        low, high = interval([sum(generator.random() < rate for _ in range(8)) / 8 for rate in rates], samples=8)
        covered += low <= shape[0] / sum(shape) <= high
    assert 0.92 <= covered / 500 <= 0.98
