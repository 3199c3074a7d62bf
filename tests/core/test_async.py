"""`async def` rewards are awaited together, from any caller."""

import asyncio
import multiprocessing
import sys
from functools import partial

import pytest

from markscheme import Env, Sample, Score, Shaper, Suite

SAMPLES = [Sample(str(number), group=0) for number in range(6)]


async def number(sample, scale=1):
    await asyncio.sleep(0)
    return scale * int(sample.completion)


class Callable:
    async def __call__(self, sample):
        return await number(sample)


class OneByOne(Env):
    async def score(self, sample):
        return Score(await number(sample))


class Batched(OneByOne):
    async def score_batch(self, samples):
        return [await self.score(sample) for sample in samples]


class Shaping(Shaper):
    async def shape(self, samples, correct):
        return [await number(sample) for sample in samples]


async def nested(sample):
    return Suite(inner=number).score(sample).value


def values(reward):
    return [score.value for score in Suite(reward=reward).score_batch(SAMPLES)]


@pytest.mark.parametrize(
    "reward",
    [number, partial(number, scale=1), lambda s: number(s), Callable(), OneByOne(), Batched(), Shaping(), nested],
)
def test_every_kind_of_async_reward_is_awaited(reward):
    assert values(reward) == [0, 1, 2, 3, 4, 5]


def test_a_batch_is_awaited_together_and_always_on_one_loop():
    everyone = asyncio.Barrier(len(SAMPLES))  # which is tied to the first loop that waits on it

    async def meet(sample):
        await asyncio.wait_for(everyone.wait(), 30)
        return 1

    assert values(meet) == values(meet) == [1] * len(SAMPLES)


@pytest.mark.parametrize("error", [ValueError("no"), SystemExit(1), asyncio.CancelledError()])
def test_a_failure_spoils_only_its_own_sample(error):
    async def picky(sample):
        if sample.completion == "2":
            raise error
        return 1

    assert values(picky) == [1, 1, None, 1, 1, 1]
    assert type(error).__name__ in Suite(picky=picky).score(SAMPLES[2]).reason


def test_an_environment_s_own_batch_is_awaited_too():
    assert OneByOne().score_batch(SAMPLES[:2]) == [Score(0), Score(1)]


def test_it_works_inside_a_running_loop():
    async def notebook_cell():
        return values(OneByOne())

    assert asyncio.run(notebook_cell()) == values(number)


def test_a_forked_child_gets_a_loop_of_its_own():
    expected = values(number)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(values(number) != expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
