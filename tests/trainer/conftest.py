import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from markscheme import Sampling, TrainConfig
from markscheme.config import layered
from markscheme.presets.preset import as_preset


@pytest.fixture(scope="session")
def toy_file():
    return Path(__file__).with_name("toy_task.py")


@pytest.fixture(scope="session")
def toy(toy_file):
    return runpy.run_path(str(toy_file))["preset"]


@pytest.fixture
def config(tiny_model, tmp_path):
    def build(**changes):
        return layered({"model": tiny_model, "output": tmp_path / "run"}, changes)

    return build


@pytest.fixture(scope="session")
def read_log():
    return lambda path: [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.fixture(scope="session")
def build_trainer(tmp_path_factory):
    """The trainer as `train` builds it, for tests that look inside."""

    def build(suite, rows, **settings):
        from markscheme.trainer.setup import Setup

        base = TrainConfig(output=tmp_path_factory.mktemp("run"), sampling=Sampling(max_tokens=32))
        preset = as_preset(suite)
        setup = Setup(preset, preset.settings(base, settings))
        from markscheme.trainer.build import build_trainer  # imports TRL, so it follows `Setup`

        return build_trainer(setup, setup.problems(rows, "training"))

    return build


@pytest.fixture
def launch(toy_file, tiny_model, tmp_path, free_port):
    """Train a toy preset into `tmp_path` under a launcher, by default two `torchrun` processes."""
    torchrun = "torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"

    def run(preset, *flags, launcher=torchrun, model=tiny_model):
        command = [sys.executable, "-m", *launcher.format(port=free_port()).split(), "-m", "markscheme", "train"]
        command += [f"{toy_file}:{preset}", "--model", model, "--output", tmp_path, "--resume", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            try:
                shown = process.communicate(timeout=300)
            finally:
                process.terminate()  # unlike a kill, this has the launcher end its workers
        assert process.returncode == 0, shown[1]
        return subprocess.CompletedProcess(command, 0, *shown)

    return run
