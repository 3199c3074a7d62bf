"""From a `TrainConfig` to TRL's and PEFT's arguments."""

import copy
import dataclasses
import math
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError
from transformers.integrations import INTEGRATION_TO_CALLBACK, get_available_reporting_integrations
from trl import GRPOConfig

from markscheme.config import ImportanceMode, TrainConfig, Vllm, check_keys
from markscheme.core.errors import UsageError, require_extra
from markscheme.trainer.device import computes_in_bfloat16, on_cpu
from markscheme.trainer.generation.choice import reshaping

_LOSSES: dict[str, dict[str, Any]] = {
    "grpo": {"loss_type": "grpo"},
    "dapo": {"loss_type": "dapo", "epsilon_high": 0.28},
    "dr_grpo": {"loss_type": "dr_grpo", "scale_rewards": "none"},
    "gspo": {
        "loss_type": "grpo",
        "importance_sampling_level": "sequence",
        "epsilon": 3e-4,
        "epsilon_high": 4e-4,
    },
}
_TRL_LOSSES = ("grpo", "dapo", "dr_grpo", "bnpo", "cispo", "sapo", "luspo", "vespo")
# TRL's names for settings of ours.
# Given in the `trl` table, they would be ignored or break the run folder.
_OURS = {
    "output": "output_dir",
    "steps": "max_steps",
    "epochs": "num_train_epochs",
    "group_size": "num_generations",
    "prompts_per_step": "generation_batch_size steps_per_generation",
    "micro_batch_size": "per_device_train_batch_size gradient_accumulation_steps",
    "learning_rate": "learning_rate",
    "warmup_steps": "warmup_steps",
    "seed": "seed data_seed shuffle_dataset",
    "engine": "use_vllm use_transformers_continuous_batching use_transformers_paged",
    "save_every": "save_steps save_strategy save_only_model",
    "keep_checkpoints": "save_total_limit",
    "eval_every": "eval_strategy eval_steps eval_on_start do_eval load_best_model_at_end",
    "eval_samples": "num_generations_eval",
    "report_to": "report_to logging_steps logging_strategy",
    "--resume": "resume_from_checkpoint ignore_data_skip",
    "the suite's weights": "reward_weights",
    "sampling": (
        "temperature top_p top_k min_p repetition_penalty generation_kwargs cache_implementation"
    ),
    "sampling.max_tokens": "max_completion_length",
    "sampling.vllm.structured_outputs": "vllm_structured_outputs_regex",
    "loss.kl": "beta",
    "loss.clip_low": "epsilon",
    "loss.clip_high": "epsilon_high",
    "loss.scale_rewards": "scale_rewards",
    "loss.mask_truncated": "mask_truncated_completions",
    "vllm.server_url": "vllm_mode vllm_server_base_url vllm_server_host vllm_server_port",
    "vllm.gpu_memory_utilization": "vllm_gpu_memory_utilization",
    "vllm.tensor_parallel_size": "vllm_tensor_parallel_size",
    "vllm.sleep": "vllm_enable_sleep_mode",
    "vllm.importance_correction": "vllm_importance_sampling_correction",
}


def grpo_arguments(config: TrainConfig, use_vllm: bool, most_rows: int | None = None) -> GRPOConfig:
    """TRL's arguments, for a step in equal passes of up to `most_rows`, or else in one batch."""
    _check_trl_table(config)
    _check_trackers(config.report_to)
    cpu = on_cpu(config)
    sampling = config.sampling
    loss = config.loss
    chosen = {
        "epsilon": loss.clip_low,
        "epsilon_high": loss.clip_high,
        "scale_rewards": loss.scale_rewards,
    }
    arguments = {
        "output_dir": str(config.output),
        "max_steps": config.steps,
        "num_generations": config.group_size,
        "learning_rate": config.learning_rate,
        "warmup_steps": config.warmup_steps,
        "seed": config.seed,
        # The schedule is shuffled already, and TRL's own order differs after resuming.
        "shuffle_dataset": False,
        "save_steps": config.save_every,
        "logging_steps": 1,
        "report_to": list(config.report_to),
        "disable_tqdm": True,
        "disable_dropout": True,
        "use_cpu": cpu,
        "bf16": computes_in_bfloat16(config),
        "max_completion_length": sampling.max_tokens,
        # For the loss. The engines are given `sampling` itself.
        "temperature": sampling.temperature or 1.0,
        "beta": loss.kl,
        **_LOSSES[loss.type],
        **{name: value for name, value in chosen.items() if value is not None},
        **(_vllm_arguments(config) if use_vllm else {}),
    }
    if cpu and not config.trl.keys() & {"gradient_checkpointing", "activation_checkpointing"}:
        renamed = hasattr(GRPOConfig, "activation_checkpointing")  # in transformers 5.23
        arguments["activation_checkpointing" if renamed else "gradient_checkpointing"] = False

    def build(micro_batch: int, accumulation: int) -> GRPOConfig:
        sizes = {
            "per_device_train_batch_size": micro_batch,
            "gradient_accumulation_steps": accumulation,
        }
        try:
            return GRPOConfig(**{**arguments, **sizes, **copy.deepcopy(config.trl)})
        except (ValueError, TypeError, ImportError) as error:
            raise UsageError(f"TRL refuses these settings: {error}") from None

    # The first one starts the process group,
    # with the backend and the time limit that the settings name.
    processes = build(config.group_size, 1).world_size
    span = config.vllm.tensor_parallel_size
    if use_vllm and processes % span:
        raise UsageError(
            f"vllm.tensor_parallel_size = {span} needs a multiple of {span} processes, "
            f"not {processes}"
        )
    return build(*batch_sizes(config, processes, most_rows))


