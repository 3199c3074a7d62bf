"""`OnRay` on a real cluster of two nodes."""

import importlib
import json
import os
import random
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from markscheme import Sample, Score, Suite, Term, UsageError, check
from markscheme.cli import main
from markscheme.envs import CodeTests, GroupLength, MathAnswer, ToolUse
from markscheme.presets.lookup import load_suite
from markscheme.remote import OnRay

SUITES = """
import os, pathlib, time, ray
from markscheme import Score, Suite, Term
from markscheme.core.workers import cores
from markscheme.envs import GroupLength, MathAnswer

def where(sample):
    return Score(0, reason=ray.get_runtime_context().get_node_id(), extracted=str(cores()))

def held(sample):
    '''Says that it has started, then waits to be let go.'''
    folder = pathlib.Path(sample.row["folder"])
    (folder / ray.get_runtime_context().get_node_id()).touch()
    while not (folder / "go").exists():
        time.sleep(0.02)
    return float(sample.completion)

def crashes(sample):
    return os._exit(1) if sample.completion == "crash" else 1.0

def in_a_task(sample):
    return float(ray.is_initialized() and ray.get_runtime_context().get_task_id() is not None)

waiting = Suite(held=held, where=where)
grouped = Suite(correct=MathAnswer(), length=Term(GroupLength(), weight=0.5))
"""


@pytest.fixture(scope="module")
def address(ray_cluster):
    ray_cluster.add_node()
    ray_cluster.add_node()
    return ray_cluster.address


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    """No worker can import it, as on a cluster of other machines."""
    path = tmp_path_factory.mktemp("suites") / "spread.py"
    path.write_text(SUITES)
    return path


def mixed_samples(count):
    generator = random.Random(0)
    rows = [{"answer": "2"}, {"tests": "assert f() == 2"}, {"answer": ""}]
    samples = []
    for _ in range(count):
        group, value = generator.randrange(12), generator.randint(1, 2)
        text = f"def f(): return {value}" if group % 3 == 1 else f"\\boxed{{{value}}}"
        samples.append(Sample(text, row=rows[group % 3], tokens=generator.randint(1, 99), group=group))
    return samples


def test_scores_equal_local_ones_with_groups_scattered_through_the_batch(address):
    suite = Suite(
        math=Term(MathAnswer(), when=lambda row: "answer" in row),
        code=Term(CodeTests(), when=lambda row: "tests" in row),
        length=GroupLength(),
    )
    samples, spread = mixed_samples(90), OnRay(suite, address)
    assert spread.score_batch(samples) == suite.score_batch(samples)
    assert spread.score_batch([]) == []
    with pytest.raises(UsageError, match="tokens"):
        spread.score(Sample("2", row={"answer": "2"}, group=0))


def test_a_conversation_keeps_its_turns(address):
    turns = [{"role": "assistant", "tool_calls": [{"name": "f"}, {"name": ""}]}, {"role": "tool", "content": "2"}]
    broken = [turns[0], turns[1] | {"fault": "host"}]
    scores = OnRay(Suite(calls=ToolUse()), address).score_batch(list(map(Sample.from_messages, (turns, broken))))
    assert [(score.value, score.status) for score in scores] == [(0.5, "ok"), (None, "error")]


def test_nested_it_gets_the_enclosing_suites_verdicts(address):
    shaping, samples = Suite(length=GroupLength()), [s for s in mixed_samples(40) if s.row.get("answer")]
    local, spread = (Suite(correct=MathAnswer(), inner=inner) for inner in (shaping, OnRay(shaping, address)))
    assert spread.score_batch(samples) == local.score_batch(samples)


def test_killing_a_node_in_the_middle_of_a_batch_loses_no_sample(address, ray_cluster, file, tmp_path):
    spread = OnRay(load_suite(f"{file}:waiting").suite, address)
    samples = [Sample(str(number), row={"folder": str(tmp_path)}) for number in range(40)]
    victim = next(iter(ray_cluster.worker_nodes))
    with ThreadPoolExecutor() as pool:
        running, deadline = pool.submit(spread.score_batch, samples), time.monotonic() + 120
        try:
            while len(list(tmp_path.iterdir())) < 2:  # both nodes are at work
                assert time.monotonic() < deadline and not running.done()
                time.sleep(0.05)
            ray_cluster.remove_node(victim, allow_graceful=False)
            time.sleep(1)
        finally:
            (tmp_path / "go").touch()
        scores = running.result()
    ray_cluster.add_node()
    assert [score.value for score in scores] == list(range(40))
    assert victim.node_id not in {score.terms["where"].reason for score in scores}
    assert {score.extracted for score in scores} == {"1"}


def test_a_task_that_keeps_crashing_or_never_starts_is_an_error(address, file):
    spread = OnRay(load_suite(f"{file}:crashes").suite, address)
    crashed, spared = spread.score_batch([Sample("crash"), Sample("fine")])
    assert (crashed.status, spared.value) == ("error", 1.0)
    stranded = OnRay(MathAnswer(), address, resources={"absent": 1}, timeout=0.5).score(Sample("1"))
    assert stranded.status == "error" and "no Ray task finished" in stranded.terms["reward"].reason


def test_a_suite_that_cannot_travel_is_refused(address, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def reward(sample): return 1")
    monkeypatch.syspath_prepend(tmp_path)
    lock = threading.Lock()
    with pytest.raises(UsageError, match="can't be sent"):
        OnRay(lambda _: lock.locked(), address)
    with pytest.raises(UsageError, match="can't load the suite"):
        OnRay(importlib.import_module("only_here").reward, address).score(Sample(""))


def test_check_runs_on_the_cluster_too(address):
    here = os.getpid()

    def right_only_elsewhere(sample):
        return Score.verdict(os.getpid() != here and sample.completion == sample.row["answer"])

    rows = [{"prompt": f"Question {'x' * number}", "answer": str(number)} for number in range(12)]
    assert check(OnRay(right_only_elsewhere, address), data=rows).passed
    assert not check(right_only_elsewhere, data=rows).passed


def test_the_score_command_writes_the_same_records(address, file, tmp_path):
    rows = [{"completion": f"\\boxed{{{n % 3}}}", "answer": 1, "tokens": n, "group": n // 5} for n in range(300)]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    command = ["score", f"{file}:grouped", str(tmp_path / "in.jsonl"), "--output"]
    assert main([*command, str(tmp_path / "local")]) == main([*command, str(tmp_path / "ray"), "--ray", address]) == 0
    assert (tmp_path / "ray").read_text() == (tmp_path / "local").read_text()


def test_the_train_command_scores_on_the_cluster(address, file, tiny_model, tmp_path):
    (tmp_path / "in.jsonl").write_text("".join(f'{{"prompt": "Question {n}"}}\n' for n in range(10)))
    flags = f"--data {tmp_path}/in.jsonl --model {tiny_model} --steps 1 --max-tokens 4"
    flags += f" --output {tmp_path}/run"
    assert main(["train", f"{file}:in_a_task", *flags.split(), "--ray", address]) == 0
    assert {json.loads(line)["reward"] for line in (tmp_path / "run/rollouts.jsonl").read_text().splitlines()} == {1}


@pytest.mark.heavy
def test_an_address_where_nothing_listens_is_refused():
    with socket.socket() as ours:  # bound, so that nothing else is there
        ours.bind(("127.0.0.1", 0))
        flags = f"--completion 1 --answer 1 --ray 127.0.0.1:{ours.getsockname()[1]}".split()
        command = [sys.executable, "-m", "markscheme", "score", "math", *flags]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2 and "can't reach the Ray cluster" in done.stderr and "refused" in done.stderr
