"""The tool loop, on models that really call the sandboxed Python."""

import contextlib
import runpy
import threading

import pytest
import torch

from markscheme import RunError, UsageError, check, train
from markscheme.cli import main
from markscheme.config import layered
from markscheme.core.messages import answered_calls
from markscheme.data.records import from_record
from markscheme.tools import Python
from markscheme.trainer.sampler import Draw


@pytest.fixture(scope="module")
def task(toy_file):
    return runpy.run_path(str(toy_file))["with_tools"]


@pytest.fixture
def trainer_for(task, tool_user, build_trainer, serve_vllm):
    with contextlib.ExitStack() as servers:

        def build(style="fenced", engine="shared", tools=None, **settings):
            model = tool_user(style)
            url = servers.enter_context(serve_vllm(model)) if engine == "server" else None
            return build_trainer(
                task.replace(tools=tools or task.tools),
                task.data,
                **{
                    "model": model,
                    "chat": style != "plain",
                    "shortcuts": engine != "stock",
                    "vllm": {"server_url": url},
                }
                | {"engine": "transformers" if engine in ("shared", "stock") else "vllm"}
                | {"sampling": {"max_tokens": 250}}
                | settings,
            )

        yield build


def draw(trainer, size=24, **sampling):
    sampling = trainer.settings.sampling.model_copy(update=sampling)
    return trainer.rollouts.sampler.rollouts(Draw(trainer.rollouts.problems, size, sampling, "test"))


def story(sample):
    results = [(result["content"], result.get("fault")) for _, result in answered_calls(sample.messages) if result]
    return *results, sample.completion


def tokens_of(rollout, by_model):
    return [
        token for token, own in zip(rollout.completion.ids, rollout.completion.mask, strict=True) if own == by_model
    ]


RIGHT = (("", None), ("42", None), "<answer>42</answer>")
BOX_IN_OUTPUT = (("<answer>42</answer>", None), "<answer>0</answer>")
MALFORMED = (("Error: the call could not be read.", "call"), "<answer>1</answer>")


@pytest.mark.parametrize(
    ("style", "engine"),
    [("plain", "shared"), ("template", "shared"), ("fenced", "shared"), ("fenced", "stock")]
    + [pytest.param(*pair, marks=pytest.mark.vllm) for pair in [("plain", "vllm"), ("template", "server")]],
)
def test_a_model_runs_code_and_its_own_ids_are_carried_on(trainer_for, style, engine):
    trainer = trainer_for(style, engine)
    sampler, drawn = trainer.rollouts.sampler, {}
    generate = sampler.engine.generate

    def noting(*arguments):
        for place, turn in generate(*arguments):
            drawn.setdefault(place, []).extend(turn.ids)
            yield place, turn

    sampler.engine.generate = noting
    rollouts = draw(trainer, top_p=0.95)
    stories = {(story(rollout.sample), rollout.score.value) for rollout in rollouts}
    assert stories == {(RIGHT, 1), (BOX_IN_OUTPUT, 0), (MALFORMED, 0)}
    # At this heat the model spells words in ways that no tokenizer would.
    for heat in (1, 2):
        drawn.clear()
        for place, rollout in enumerate(draw(trainer, temperature=heat)):
            assert tokens_of(rollout, by_model=True) == drawn[place] and rollout.sample.tokens == len(drawn[place])
            assert len(rollout.completion.log_probs) == len(rollout.completion.ids) <= 250
            assert rollout.score.status == "ok"

    [right, *_] = [rollout for rollout in rollouts if rollout.score.correct]
    assert sampler.tokenizer.decode(tokens_of(right, by_model=False)).count("42") == 1
    whole = len(right.completion.ids)
    for budget in (whole, whole - 1, whole - 25):
        cut = [one for one in draw(trainer, top_p=0.95, max_tokens=budget) if story(one.sample)[0] == RIGHT[0]]
        assert cut and all(len(one.completion.ids) <= budget for one in cut)
        assert {one.sample.truncated for one in cut} == {budget < whole}


def test_the_calls_of_the_last_turn_are_not_run(trainer_for):
    stories = {story(rollout.sample) for rollout in draw(trainer_for(max_turns=2), top_p=0.95)}
    assert stories == {(("", None), ""), BOX_IN_OUTPUT, MALFORMED}


