import contextlib
import json
import runpy
import subprocess
import sys
import weakref
import zlib

import pytest
import torch

from markscheme import Sampling, train
from markscheme.cli import main
from markscheme.trainer.sampler import Draw

pytestmark = pytest.mark.vllm


def log_probs(model, prompt, completion):
    with torch.no_grad():
        logits = model(torch.tensor([[*prompt, *completion]])).logits[0, len(prompt) - 1 : -1]
    return logits.log_softmax(-1)[range(len(completion)), completion]


@pytest.mark.parametrize(("server", "lora"), [(False, None), (False, {"rank": 4}), (True, None)])
def test_vllm_follows_the_trained_weights(build_trainer, model_id, serve_vllm, server, lora):
    from transformers import AutoModelForCausalLM

    with serve_vllm(model_id) if server else contextlib.nullcontext() as url:
        trainer = build_trainer(
            lambda sample: zlib.crc32(sample.completion.encode()) % 2,
            [{"prompt": "Tell me a story about anything that you like, and make it a good one."}],
            **{"model": model_id, "steps": 2, "prompts_per_step": 1, "learning_rate": 2e-3 if lora else 5e-5},
            **{"sampling": {"max_tokens": 8}, "lora": lora, "vllm": {"server_url": url}},
        )
        assert trainer.use_vllm  # `auto` chose it
        trainer.save_model = trainer._save_checkpoint = lambda *_, **__: None
        trainer.train()
        (problem,) = trainer.rollouts.problems
        written = trainer.rollouts.sampler.generate(Draw([problem], 4, Sampling(max_tokens=8), "after"))
        completions, reported = zip(*((each.ids, each.log_probs) for each, _ in written), strict=True)

    reported = torch.tensor([value for row in reported for value in row])
    trained, original = (
        torch.cat([log_probs(model, problem.ids, completion) for completion in completions])
        for model in (trainer.model, AutoModelForCausalLM.from_pretrained(model_id, dtype=torch.float32))
    )
    assert (reported - trained).abs().max() < 0.01
    assert (reported - original).abs().mean() > 0.05


def test_gsm8k_from_a_local_file_and_its_rollouts_scored_again(model_id, tmp_path, read_log):
    data, run, again = tmp_path / "gsm8k.jsonl", tmp_path / "run", tmp_path / "again.jsonl"
    rows = [
        {"question": f"Ann has {n} pens and buys 2. How many now?", "answer": f"Add.\n#### {n + 2}"} for n in range(9)
    ]
    data.write_text("".join(json.dumps(row) + "\n" for row in rows))
    sizes = "--steps 2 --prompts-per-step 2 --group-size 2 --max-tokens 12"
    flags = f"--model {model_id} --engine vllm {sizes}".split()
    command = [sys.executable, "-m", "markscheme", "train", "gsm8k", "--data", data, "--output", run, *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Generating with vLLM" in done.stderr and done.stdout.startswith("before")
    assert main(["score", "gsm8k", str(run / "rollouts.jsonl"), "--output", str(again)]) == 0
    first, second = ([record["terms"] for record in read_log(path)] for path in (run / "rollouts.jsonl", again))
    assert first == second and len(first) == 8


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["sampling.vllm.bad_word=['a']"], "did you mean 'bad_words'"),
        (["sampling.vllm.bad_word=['a']", "vllm.server_url=http://127.0.0.1:9"], "did you mean 'bad_words'"),
        (["sampling.vllm.logprobs=5"], "logprobs"),
        (["vllm.options.enforce_eagre=true"], "did you mean 'enforce_eager'"),
        (["vllm.importance_correction=true", "sampling.presence_penalty=1"], "clashes with sampling.presence_penalty"),
        (["vllm.importance_mode=token_mask", "trl.vllm_importance_sampling_mode=sequence_mask"], "give one of them"),
    ],
)
def test_what_vllm_cannot_honour_is_named(tmp_path, capsys, settings, message):
    assert main(["train", "arithmetic", "--output", str(tmp_path), *(f"--set={setting}" for setting in settings)]) == 2
    assert message in capsys.readouterr().err


def test_a_later_run_frees_the_earlier_engine(build_trainer, tiny_model):
    def cache_of_a_new_engine():
        trainer = build_trainer(len, [{"prompt": "a question"}], model=tiny_model, engine="vllm")
        worker = trainer.rollouts.sampler.engine.llm.llm_engine.model_executor.driver_worker
        return weakref.ref(worker.model_runner.kv_caches[0])

    caches = [cache_of_a_new_engine() for _ in range(2)]
    assert [cache() is None for cache in caches] == [True, False]


