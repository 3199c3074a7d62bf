"""Models as folders that plain `from_pretrained` loads."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markscheme.core.errors import UsageError

if TYPE_CHECKING:
    from markscheme.trainer.grpo import Trainer


def final_model(name: str) -> str:
    """A run folder stands for its final model."""
    if Path(name, "final", "config.json").exists():
        return str(Path(name, "final"))
    if Path(name, "rollouts.jsonl").exists():
        raise UsageError(
            f"the run in {name} has no final model yet; give one of its checkpoint folders"
        )
    return name


def make_savable(model: Any) -> None:
    """Unset the generation settings that transformers loads and ignores, but refuses to save.

    One is a temperature without `do_sample`. transformers names them only in its error's text, so
    all are unset, and each that it accepts is put back.
    """
    settings = model.generation_config
    if _is_savable(settings):
        return
    given = {name: value for name, value in vars(settings).items() if not name.startswith("_")}
    for name in given:
        setattr(settings, name, None)
    for _ in range(2):  # one may depend on a later one, as `early_stopping` does on `num_beams`
        for name, value in given.items():
            setattr(settings, name, value)
            if not _is_savable(settings):
                setattr(settings, name, None)


def _is_savable(settings: Any) -> bool:
    try:
        settings.validate(strict=True)
    except ValueError:
        return False
    return True


def loading_options(arguments: Any) -> dict[str, Any]:
    """The options of `from_pretrained` that TRL's arguments ask for."""
    return {"trust_remote_code": arguments.trust_remote_code, **(arguments.model_init_kwargs or {})}


def save_final(trainer: "Trainer", run: Path) -> None:
    """Write the run's `final` folder. Every process must call it.

    LoRA's adapter is merged into the final model, and kept beside it in `adapter`.
    """
    final = run / "final"
    adapter = run / "adapter"
    is_writer = trainer.accelerator.is_main_process
    if is_writer:
        shutil.rmtree(final, ignore_errors=True)
    trainer.accelerator.wait_for_everyone()

    if trainer.is_fsdp_enabled:
        trainer.accelerator.state.fsdp_plugin.set_state_dict_type("FULL_STATE_DICT")
    trainer.model.config.use_cache = True  # the trainer turns it off, and would save it so
    trainer.save_model(str(adapter if trainer.settings.lora else final))
    if trainer.settings.lora and is_writer:
        merge_adapter(adapter, final, **loading_options(trainer.args))
        trainer.model.generation_config.save_pretrained(final)  # it may have gained an end token
    trainer.accelerator.wait_for_everyone()


def merge_adapter(adapter: Path, target: Path, **options: Any) -> None:
    """Save a LoRA adapter and its base model, which loads with `options`, as one whole model."""
    from peft import PeftConfig, PeftModel
    from transformers import AutoTokenizer
    from transformers.integrations.deepspeed import unset_hf_deepspeed_config
    from trl.trainer.utils import create_model_from_path

    # Under ZeRO-3, loading would shard the model and wait for the other processes.
    unset_hf_deepspeed_config()
    base_name = PeftConfig.from_pretrained(adapter).base_model_name_or_path
    base = create_model_from_path(base_name, **{**options, "device_map": None})
    make_savable(base)
    adapted = PeftModel.from_pretrained(base, adapter, torch_device="cpu")
    adapted.merge_and_unload().save_pretrained(target)

    trusted = options.get("trust_remote_code", False)
    tokenizer = AutoTokenizer.from_pretrained(adapter, trust_remote_code=trusted)
    tokenizer.save_pretrained(target)
