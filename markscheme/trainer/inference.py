"""Sampling from a model without training it, on the trainer's own engines and prompts."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markscheme.adapters.ranks import announce
from markscheme.config import TrainConfig, layered, read_toml
from markscheme.core.errors import UsageError, require_extra
from markscheme.core.sample import Sample
from markscheme.data.read import Row
from markscheme.data.records import Record
from markscheme.presets.preset import Data, Preset
from markscheme.trainer.evaluation import evaluation_records, sampled_count
from markscheme.trainer.model_folders import final_model, merge_adapter
from markscheme.trainer.prompts import split_rows
from markscheme.trainer.sampler import Draw

if TYPE_CHECKING:
    from markscheme.trainer.setup import Setup


@dataclass(frozen=True)
class Trial:
    """A few groups from a model, as the first step of training would draw them."""

    samples: list[Sample]
    prompts: int
    too_long: int
    """How many of all the prompts are over `limit` tokens."""
    limit: int | None


def sample_groups(preset: Preset, config: TrainConfig | None, rows: Sequence[Row], groups: int) -> Trial:
    with _set_up(preset, config) as setup:
        problems = setup.problems(rows, "training", groups)
        sampler = setup.sampler()
        with setup.explaining_memory(sampler):
            written = sampler.generate(Draw(problems, setup.config.group_size, setup.config.sampling, "trial"))
        return Trial([sample for _, sample in written], len(rows), setup.too_long, setup.limit)


def evaluate(
    preset: Preset, config: TrainConfig, data: Data | None, columns: Mapping[str, str] | None
) -> Iterator[Record]:
    """The records of an evaluation on `data`, or else on what training would hold out."""
    # Here all sampling is for evaluation, so what the caller sets must not lose to a preset's `eval_sampling`.
    sampling = config.sampling.model_dump(exclude_unset=True, exclude={"transformers", "vllm"})
    preset, config = _as_trained(preset, config.model), layered({"eval_sampling": sampling}, config)
    if (source := preset.eval_data if data is None else data) is not None:
        rows = preset.rows(source, columns)
    elif preset.data is not None:
        rows = split_rows(preset.rows(preset.data, columns), preset.settings(config).seed)[1]
    else:
        raise UsageError(f"'{preset.name}' has no data; give some with --data")
    if not rows:
        raise UsageError("the data has no rows")
    with _set_up(preset, config) as setup:
        most = config.eval_size or (preset.config.eval_size if data is None else None)
        problems = setup.problems(rows, "evaluation", most)
        sampler = setup.sampler()
        done, total = 0, len(problems) * (1 + sampled_count(setup.config))
        with setup.explaining_memory(sampler):
            for batch in evaluation_records(sampler, setup.config, problems, step=0):
                yield from batch
                done += len(batch)
                announce(f"{done}/{total} completions")


def _as_trained(preset: Preset, model: str | None) -> Preset:
    """If this suite trained the model, with the run's prompts and sampling, and the seed that held its rows out."""
    if not model or not Path(model).is_dir():
        return preset
    for folder in (Path(model), Path(model).parent):
        file = folder / "config.toml"
        if (folder / "rollouts.jsonl").exists() and file.exists():
            if read_toml(file).get("run", {}).get("suite") != preset.name:
                break
            announce(f"Prompts, sampling and the seed follow {file}.")
            names = ("system_prompt", "chat", "max_prompt_tokens", "seed", "sampling", "eval_sampling")
            followed: Any = dict.fromkeys(names, True) | {"trl": {"chat_template_kwargs"}}
            # What the run left unset stays unset, whatever the preset now says.
            others = preset.config.model_dump(exclude_unset=True, exclude=followed)
            return preset.replace(config=layered(others, TrainConfig.from_file(file).model_dump(include=followed)))
    return preset


@contextmanager
def _set_up(preset: Preset, given: TrainConfig | None) -> Iterator["Setup"]:
    config = preset.settings(given)
    require_extra("train", "torch", "trl")
    from markscheme.trainer.device import computes_in_bfloat16, launched_sharded, on_cpu
    from markscheme.trainer.setup import Setup

    # Only training wraps a sharded model. Unwrapped, it is on the wrong device, or loaded in one process alone.
    if launched_sharded():
        raise UsageError("FSDP and DeepSpeed are only for training; launch this without them")
    config = config.model_copy(update={"trl": {k: v for k, v in config.trl.items() if k not in ("fsdp", "deepspeed")}})

    with tempfile.TemporaryDirectory(prefix="markscheme-") as scratch:
        # Nothing is trained, so no adapter, reference model, tracker or float32 copy of the weights is needed.
        idle: dict[str, Any] = {"output": scratch, "steps": 1, "lora": None, "loss": {"kl": 0}, "report_to": ()}
        idle |= {"model": _whole_model(str(config.model), Path(scratch)), "vllm": {"sleep": False}}
        dtype = "float32" if on_cpu(config) else "bfloat16" if computes_in_bfloat16(config) else "auto"
        yield Setup(preset, layered({"trl": {"model_init_kwargs": {"dtype": dtype}}}, config, idle))


def _whole_model(name: str, scratch: Path) -> str:
    """A LoRA checkpoint is merged first."""
    if Path(name, "adapter_config.json").exists():
        merge_adapter(Path(name), scratch / "merged")
        return str(scratch / "merged")
    return final_model(name)
