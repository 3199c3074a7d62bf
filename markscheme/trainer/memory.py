"""How many tokens fit on the device, how much memory a step took, and what to do if it runs out."""

import resource
import sys
from dataclasses import dataclass
from typing import Any

import psutil
import torch

from markscheme.adapters.ranks import gather
from markscheme.config import TrainConfig
from markscheme.trainer.device import is_sharded

# What is planned for is an estimate, and memory fragments, so half of what is free stays free.
_USABLE = 0.5
_FEWEST_TOKENS = 512
# Larger passes than these take more memory and no less time.
_ENOUGH_ON_A_CPU = 1024
_ENOUGH_ON_A_GPU = 16384


@dataclass(frozen=True)
class Budget:
    pass_tokens: int
    """The most tokens in one forward and backward pass."""
    wave_tokens: int
    """The tokens whose keys and values take as much memory as that pass, in float32."""
    shortfall: str | None = None
    """What to do, if the model itself seems too large for the device."""


@dataclass(frozen=True)
class Shape:
    """A model's size as a dense transformer's, which is near enough for others too."""

    layers: int
    hidden: int
    inner: int
    queries: int
    """The width of all query heads together, and `keys` that of the key heads."""
    keys: int
    parameters: int

    @classmethod
    def of(cls, config: Any) -> "Shape":
        def size(name: str, default: int) -> int:
            value = getattr(config, name, None)
            return value if isinstance(value, int) and value > 0 else default

        layers = size("num_hidden_layers", 32)
        hidden = size("hidden_size", 4096)
        inner = size("intermediate_size", 4 * hidden)
        heads = size("num_attention_heads", 1)
        head = size("head_dim", hidden // heads)
        queries = heads * head
        keys = size("num_key_value_heads", heads) * head
        experts = size("num_local_experts", size("num_experts", size("n_routed_experts", 1)))
        attention = hidden * (2 * queries + 2 * keys)
        feed_forward = hidden * 3 * experts * size("moe_intermediate_size", inner)
        tied = getattr(config, "tie_word_embeddings", False)
        embeddings = config.vocab_size * hidden * (1 if tied else 2)
        parameters = layers * (attention + feed_forward) + embeddings
        return cls(layers, hidden, inner, queries, keys, parameters)

    def pass_bytes(self, checkpointing: bool) -> int:
        """What the backward pass keeps for a token, counted in float32."""
        layer = 4 * (6 * self.hidden + 4 * self.inner + 4 * self.queries + 4 * self.keys)
        if checkpointing:  # each layer's input, and one layer with its gradients
            return self.layers * 4 * self.hidden + 2 * layer
        return self.layers * layer

    def cache_bytes(self) -> int:
        """A token's keys and values, in float32."""
        return self.layers * 2 * 4 * self.keys


def plan_budget(
    config: TrainConfig, arguments: Any, shape: Shape, *, use_vllm: bool, training: bool
) -> Budget:
    """Call it in every process, before the model loads."""
    checkpointing = arguments.gradient_checkpointing or getattr(
        arguments, "activation_checkpointing", False
    )
    token_bytes = shape.pass_bytes(bool(checkpointing))
    free = _free_bytes(config, arguments, use_vllm)
    needed = _model_bytes(config, arguments, shape, training)
    tokens = config.micro_batch_tokens
    if tokens is None:
        fitting = int(max(_FEWEST_TOKENS, _USABLE * (free - needed) / token_bytes))
        # Coarse, so that small changes in free memory don't change a run.
        grain = 2 ** (fitting.bit_length() - 3)
        tokens = min(gather([fitting - fitting % grain]))
        if arguments.use_cpu:
            tokens = min(tokens, _ENOUGH_ON_A_CPU)
        elif use_vllm:  # the transformers engine's waves can use all that there is
            tokens = min(tokens, _ENOUGH_ON_A_GPU)
    shortfall = None
    if training and needed > free and not is_sharded(config):
        shortfall = (
            f"Training this model takes about {needed / 1e9:.0f} GB before any tokens, "
            f"and {max(0, free) / 1e9:.0f} GB are free. LoRA or FSDP takes less, "
            "and vllm.sleep or a lower vllm.gpu_memory_utilization frees more."
        )
    return Budget(tokens, tokens * token_bytes // shape.cache_bytes(), shortfall)


def _free_bytes(config: TrainConfig, arguments: Any, use_vllm: bool) -> float:
    """What the device has free, less what vLLM will hold during an update."""
    if arguments.use_cpu:
        return float(psutil.virtual_memory().available / arguments.world_size)
    torch.cuda.empty_cache()
    free, total = torch.cuda.mem_get_info(arguments.device)
    if use_vllm and not (config.vllm.server_url or config.vllm.sleep):
        free -= arguments.vllm_gpu_memory_utilization * total
    return float(free)


def _model_bytes(config: TrainConfig, arguments: Any, shape: Shape, training: bool) -> float:
    copies = 1
    if training and not config.lora:
        copies += 3  # the gradients and Adam's two moments
        if config.loss.kl:
            copies += 1  # the reference model
        if arguments.world_size > 1:
            copies += 1  # DDP's buckets
    dtype = (arguments.model_init_kwargs or {}).get("dtype", "float32")
    weight_bytes = 4 if dtype == "float32" else 2
    autocast_copy = 2 if weight_bytes == 4 and not arguments.use_cpu else 0
    whole = shape.parameters * (copies * weight_bytes + autocast_copy)
    if is_sharded(config):
        # Gradients stay whole between passes, or under ZeRO-1 and -2 the weights do.
        return float(whole / arguments.world_size + shape.parameters * weight_bytes)
    return whole


def peak_memory_gb(cpu: bool) -> float:
    """The highest over all processes.

    On a GPU that is of torch's tensors since the last call, and on a CPU since the start.
    """
    if cpu:
        unit = 1 if sys.platform == "darwin" else 1024
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    else:
        peak = torch.cuda.max_memory_allocated()
        torch.cuda.reset_peak_memory_stats()
    return max(gather([peak])) / 1e9


def is_out_of_memory(error: BaseException) -> bool:
    """It only chooses the advice to show: the run fails either way."""
    if isinstance(error, torch.OutOfMemoryError | MemoryError):
        return True
    # torch has that type only for a GPU's allocator. Its CPU allocator, cuBLAS and vLLM's sleep
    # mode raise a bare RuntimeError, which nothing but its text tells from any other.
    signs = ("DefaultCPUAllocator", "CUBLAS_STATUS_ALLOC_FAILED", "out of memory")
    return any(sign in str(error) for sign in signs)


def what_to_lower(
    config: TrainConfig, budget: Budget, longest: int, *, use_vllm: bool, generating: bool
) -> str:
    """The advice after running out of memory.

    Args:
        longest: The tokens in the longest sample that the run can draw.
    """
    if budget.shortfall:
        return budget.shortfall
    if use_vllm and generating:
        return "Lower vllm.gpu_memory_utilization, since vLLM doesn't fit beside the rest."
    half = max(1, budget.pass_tokens // 2)
    advice = [
        f"Lower micro_batch_tokens from {budget.pass_tokens}, "
        f"as with --set micro_batch_tokens={half}."
    ]
    if use_vllm and not config.vllm.server_url and not config.vllm.sleep:
        advice.append("vllm.sleep = true, or a lower vllm.gpu_memory_utilization, also makes room.")
    if longest > (budget.wave_tokens // 2 if generating else half):
        advice.append(
            f"A sample, of up to {longest} tokens, is never split. If one alone doesn't fit, "
            "that takes a new run with LoRA or a lower sampling.max_tokens."
        )
    return " ".join(advice)
