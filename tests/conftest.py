import contextlib
import functools
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.update(
    HF_HUB_DISABLE_TELEMETRY="1",
    VLLM_NO_USAGE_STATS="1",
    DO_NOT_TRACK="1",
    VLLM_HOST_IP="127.0.0.1",
    MASTER_ADDR="127.0.0.1",
    GLOO_SOCKET_IFNAME="lo0" if sys.platform == "darwin" else "lo",
    VLLM_CPU_OMP_THREADS_BIND="nobind",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # on Linux too, this keeps Ray on 127.0.0.1
    OMP_NUM_THREADS="1",  # test processes run side by side
)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

HEAVY_FIXTURES = {"model_id", "build_model", "ray_cluster"}
# Each turn, with the tool's output that follows it. An empty turn stands for a malformed call.
TOOL_SCRIPTS = [
    [("x = 6", ""), ("x * 7", "42"), ("<answer>42</answer>", None)],
    [("print('<answer>42</answer>')", "<answer>42</answer>"), ("<answer>0</answer>", None)],
    [("", "Error: the call could not be read."), ("<answer>1</answer>", None)],
]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark what `make test-quick` leaves out, before `-m` selects."""
    for item in items:
        if HEAVY_FIXTURES.intersection(item.fixturenames) or item.get_closest_marker("vllm"):
            item.add_marker("heavy")


@pytest.fixture(scope="session")
def model_id():
    return "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def tokenizer(model_id):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(model_id)


@pytest.fixture(scope="session")
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            return listener.getsockname()[1]

    return find


@pytest.fixture(scope="session")
def serve_vllm(free_port, tmp_path_factory):
    """A context manager that runs a real vLLM server for a model, and yields its URL."""

    @contextlib.contextmanager
    def serve(model, tokens=2048):
        port, log = free_port(), tmp_path_factory.mktemp("vllm") / "server.log"
        command = [sys.executable, "-m", "vllm.entrypoints.openai.api_server", "--model", str(model)]
        command += f"--host 127.0.0.1 --port {port} --enforce-eager --dtype float32 --max-model-len {tokens}".split()
        command += ["--block-size", "32", "--max-num-batched-tokens", "4096", "--logprobs-mode", "processed_logprobs"]
        command += ["--worker-extension-cls", "markscheme.trainer.vllm_engine.CpuWorker"]
        environment = {**os.environ, "VLLM_SERVER_DEV_MODE": "1", "VLLM_CPU_KVCACHE_SPACE": "1"}
        environment.pop("VLLM_ENABLE_V1_MULTIPROCESSING", None)
        with log.open("w") as output:
            server = subprocess.Popen(command, env=environment, stdout=output, stderr=output, start_new_session=True)
        try:
            deadline, url = time.monotonic() + 600, f"http://127.0.0.1:{port}"
            while True:
                with contextlib.suppress(OSError), urllib.request.urlopen(f"{url}/health", timeout=5):
                    break
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()[-4000:]
                time.sleep(0.5)
            yield url
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()

    return serve


@pytest.fixture(scope="session")
def tiny_tokenizer(tokenizer):
    """The real one's chat template and special tokens, with a vocabulary small enough to train in a moment."""
    return tokenizer.train_new_from_iterator(["system user assistant: a very helpful question"], vocab_size=300)


