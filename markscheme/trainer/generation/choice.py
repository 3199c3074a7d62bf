"""Choosing what generates, and checking that it can honour the sampling settings."""

import os
import sys
from importlib.util import find_spec
from typing import Any, NamedTuple

import torch

from markscheme.config import Sampling, TrainConfig, check_keys
from markscheme.core.errors import UsageError
from markscheme.trainer.device import on_cpu
from markscheme.trainer.generation.engine import Request

# Native options that would hide or change what the trainer has to get back.
_RESERVED = {
    "logprobs",
    "detokenize",
    "skip_special_tokens",
    "spaces_between_special_tokens",
    "output_kind",
    "return_dict_in_generate",
    "model",
    "prompt",
    "stream",
    "echo",
    "truncate_prompt_tokens",
    "return_token_ids",
    "return_tokens_as_token_ids",
    "pad_token_id",
}


class Choice(NamedTuple):
    vllm: bool
    phrase: str
    """Says which engine generates, and why."""
    fallback: bool = False
    """Whether vLLM would have generated, had it been usable."""


def choose_engine(config: TrainConfig) -> Choice:
    """Call it before importing TRL, which would import a broken vLLM."""
    obstacle = _vllm_obstacle(config)
    wanted = "engine = 'vllm'" if config.engine == "vllm" else config._wants_vllm()
    if obstacle and wanted:
        raise UsageError(f"{wanted} needs vLLM, which {obstacle}")
    if config.engine == "transformers" or config.sampling.transformers or obstacle:
        return _choose_transformers(config, obstacle)
    if config.vllm.server_url:
        from vllm.entrypoints.openai.completion.protocol import CompletionRequest

        # The server would drop an unknown key without a word.
        _check_native("vllm", config.sampling.vllm, set(CompletionRequest.model_fields))
        return Choice(True, f"the vLLM server at {config.vllm.server_url}")
    from vllm import EngineArgs, SamplingParams

    _check_native("vllm", config.sampling.vllm, set(SamplingParams.__struct_fields__))
    check_keys("vllm.options", config.vllm.options, EngineArgs.__dataclass_fields__)
    try:
        SamplingParams(**{**vllm_parameters(config.sampling, []), "structured_outputs": None})
    except (ValueError, TypeError) as error:
        raise UsageError(f"sampling: vLLM refuses these settings: {error}") from None
    return Choice(True, "vLLM, in this process")


def _choose_transformers(config: TrainConfig, obstacle: str | None) -> Choice:
    from transformers import GenerationConfig

    _check_native("transformers", config.sampling.transformers, set(GenerationConfig().to_dict()))
    notes = []
    fallback = bool(obstacle) and config.engine == "auto" and not config.sampling.transformers
    if fallback:
        notes.append(f"vLLM {obstacle}")
    vllm_settings = config.vllm.model_dump(exclude_defaults=True, exclude={"importance_mode"})
    unused = [f"vllm.{key}" for key in vllm_settings]
    unused += [f"trl.{key}" for key in config.trl if key.startswith("vllm_")]
    if unused:
        notes.append(f"not used: {', '.join(unused)}")
    phrase = f"transformers ({'; '.join(notes)})" if notes else "transformers"
    return Choice(False, phrase, fallback)


def _check_native(table: str, options: dict[str, Any], known: set[str]) -> None:
    check_keys(f"sampling.{table}", options, known)
    for key in options.keys() & _RESERVED:
        raise UsageError(f"sampling.{table}.{key} can't be honoured, since the trainer sets it")


def _vllm_obstacle(config: TrainConfig) -> str | None:
    if find_spec("vllm") is None:
        return "is not installed: `pip install '.[vllm]'` in a checkout of markscheme adds it"
    defaults = {"VLLM_LOGGING_LEVEL": "WARNING", "VLLM_LOGGING_STREAM": "ext://sys.stderr"}
    if on_cpu(config):
        # Otherwise vLLM takes the training process down to one thread, and pins that to a core.
        defaults |= {
            "OMP_NUM_THREADS": str(torch.get_num_threads()),
            "VLLM_CPU_OMP_THREADS_BIND": "nobind",
        }
    for name, value in defaults.items():
        os.environ.setdefault(name, value)
    try:
        from vllm import LLM  # noqa: F401
        from vllm.platforms import current_platform
    except Exception as error:
        # Otherwise TRL would import it too, and fail.
        sys.modules["vllm"] = None  # type: ignore[assignment]
        return f"fails to import ({type(error).__name__}: {error})"
    if config.vllm.server_url:
        return None
    if not current_platform.device_type or current_platform.is_cpu() != on_cpu(config):
        return f"was not built for this machine's {'CPU' if on_cpu(config) else 'GPU'}"
    return None


def vllm_parameters(sampling: Sampling, end_ids: list[int]) -> dict[str, Any]:
    """Every setting is explicit, since a server fills in the rest from the model's own defaults."""
    native: dict[str, Any] = dict(sampling.vllm)
    bias = native.get("logit_bias")
    if isinstance(bias, dict):  # TOML's keys are text
        native["logit_bias"] = {int(token): value for token, value in bias.items()}
    return {
        **sampling.model_dump(mode="json", exclude={"seed", "transformers", "vllm"}),
        "stop_token_ids": [*end_ids, *sampling.stop_token_ids],
        # A stop string may be a special token.
        "skip_special_tokens": False,
        "spaces_between_special_tokens": False,
        **native,
    }


def own_parameters(request: Request, sampling: Sampling) -> dict[str, Any]:
    """What one request changes of those."""
    if request.max_tokens is None:
        return {"seed": request.seed}
    least = min(sampling.min_tokens, request.max_tokens)
    return {"seed": request.seed, "max_tokens": request.max_tokens, "min_tokens": least}


def reshaping(sampling: Sampling) -> list[str]:
    """The settings under which vLLM's log-probabilities are no longer the model's."""
    plain = {"max_tokens", "temperature", "stop", "stop_token_ids", "seed", "vllm"}
    changed = sampling.model_dump(exclude=plain, exclude_defaults=True)
    return [
        *(f"sampling.{key}" for key in changed),
        *(f"sampling.vllm.{key}" for key in sampling.vllm),
    ]
