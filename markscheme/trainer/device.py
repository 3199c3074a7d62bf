"""What a run computes on, and in which precision."""

import os
import subprocess
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from markscheme.config import TrainConfig


def on_cpu(config: TrainConfig) -> bool:
    return bool(config.trl.get("use_cpu", not torch.cuda.is_available()))


def computes_in_bfloat16(config: TrainConfig) -> bool:
    if config.trl.get("bf16") is not None:
        return bool(config.trl["bf16"])
    # Most CPUs emulate it, tens of times slower than float32.
    return (
        not on_cpu(config)
        and not config.trl.get("fp16")
        and torch.cuda.is_bf16_supported(including_emulation=False)
    )


def inference_dtype(config: TrainConfig) -> str:
    """What to load weights in when nothing trains."""
    if on_cpu(config):
        return "float32"
    return "bfloat16" if computes_in_bfloat16(config) else "auto"


def launched_sharded() -> bool:
    """Whether `accelerate launch` asks for FSDP or DeepSpeed."""
    return any(
        os.environ.get(f"ACCELERATE_USE_{name}", "").lower() == "true"
        for name in ("FSDP", "DEEPSPEED")
    )


def is_sharded(config: TrainConfig) -> bool:
    return launched_sharded() or bool(config.trl.get("fsdp") or config.trl.get("deepspeed"))


def attention_for_any_shape() -> Any:
    """A context in which attention avoids cuDNN, which builds and keeps a graph for each shape."""
    return sdpa_kernel(
        [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    )


def device_name(config: TrainConfig) -> str:
    return "cpu" if on_cpu(config) else f"cuda ({torch.cuda.get_device_name()})"


def precision(weights: torch.dtype, arguments: Any) -> str:
    """Such as `float32`, or `float32 weights and bfloat16 arithmetic`."""
    stored = str(weights).removeprefix("torch.")
    if arguments.bf16:
        computed = "bfloat16"
    elif arguments.fp16:
        computed = "float16"
    else:
        computed = stored
    return stored if computed == stored else f"{stored} weights and {computed} arithmetic"


def unused_gpu_warning(config: TrainConfig) -> str | None:
    """For a run that falls back to the CPU without being asked to, on a machine with a GPU."""
    if not on_cpu(config) or "use_cpu" in config.trl or not _driver_lists_a_gpu():
        return None
    cause = (
        "has no CUDA support"
        if torch.version.cuda is None
        else "can't use it; check the driver's version"
    )
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        cause += f", and CUDA_VISIBLE_DEVICES is {os.environ['CUDA_VISIBLE_DEVICES']!r}"
    reason = f"torch {torch.__version__} {cause}"
    return f"Warning: this machine has a GPU, but the run is on the CPU, since {reason}."


def _driver_lists_a_gpu() -> bool:
    try:
        listed = subprocess.run(["nvidia-smi", "-L"], capture_output=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return False
    return b"GPU" in listed.stdout
