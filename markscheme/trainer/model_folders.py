"""Models as folders that plain `from_pretrained` loads."""

import re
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
        raise UsageError(f"the run in {name} has no final model yet; give one of its checkpoint folders")
    return name


def make_savable(model: Any) -> None:
    """transformers loads generation settings that it ignores, such as a greedy temperature, but won't save them."""
    try:
        model.generation_config.validate(strict=True)
    except ValueError as error:
        for name in re.findall(r"^- `(\w+)`", str(error), re.MULTILINE):
            setattr(model.generation_config, name, None)


def save_final(trainer: "Trainer", run: Path) -> None:
    """LoRA's adapter is merged into the final model, and kept beside it."""
    final, adapter, writer = run / "final", run / "adapter", trainer.accelerator.is_main_process
    if writer:
        shutil.rmtree(final, ignore_errors=True)
    trainer.accelerator.wait_for_everyone()
    if trainer.is_fsdp_enabled:
        trainer.accelerator.state.fsdp_plugin.set_state_dict_type("FULL_STATE_DICT")
    trainer.model.config.use_cache = True  # the trainer turns it off, and would save it so
    trainer.save_model(str(adapter if trainer.settings.lora else final))
    if trainer.settings.lora and writer:
        options = {"trust_remote_code": trainer.args.trust_remote_code, **(trainer.args.model_init_kwargs or {})}
        merge_adapter(adapter, final, **options)
        trainer.model.generation_config.save_pretrained(final)  # it may have gained an end token
    trainer.accelerator.wait_for_everyone()


def merge_adapter(adapter: Path, target: Path, **options: Any) -> None:
    from peft import PeftConfig, PeftModel
    from transformers import AutoTokenizer
    from transformers.integrations.deepspeed import unset_hf_deepspeed_config
    from trl.trainer.utils import create_model_from_path

    unset_hf_deepspeed_config()  # under ZeRO-3, loading would shard the model and wait for the other processes
    name = PeftConfig.from_pretrained(adapter).base_model_name_or_path
    base = create_model_from_path(name, **{**options, "device_map": None})
    make_savable(base)
    PeftModel.from_pretrained(base, adapter, torch_device="cpu").merge_and_unload().save_pretrained(target)
    trusted = options.get("trust_remote_code", False)
    AutoTokenizer.from_pretrained(adapter, trust_remote_code=trusted).save_pretrained(target)