@pytest.mark.parametrize("shortcuts", [True, False])
def test_the_gradient_is_that_of_the_model_s_own_tokens(trainer_for, tool_user, shortcuts):
    from transformers import AutoModelForCausalLM, TrainerCallback

    settings = {"steps": 1, "prompts_per_step": 1, "loss": {"type": "dapo"}, "trl": {"max_grad_norm": 0}}
    trainer = trainer_for(shortcuts=shortcuts, sampling={"max_tokens": 250, "top_p": 0.95}, **settings)
    found = []

    class Gradient(TrainerCallback):
        def on_pre_optimizer_step(self, *_, model, **__):
            found.extend(weight.grad.flatten().clone() for weight in model.parameters())

    trainer.add_callback(Gradient())
    trainer.train()

    def by_hand(counts):
        model = AutoModelForCausalLM.from_pretrained(tool_user("fenced"))
        for place, rollout in enumerate(trainer.step.rollouts):
            ids = rollout.completion.ids
            logits = model(torch.tensor([[*rollout.prompt, *ids]])).logits[0, len(rollout.prompt) - 1 : -1]
            log_probs = logits.log_softmax(-1)[range(len(ids)), ids]
            (-trainer.step.advantages[place] * (log_probs * counts(rollout)).sum()).backward()
        tokens = sum(sample.tokens for sample in trainer.step.samples)
        return torch.cat([weight.grad.flatten() for weight in model.parameters()]) / tokens

    masked = by_hand(lambda rollout: torch.tensor(rollout.completion.mask))
    error, error_with_tool_tokens = ((torch.cat(found) - one).norm() for one in (masked, by_hand(lambda _: 1)))
    assert error < 1e-4 * masked.norm() and error < error_with_tool_tokens / 20


def python_that(answer):
    def python(code: str) -> str:
        return answer(code)

    python.__doc__ = Python.python.__doc__
    return [python]


def test_calls_of_different_rollouts_run_at_once(trainer_for):
    three_have_begun = threading.Event()
    begun = []

    def wait_for_others(code):
        begun.append(code)
        if len(begun) >= 3:
            three_have_begun.set()
        return three_have_begun.wait(20)

    rollouts = draw(trainer_for(tools=python_that(wait_for_others), max_turns=2), top_p=0.95)
    assert {story(rollout.sample)[0] for rollout in rollouts} == {("True", None), MALFORMED[0]}


@pytest.mark.vllm
@pytest.mark.parametrize("engine", ["vllm", "server"])
def test_a_slow_call_does_not_hold_up_the_others(trainer_for, engine):
    another_got_on = threading.Event()

    def slow_unless_it_is_the_sum(code):
        if code == "x * 7":  # a second turn
            another_got_on.set()
        return another_got_on.wait(60) if code.startswith("print") else ""

    rollouts = draw(trainer_for(engine=engine, tools=python_that(slow_unless_it_is_the_sum)), top_p=0.95)
    assert {story(rollout.sample)[0] for rollout in rollouts} == {("True", None), RIGHT[0], MALFORMED[0]}


def test_our_failure_is_an_error_on_that_sample_alone(trainer_for):
    def down_for_some(code):
        if code == "x = 6":
            raise RunError("the machine is gone")
        return "<answer>42</answer>"

    outcomes = {
        (story(one.sample)[0], one.score.status)
        for one in draw(trainer_for(tools=python_that(down_for_some)), top_p=0.95)
    }
    assert outcomes == {(("the machine is gone", "host"), "error"), (BOX_IN_OUTPUT[0], "ok"), (MALFORMED[0], "ok")}


def test_a_run_then_eval_check_and_report(task, toy_file, tool_user, tmp_path, read_log):
    model, run = tool_user("fenced"), tmp_path / "run"
    config = layered(task.config, {"model": model, "output": run})
    train(task.suite, tools=[Python()], data=task.data, eval_data=task.data, config=config)
    metrics, records = read_log(run / "metrics.jsonl"), read_log(run / "rollouts.jsonl")[:16]
    first = next(line for line in metrics if "tools/calls" in line)
    turns = [turn for record in records for turn in record["messages"]]
    assert first["tools/turns"] * 16 == sum(turn["role"] == "assistant" for turn in turns)
    assert first["tools/calls"] * 16 == sum(len(turn.get("tool_calls", ())) for turn in turns)
    assert first["tools/failed_calls"] * 16 == sum("fault" in turn for turn in turns) > 0
    assert first["completions/mean_length"] * 16 == sum(record["tokens"] for record in records)
    assert main(["report", str(run)]) == 0
    with pytest.raises(UsageError, match="tools"):
        train(task.suite, data=task.data, eval_data=task.data, config=config, resume=True)

    assert main(["eval", f"{toy_file}:with_tools", "--model", model, "--output", str(tmp_path / "eval.jsonl")]) == 0
    assert all(len(record["messages"]) > 2 for record in read_log(tmp_path / "eval.jsonl"))
    assert check(task, model=model).figures["model"]["tools/turns"] >= 2


def test_a_tool_that_cannot_work_stops_a_run_before_it_starts(task, config, monkeypatch):
    def vague(code):
        """No types."""

    with pytest.raises(UsageError, match="'vague' needs type hints"):
        train(task, tools=[vague], config=config())
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UsageError, match="no sandbox works"):
        train(task, tools=[Python(backend="bubblewrap", seconds=12)], config=config())


@pytest.mark.parametrize("engine", ["transformers", pytest.param("vllm", marks=pytest.mark.vllm)])
def test_two_processes_each_keep_their_rollouts_variables(launch, tool_user, tmp_path, read_log, engine):
    launch("with_tools", "--engine", engine, "--set", "sampling.top_p=0.95", model=tool_user("fenced"))
    records = read_log(tmp_path / "rollouts.jsonl")
    stories = {story(from_record(record)[0]) for record in records}
    assert len(records) == 32 and stories == {RIGHT, BOX_IN_OUTPUT, MALFORMED}
