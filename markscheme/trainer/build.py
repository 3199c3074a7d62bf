"""Loading the model and the engine, and putting them together as a trainer or as a sampler alone."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import torch
from accelerate import Accelerator
from safetensors import SafetensorError
from transformers import GenerationConfig
from trl.chat_template_utils import get_chat_template_end_of_turn_token_id
from trl.trainer.utils import create_model_from_path

from markscheme.adapters.ranks import announce
from markscheme.core.errors import RunError, UsageError
from markscheme.core.text import counted
from markscheme.trainer import device
from markscheme.trainer.arguments import grpo_arguments
from markscheme.trainer.generation.engine import Engine
from markscheme.trainer.generation.transformers import TransformersEngine
from markscheme.trainer.grpo import Trainer
from markscheme.trainer.memory import Budget, is_out_of_memory
from markscheme.trainer.model_folders import make_savable
from markscheme.trainer.passes import Passes
from markscheme.trainer.prompts import Problem
from markscheme.trainer.rollouts import Rollouts
from markscheme.trainer.sampler import Sampler
from markscheme.trainer.speedups.early_scoring import is_bundled
from markscheme.trainer.speedups.models import can_share
from markscheme.trainer.speedups.packing import allow_packing
from markscheme.trainer.trl_private import Weights

if TYPE_CHECKING:
    from markscheme.trainer.generation.vllm_local import LocalVllm
    from markscheme.trainer.setup import Setup


class Policy(NamedTuple):
    """A model in this process, for an engine to run or to take its weights from."""

    model: Any
    accelerator: Any
    open_model: Callable[[], AbstractContextManager[Any]]


def build_trainer(setup: "Setup", problems: Sequence[Problem]) -> Trainer:
    config, budget = setup.config, setup.plan_memory(training=True)
    splits_steps = _can_split_steps(setup)
    rows = None if splits_steps else _equal_rows(setup, budget)
    setup.arguments = arguments = grpo_arguments(config, setup.choice.vllm, rows)
    if setup.model_config is not setup.text_config and arguments.ddp_find_unused_parameters is None:
        arguments.ddp_find_unused_parameters = True  # or DDP would wait for a vision tower's gradients

    with _loading(setup):
        trainer = Trainer(config, arguments, setup.tokenizer)
        model = trainer.model
        _describe(setup, model.dtype)
        sampler = _sampler(setup, budget, Policy(model, trainer.accelerator, trainer.open_model))
    if sampler.end_ids != trainer.eos_token_ids:  # as in base models; the saved one has to stop there too
        model.generation_config.eos_token_id = sampler.end_ids
    make_savable(model)

    packed = _shares(setup, model) and model.config._attn_implementation == "sdpa" and not arguments.torch_compile
    if packed:
        allow_packing(model)
    if packed and trainer.ref_model is not None:
        allow_packing(trainer.ref_model)
    trainer.rollouts = Rollouts(sampler, problems, config)
    trainer.passes = Passes(budget.pass_tokens, config._most_rows(), packed)
    trainer.splits_steps = splits_steps
    if setup.choice.vllm:
        trainer.correct_for_vllm()
    _describe_training(trainer)
    return trainer


def build_sampler(setup: "Setup") -> Sampler:
    """With vLLM in this process, that holds the only copy of the model."""
    budget, arguments = setup.plan_memory(training=False), setup.arguments
    with _loading(setup):
        if setup.choice.vllm and not setup.config.vllm.server_url:
            # vLLM has the device to itself.
            arguments.vllm_gpu_memory_utilization = setup.config.vllm.gpu_memory_utilization or 0.8
            sampler = _sampler(setup, budget, None)
            _describe(setup, cast("LocalVllm", sampler.engine).llm.model_config.dtype)
            return sampler

        options = {"trust_remote_code": arguments.trust_remote_code, **(arguments.model_init_kwargs or {})}
        if arguments.world_size > 1 and not arguments.use_cpu:
            options["device_map"] = {"": arguments.device}
        model = create_model_from_path(setup.config.model, **options)
        accelerator = Accelerator(cpu=arguments.use_cpu, mixed_precision=arguments.mixed_precision)

        @contextmanager
        def open_model() -> Iterator[Any]:
            with accelerator.autocast():
                yield model

        _describe(setup, model.dtype)
        return _sampler(setup, budget, Policy(model, accelerator, open_model))


def _can_split_steps(setup: "Setup") -> bool:
    """Whether passes of any sizes add up to the same gradient, and the processes can each choose their own."""
    arguments = setup.arguments
    # These take a mean or a quantile over whichever rows are in the pass.
    depends_on_pass = (
        arguments.loss_type == "bnpo"
        or arguments.entropy_coef
        or arguments.use_adaptive_entropy
        or arguments.top_entropy_quantile < 1
        or hasattr(setup.text_config, "output_router_logits")
    )
    return setup.config.shortcuts and not depends_on_pass and not device.is_sharded(setup.config)


def _equal_rows(setup: "Setup", budget: Budget) -> int:
    """The rows in each of TRL's own passes, which have to fit even if all are as long as they can be."""
    fitting, asked = max(1, budget.pass_tokens // setup.longest), setup.config._most_rows()
    if asked and not setup.config.micro_batch_tokens:
        return asked  # our estimate doesn't override the user, since with these losses the rows affect the result
    return min(fitting, asked or fitting)


def _shares(setup: "Setup", model: Any) -> bool:
    on_one_device = len({weight.device for weight in model.parameters()}) == 1 and not device.is_sharded(setup.config)
    return setup.config.shortcuts and on_one_device and can_share(model)


def _sampler(setup: "Setup", budget: Budget, policy: Policy | None) -> Sampler:
    config, suite, end_ids = setup.config, setup.preset.suite, _end_ids(setup)
    if policy and not setup.choice.vllm:
        shares = _shares(setup, policy.model)
        # Under autocast, transformers' own cache stays in float32.
        halved = policy.model.dtype.itemsize == 2 or (shares and setup.arguments.mixed_precision != "no")
        wave_tokens = budget.wave_tokens * (2 if halved else 1)
        engine: Engine = TransformersEngine(policy.open_model, setup.tokenizer, end_ids, wave_tokens, shares)
    else:
        engine = _start_vllm(setup, end_ids, policy and Weights(policy.model, policy.accelerator, setup.tokenizer))
    scores_early = config.score_while_generating
    if scores_early is None:
        scores_early = config.shortcuts and is_bundled(suite)
    return Sampler(engine, suite, setup.tokenizer, end_ids, config.seed, scores_early)


def _start_vllm(setup: "Setup", end_ids: list[int], weights: Weights | None) -> Engine:
    arguments, url = setup.arguments, setup.config.vllm.server_url
    arguments.vllm_max_model_length = arguments.vllm_max_model_length or setup.longest
    if arguments.vllm_max_model_length < setup.longest:
        raise UsageError(f"trl.vllm_max_model_length is below the {setup.longest} tokens of the longest sample")
    if url and weights:
        from markscheme.trainer.generation.vllm_server import VllmServer

        return VllmServer(url, arguments, end_ids, weights)
    from markscheme.trainer.generation.vllm_local import LocalVllm

    return LocalVllm(setup.config, arguments, end_ids, weights)


def _end_ids(setup: "Setup") -> list[int]:
    """The model's end tokens, the tokenizer's, and the one that ends a turn of the chat template."""
    tokenizer, revision = setup.tokenizer, (setup.arguments.model_init_kwargs or {}).get("revision")
    declared = getattr(setup.text_config, "eos_token_id", None)
    with suppress(OSError):  # a model need not have generation settings
        declared = GenerationConfig.from_pretrained(setup.config.model, revision=revision).eos_token_id
    ids = list(declared) if isinstance(declared, list | tuple) else [declared]
    if tokenizer.eos_token_id not in ids:
        ids.insert(0, tokenizer.eos_token_id)
    if setup.config.chat and tokenizer.chat_template is not None:
        ids.append(get_chat_template_end_of_turn_token_id(tokenizer))
    return [token for token in dict.fromkeys(ids) if token is not None]


def _describe(setup: "Setup", weights: torch.dtype) -> None:
    config, choice = setup.config, setup.choice
    announce(f"Running on {device.device_name(config)}, in {device.precision(weights, setup.arguments)}.")
    announce(f"Generating with {choice.phrase}.")
    if warning := device.unused_gpu_warning(config):
        announce(warning)
    if choice.fallback and not device.on_cpu(config):
        announce(
            "Warning: on a GPU, transformers generates far more slowly than vLLM. --engine transformers accepts that."
        )


def _describe_training(trainer: Trainer) -> None:
    config = trainer.settings
    layout = "packed" if trainer.passes.packed else "padded"
    if trainer.splits_steps:
        announce(f"Each backward pass takes up to {trainer.passes.tokens} tokens, {layout}.")
    else:
        announce(
            f"Each backward pass takes {counted(trainer.args.per_device_train_batch_size, 'completion')}, {layout}."
        )
    corrects = trainer.vllm_importance_sampling_correction
    if trainer.use_vllm and config.vllm.importance_correction is None and not corrects:
        announce("vLLM's importance correction is off, since the sampling settings change its probabilities.")
    coarse = any(weight.requires_grad and weight.itemsize < 4 for weight in trainer.model.parameters())
    if coarse and not trainer.is_deepspeed_enabled:  # DeepSpeed keeps a float32 copy
        announce("Warning: 16-bit weights round most small updates away. Unset trl.model_init_kwargs.dtype.")


@contextmanager
def _loading(setup: "Setup") -> Iterator[None]:
    failure = f"can't set up {setup.config.model}"
    try:
        yield
    except (ValueError, TypeError, ImportError, NotImplementedError, SafetensorError) as error:
        raise UsageError(f"{failure}: {error}") from error
    except (RuntimeError, OSError) as error:
        if is_out_of_memory(error):
            advice = "Lower vllm.gpu_memory_utilization, or shard the model over several devices."
            raise RunError(f"{failure}: {error}\nOut of memory while loading. {advice}") from error
        missing_weights = type(error) is OSError and error.errno is None  # transformers' own, not the system's
        raise (UsageError if missing_weights else RunError)(f"{failure}: {error}") from error