def batch_sizes(config: TrainConfig, processes: int, most_rows: int | None) -> tuple[int, int]:
    """The completions in one backward pass on one device, and the passes in a step."""
    completions, left_over = divmod(config.prompts_per_step * config.group_size, processes)
    if left_over:
        multiple = processes // math.gcd(processes, config.group_size)
        raise UsageError(
            f"{config.prompts_per_step} prompts × {config.group_size} samples can't be split "
            f"evenly over {processes} processes; make prompts_per_step a multiple of {multiple}"
        )
    most = min(completions, most_rows or completions)
    size = max(size for size in range(1, most + 1) if completions % size == 0)
    return size, completions // size


def _vllm_arguments(config: TrainConfig) -> dict[str, Any]:
    vllm = config.vllm
    reshaped = reshaping(config.sampling)
    if vllm.importance_correction and reshaped:
        raise UsageError(
            f"vllm.importance_correction clashes with {reshaped[0]}, "
            "which changes vLLM's probabilities"
        )
    if vllm.sleep and on_cpu(config):
        raise UsageError("vllm.sleep needs a GPU")
    mode = config.trl.get("vllm_importance_sampling_mode", vllm.importance_mode)
    if vllm.importance_mode not in (mode, Vllm().importance_mode):
        raise UsageError(
            "trl.vllm_importance_sampling_mode clashes with vllm.importance_mode; give one of them"
        )
    check_keys("trl.vllm_importance_sampling_mode", [str(mode)], get_args(ImportanceMode))
    corrects = vllm.importance_correction is not False and not reshaped
    if corrects and config.trl.get("loss_type") == "vespo" and str(mode).startswith("sequence"):
        raise UsageError(
            "trl.loss_type = 'vespo' needs a vllm.importance_mode that starts with 'token'"
        )
    return {
        "vllm_server_timeout": 30,
        "vllm_gpu_memory_utilization": vllm.gpu_memory_utilization or 0.3,
        "vllm_importance_sampling_mode": mode,
        "vllm_importance_sampling_correction": corrects,
    }


def _check_trl_table(config: TrainConfig) -> None:
    fields = {field.name: field for field in dataclasses.fields(GRPOConfig) if field.init}
    check_keys("trl", config.trl, fields)
    for ours, theirs in _OURS.items():
        for key in config.trl.keys() & theirs.split():
            raise UsageError(f"trl.{key} clashes with {ours}; use that instead")
    for key in config.trl.keys() & {"loss_type", "importance_sampling_level"}:
        if config.loss.type != "dapo":
            raise UsageError(f"trl.{key} clashes with loss.type; give one of them")
    for key, value in config.trl.items():
        kind: Any = fields[key].type
        if key.endswith("_kwargs") and not isinstance(value, dict | None):
            raise UsageError(f"trl.{key} is a table, not {value!r}")
        accepted_types = set(get_args(kind) or [kind])
        if accepted_types <= {bool, int, float, type(None)}:  # TRL would take "no" for true
            try:
                TypeAdapter(kind).validate_python(value, strict=True)
            except ValidationError as error:
                raise UsageError(f"trl.{key}: {error.errors()[0]['msg']}, not {value!r}") from None
    reuses = config.trl.get("num_iterations")
    if isinstance(reuses, int) and reuses < 1:
        raise UsageError(f"trl.num_iterations must be at least 1, not {reuses}")
    objective = config.trl.get("loss_type", "dapo")
    if objective not in _TRL_LOSSES:
        raise UsageError(f"trl.loss_type is one of {', '.join(_TRL_LOSSES)}, not {objective!r}")


def _check_trackers(trackers: tuple[str, ...]) -> None:
    check_keys("report_to", trackers, INTEGRATION_TO_CALLBACK)
    for tracker in trackers:
        if tracker not in get_available_reporting_integrations():
            raise UsageError(f"report_to: {tracker} is not installed; try `pip install {tracker}`")


def lora_arguments(config: TrainConfig) -> Any:
    """PEFT's `LoraConfig`, or `None` if every weight is trained."""
    if config.lora is None:
        return None
    require_extra("train", "peft")
    from peft import LoraConfig

    names = list(config.lora.target_modules)
    targets = "all-linear" if names in ([], ["all-linear"]) else names
    return LoraConfig(
        task_type="CAUSAL_LM",
        r=config.lora.rank,
        lora_alpha=config.lora.alpha,
        target_modules=targets,
    )