def test_a_long_completion_keeps_its_weight(toy, config, build_model, tiny_tokenizer, tmp_path, read_log, capsys):
    """vLLM runs in bfloat16 and the trainer in float32, so their probabilities differ a little."""
    model = build_model(max_position_embeddings=4096)
    # The first feature of every state stays as it is embedded, and rules the end token out.
    model.model.embed_tokens.weight.data[:, 0] = 1
    for layer in model.model.layers:
        layer.self_attn.o_proj.weight.data[0] = layer.mlp.down_proj.weight.data[0] = 0
    model.lm_head.weight.data[tiny_tokenizer.eos_token_id, 0] = -200
    model.save_pretrained(tmp_path / "model")
    tiny_tokenizer.save_pretrained(tmp_path / "model")
    long = {"model": tmp_path / "model", "steps": 1, "prompts_per_step": 1, "group_size": 8, "checks": False}
    long |= {"sampling": {"max_tokens": 2000}, "eval_sampling": {"max_tokens": 1}}

    def first_step(name, **vllm):
        train(toy, config=config(**long, output=tmp_path / name, vllm={"options": {"dtype": "bfloat16"}, **vllm}))
        return read_log(tmp_path / name / "metrics.jsonl")[0]

    uncorrected, default = first_step("off", importance_correction=False), first_step("default")
    assert default["completions/mean_length"] > 1500 and default["mismatch"] > 0.01
    assert default["grad_norm"] == pytest.approx(uncorrected["grad_norm"], rel=0.05)
    assert "of their weight" not in capsys.readouterr().err

    assert first_step("sequence", importance_mode="sequence_mask")["grad_norm"] < 0.75 * uncorrected["grad_norm"]
    assert "of their weight" in capsys.readouterr().err


def test_weights_that_vllm_never_gets_are_warned_of_once(toy, config, capsys, monkeypatch):
    from markscheme.trainer.generation.vllm_local import LocalVllm

    train(toy, config=config(steps=3, learning_rate=0.01))
    assert "Warning: the mismatch" not in capsys.readouterr().err
    monkeypatch.setattr(LocalVllm, "wake", lambda _: None)
    train(toy, config=config(steps=3, learning_rate=0.01, output=config().output.with_name("stale")))
    assert capsys.readouterr().err.count("Warning: the mismatch") == 1


@pytest.mark.parametrize("server", [False, True])
def test_resampling_across_a_resume(toy_file, config, tiny_model, serve_vllm, tmp_path, read_log, server):
    preset = runpy.run_path(str(toy_file))["resampled"]
    with serve_vllm(tiny_model, tokens=512) if server else contextlib.nullcontext() as url:
        for steps in (2, 4):
            train(preset, config=config(steps=steps, engine="vllm", vllm={"server_url": url}), resume=True)
    records = read_log(tmp_path / "run/rollouts.jsonl")
    assert len(records) > 4 * 12 and len({record["prompt"] for record in records}) == len(records) / 4
    assert {record["row"]["number"] % 3 for record in records if record["advantage"]} == {0}


def test_two_processes_each_run_a_vllm_and_resample(launch, tmp_path, read_log):
    done = launch("resampled", "--engine=vllm", "--steps=2", "--set=score_while_generating=true")
    assert "Generating with vLLM" in done.stderr
    records = read_log(tmp_path / "rollouts.jsonl")
    assert {record["row"]["number"] % 3 for record in records if record["advantage"]} == {0}
    for line in (line for line in read_log(tmp_path / "metrics.jsonl") if line["groups_kept"]):
        assert line["mismatch"] < 1e-3 and line["mismatch/sequence_weight"] > 0.99


def test_eval_holds_the_model_only_in_vllm(toy_file, tiny_model, monkeypatch, tmp_path, read_log):
    from transformers import PreTrainedModel

    command = ["eval", f"{toy_file}:preset", "--model", tiny_model, "--samples=0", "--output"]
    assert main([*command, f"{tmp_path}/transformers.jsonl", "--engine=transformers"]) == 0
    monkeypatch.setattr(PreTrainedModel, "__init__", lambda *_, **__: pytest.fail("transformers built the model"))
    assert main([*command, f"{tmp_path}/vllm.jsonl", "--engine=vllm"]) == 0
    assert read_log(tmp_path / "vllm.jsonl") == read_log(tmp_path / "transformers.jsonl")