@pytest.fixture(scope="session")
def build_model(tiny_tokenizer):
    """A real architecture at toy size, with random weights."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    def build(model_type="llama", **changes):
        sizes = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "head_dim": 32}
        heads = {"num_attention_heads": 2, "num_key_value_heads": 1, "max_position_embeddings": 512}
        tokens = {"vocab_size": len(tiny_tokenizer), "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 2}
        torch.manual_seed(0)
        settings = {**sizes, **heads, **tokens, "initializer_range": 0.3, **changes}
        return AutoModelForCausalLM.from_config(AutoConfig.for_model(model_type, **settings))

    return build


@pytest.fixture(scope="session")
def tiny_model(build_model, tiny_tokenizer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny-model")
    build_model().save_pretrained(folder)
    tiny_tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def ray_cluster(tmp_path_factory):
    """A real Ray cluster on 127.0.0.1. Its head runs no tasks, so tests add the nodes that they need."""
    home = tmp_path_factory.mktemp("ray-home")
    # Without this file the head asks cloud metadata addresses where it is, even with usage statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex()  # or Ray would keep one in that home
    import ray
    from ray.cluster_utils import Cluster

    quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500, "health_check_failure_threshold": 3}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        head = {"num_cpus": 0, "include_dashboard": False, "_system_config": quick}
        cluster = Cluster(initialize_head=True, head_node_args=head)
    yield cluster
    ray.shutdown()
    cluster.shutdown()


@pytest.fixture(scope="session")
def serving():
    """A context manager that runs `markscheme serve`, and yields its URL and its process."""

    @contextlib.contextmanager
    def serve(*arguments, token="", port=0):
        command = [sys.executable, "-m", "markscheme", "serve", *arguments, "--port", str(port)]
        environment = os.environ | {"MARKSCHEME_TOKEN": token}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
            try:
                yield process.stdout.readline().split()[-1], process
            finally:
                process.kill()

    return serve


@pytest.fixture(scope="session")
def chat_template():
    """A real model's, by the name under which TRL keeps it."""
    return lambda name: (Path(find_spec("trl").origin).with_name("chat_templates") / f"{name}.jinja").read_text()


@pytest.fixture(scope="session")
def tool_user(tokenizer, chat_template, tmp_path_factory):
    """A tiny model that is taught `TOOL_SCRIPTS` in a few seconds, so that real engines make real calls.

    It answers any prompt by one of them at random, in the syntax "fenced", "plain" (with no chat) or "template".
    """
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    from markscheme import TrainConfig
    from markscheme.adapters.decoding import Decoder
    from markscheme.core.signatures import functions_of
    from markscheme.tools import Python
    from markscheme.trainer.generation.tool_syntax.choice import choose_syntax
    from markscheme.trainer.prompts import render, template_options

    def written(turn, style):
        if turn.startswith("<answer>"):
            return turn
        if style == "template":
            arguments = json.dumps({"code": turn}) if turn else "{"
            return f'<tool_call>\n{{"name": "python", "arguments": {arguments}}}\n</tool_call>'
        block = f"```python\n{turn}\n```" if turn else "It gives:"
        return f"{block}\n```output" if style == "plain" or not turn else block

    def rollouts(small, style, tool):
        config = TrainConfig(chat=style != "plain")
        syntax = choose_syntax({"python": tool}, Decoder(small), template_options(small, config))
        prompt = list(render({"prompt": "Six times seven?"}, small, config, [], syntax).ids)
        for script in TOOL_SCRIPTS:
            ids = []
            for turn, output in script:
                text = written(turn, style)
                ids += small.encode(text if text.endswith("```output") else text + small.eos_token)
                ids += (
                    []
                    if output is None
                    else syntax.results([{"role": "tool", "name": "python", "content": output}], ids)
                )
            yield prompt, ids

    @functools.cache
    def build(style):
        texts = [chat_template("qwen2_5"), json.dumps(Python()), Python.python.__doc__, "```python\n```output\n"]
        small = tokenizer.train_new_from_iterator(texts * 9, vocab_size=600)
        small.chat_template = chat_template("qwen2_5") if style == "template" else small.chat_template
        tools = [functions_of([Python()])["python"], *([Python()] if style == "template" else [])]
        lessons = [lesson for tool in tools for lesson in rollouts(small, style, tool)]
        torch.manual_seed(0)
        sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
        tokens = {"vocab_size": len(small), "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 2}
        model = AutoModelForCausalLM.from_config(AutoConfig.for_model("llama", **sizes, **tokens))
        optimizer = torch.optim.Adam(model.parameters(), lr=1e-2)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, total_steps=150, pct_start=0.1)
        for _ in range(150):
            for prompt, ids in lessons:
                model(torch.tensor([prompt + ids]), labels=torch.tensor([[-100] * len(prompt) + ids])).loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        folder = tmp_path_factory.mktemp(f"tool-user-{style}")
        model.save_pretrained(folder)
        small.save_pretrained(folder)
        return str(folder)

    return build
